"""Imports an ASGI app once, then forks a server for each order. It needs nothing but uvicorn and the app.

Usage: zygote_main.py MODULE:FACTORY [CHANNEL]. Without a channel it serves once, in this process.
The factory is called, and the lifespan run, after the fork, so both see that server's environment.
"""

import contextlib
import ctypes
import gc
import importlib
import json
import os
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from typing import Any

SET_CHILD_SUBREAPER = 36


def serve(factory: Callable[[], Any]) -> None:
    import uvicorn

    port = int(os.environ["FREEZEPROOF_PORT"])
    app = factory()
    http: Any = getattr(getattr(app, "state", None), "_http_protocol", "auto")  # The reference limits its headers.
    uvicorn.run(app, port=port, http=http, log_level="warning", log_config=None, ws="none", timeout_keep_alive=75)


def load(app: str) -> Callable[[], Any]:
    gc.disable()  # Imports make much that lives, and little garbage.
    module, _, name = app.partition(":")
    __import__(module)  # Unlike import_module, it keeps the import machinery out of a traceback.
    factory: Callable[[], Any] = getattr(sys.modules[module], name)
    for late in (
        "uvicorn.protocols.http.auto",
        "uvicorn.loops.auto",
        "uvicorn.loops.uvloop",
        "uvicorn.lifespan.on",
        "anyio._backends._asyncio",
    ):
        with contextlib.suppress(ImportError):  # What a server would import on its first request.
            importlib.import_module(late)
    gc.freeze()
    gc.enable()
    return factory


def fork_servers(factory: Callable[[], Any], channel: socket.socket) -> None:
    gc.set_threshold(50_000)  # A fork lives for seconds, so it need hardly collect at all.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The kernel reaps them.
    if ctypes.CDLL(None, use_errno=True).prctl(
        SET_CHILD_SUBREAPER, 1, 0, 0, 0
    ):  # No server's helper gets out of sight.
        raise OSError(ctypes.get_errno(), "orphans cannot be adopted")
    channel.send(b"ready")
    while True:
        order, descriptors, _, _ = socket.recv_fds(channel, 1 << 17, 1)
        if not order:
            return
        try:
            pid = os.fork()
        except OSError as error:
            sys.exit(f"No more processes can be started ({error.strerror}). Raise `ulimit -u`, or lower --jobs.")
        if pid == 0:
            become_server(factory, channel, json.loads(order), descriptors[0])
        os.close(descriptors[0])


def become_server(factory: Callable[[], Any], channel: socket.socket, env: dict[str, str], output: int) -> None:
    try:
        os.setsid()
        channel.send(str(os.getpid()).encode())  # Only now is there a process group to kill.
        channel.close()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for stream in (1, 2):
            os.dup2(output, stream)
        os.close(output)
        os.environ.update(env)
        serve(factory)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)


if __name__ == "__main__":
    sys.path[0] = ""  # The backend's folder, in place of this script's.
    if len(sys.argv) == 2:
        serve(load(sys.argv[1]))
    else:
        fork_servers(load(sys.argv[1]), socket.socket(fileno=int(sys.argv[2])))
