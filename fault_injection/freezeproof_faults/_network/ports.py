"""Loopback ports that stay ours while nothing listens on them."""

import socket
import sys

LOOPBACK = "127.0.0.1"


class Port:
    """A port, kept from other programs by a socket that is bound and never listens.

    Linux lets a server with SO_REUSEADDR listen beside such a socket, yet never hands the port to anyone who asks for
    a free one. So runs side by side cannot collide, and a restart finds its port free. Elsewhere it is only picked.
    """

    def __init__(self, host: str = LOOPBACK, number: int = 0) -> None:
        self.host = host
        self._guard = socket.socket()
        self._guard.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._guard.bind((host, number))
        self.number: int = self._guard.getsockname()[1]
        if sys.platform != "linux":
            self._guard.close()

    @property
    def address(self) -> str:
        return f"{self.host}:{self.number}"

    def accepts(self) -> bool:
        with socket.socket() as probe:
            probe.settimeout(1)
            return probe.connect_ex((self.host, self.number)) == 0

    def close(self) -> None:
        self._guard.close()
