"""An address at which the harness accepts connections, and can cut or refuse them."""

import socket
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from freezeproof_faults._network.lanes import own_proxy
from freezeproof_faults._network.ports import Port
from freezeproof_faults._network.toxiproxy import Proxy, Toxiproxy
from freezeproof_faults._shortages import shortage
from freezeproof_faults.errors import Blocked
from freezeproof_faults.history import Driver
from freezeproof_faults.waiting import wait_until

_CUT_SECONDS = 30


class Listener:
    """Serves each connection in a thread. With Toxiproxy, each goes through a proxy of its own, which does the cutting.

    With `refusable`, clients connect to one more proxy, which all share. It has no toxics, and is there to be disabled.
    """

    def __init__(
        self,
        serve: Callable[["Listener", socket.socket], None],
        host: str,
        toxiproxy: Toxiproxy | None,
        *,
        refusable: bool = True,
    ) -> None:
        self._serve, self._toxiproxy = serve, toxiproxy
        self._own_port = Port(host)
        self._connections: set[socket.socket] = set()
        self._proxies: dict[socket.socket, Proxy] = {}
        self._socket = self._listen()
        self._proxy = Proxy(toxiproxy, self._own_port) if toxiproxy and refusable else None
        self.port = self._proxy.port if self._proxy else self._own_port
        self.driver: Driver = "toxiproxy" if toxiproxy else "relay"
        self.errors: list[Exception] = []
        """What went wrong in the harness's own threads. No verdict stands on a stage that has any."""

    @property
    def busy(self) -> bool:
        return bool(self._connections)

    def send(self, connection: socket.socket, data: bytes) -> None:
        connection.sendall(data)

    def cut(self, connection: socket.socket, withheld: bytes) -> bool:
        """End the connection so that the client never gets `withheld`. True if that was seen to happen."""
        if (proxy := self._proxies.get(connection)) is None:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            return True
        with proxy.swallowing_replies():
            connection.settimeout(_CUT_SECONDS)
            try:
                connection.sendall(withheld[:1])  # If the toxic misses, a client that hangs up has still had no reply.
                while connection.recv(65536):
                    pass
            except OSError as error:
                return isinstance(error, ConnectionError)
            return True

    @contextmanager
    def refusing(self) -> Iterator[None]:
        if self._proxy:
            self._proxy.set_enabled(False)
        else:
            self._stop_listening()
        if not wait_until(lambda: not self.port.accepts() and not self.busy, _CUT_SECONDS):
            raise Blocked("a listener that should refuse connections still has some")
        try:
            yield
        finally:
            if self._proxy:
                self._proxy.set_enabled(True)
            else:
                self._socket = self._listen()

    def close(self) -> None:
        self._stop_listening()
        self._own_port.close()
        if self._proxy:
            self._proxy.close()

    def _listen(self) -> socket.socket:
        listening = socket.create_server((self._own_port.host, self._own_port.number), backlog=256)
        threading.Thread(target=self._accept, args=(listening,), daemon=True).start()
        return listening

    def _stop_listening(self) -> None:
        for each in (self._socket, *list(self._connections)):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def _accept(self, listening: socket.socket) -> None:
        try:
            while True:
                connection, _ = listening.accept()
                self._connections.add(connection)
                threading.Thread(target=self._attend, args=(connection,), daemon=True).start()
        except (OSError, RuntimeError) as error:  # As a rule, it has been closed.
            if why := shortage(error):
                self.errors.append(Blocked(why))
                self._stop_listening()

    def _attend(self, connection: socket.socket) -> None:
        try:
            with connection:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if self._toxiproxy is None:
                    return self._serve(self, connection)
                with own_proxy(self._toxiproxy, connection) as (proxied, proxy):
                    self._proxies[proxied] = proxy
                    try:
                        self._serve(self, proxied)
                    finally:
                        del self._proxies[proxied]
        except Exception as error:
            if why := shortage(error):
                self.errors.append(Blocked(why))
            elif not isinstance(error, OSError):  # A client may leave at any time.
                self.errors.append(error)
        finally:
            self._connections.discard(connection)
