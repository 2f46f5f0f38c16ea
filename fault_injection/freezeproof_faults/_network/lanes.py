"""Passes one connection through a proxy that carries no other, since a toxic strikes every connection of its proxy."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from freezeproof_faults._network.ports import Port
from freezeproof_faults._network.toxiproxy import Proxy, Toxiproxy
from freezeproof_faults._shortages import shortage

_SECONDS = 30


class _Lane:
    """A proxy, and the socket at its far end."""

    def __init__(self, toxiproxy: Toxiproxy) -> None:
        port = Port()
        self._end = socket.create_server((port.host, port.number))
        self._end.settimeout(_SECONDS)
        port.close()
        self.proxy = Proxy(toxiproxy, port)

    def connect(self) -> tuple[socket.socket, socket.socket]:
        """The two ends of a new connection through it."""
        ends = socket.create_connection((self.proxy.port.host, self.proxy.port.number)), self._end.accept()[0]
        for end in ends:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return ends


@contextmanager
def own_proxy(toxiproxy: Toxiproxy, client: socket.socket) -> Iterator[tuple[socket.socket, Proxy]]:
    """The socket on which to serve the client, and the proxy that lies between them."""
    idle: list[_Lane] = toxiproxy.idle.setdefault(os.getpid(), [])
    try:
        lane = idle.pop()
    except IndexError:
        lane = _Lane(toxiproxy)
    near, far = lane.connect()
    pumps = [threading.Thread(target=_pump, args=ends, daemon=True) for ends in ((near, client), (client, near))]
    for pump in pumps:
        pump.start()
    try:
        yield far, lane.proxy
    except OSError as error:  # As a rule the client has gone, which leaves the lane as good as before.
        if shortage(error):
            raise
    finally:
        far.close()
        pumps[0].join(_SECONDS)  # The last reply may still be on its way.
        for end in (near, client):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        for pump in pumps:
            pump.join()
        near.close()
    idle.append(lane)


def _pump(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
