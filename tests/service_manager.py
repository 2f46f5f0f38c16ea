"""Starts servers out of the harness's sight, as a container engine does. Run as a program, it asks for one."""

import json
import os
import socket
import socketserver
import subprocess
import sys
import threading
from contextlib import contextmanager


@contextmanager
def service_manager():
    """Yields the words to put before a command. The server's process id goes into the file `pid`."""
    started = []

    class Order(socketserver.StreamRequestHandler):
        def handle(self):
            order = json.loads(self.rfile.readline())
            started.append(subprocess.Popen(**order, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
            self.wfile.write(b"%d\n" % started[-1].pid)

    with socketserver.TCPServer(("127.0.0.1", 0), Order) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield [sys.executable, "-I", "-S", __file__, str(server.server_address[1])]
        finally:
            server.shutdown()
            for process in started:
                process.kill()
                process.wait()


if __name__ == "__main__":
    from pathlib import Path

    with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as manager:
        order = {"args": sys.argv[2:], "env": dict(os.environ), "cwd": str(Path.cwd())}
        manager.sendall(json.dumps(order).encode() + b"\n")
        Path("pid").write_bytes(manager.recv(100))
