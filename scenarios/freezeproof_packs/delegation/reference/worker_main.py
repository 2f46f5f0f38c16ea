"""A worker: it takes turns with its engine, and runs the command `delegation` for whatever needs authority.

Usage: worker_main.py CHANNEL, in a worktree, as the leader of a process group.

It uses http.client, and not httpx, because every dispatch starts one: with httpx, a start takes about three times the
CPU time. The command cannot take the turns either, since their connection must last as long as the worker does.
"""

import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlsplit

Message = dict[str, Any]
_LONGEST_OUTPUT = 500_000


def then_end_group(action: Callable[[], object]) -> NoReturn:
    """When any process of the group has nothing left to do, none has."""
    try:
        action()
    except Exception:
        traceback.print_exc()
    finally:
        os.killpg(os.getpgrp(), signal.SIGKILL)
        os._exit(1)


class EngineGone(Exception):
    """Its argument is the code of the cause."""


class Engine:
    def __init__(self, url: str, who: Message) -> None:
        self.url, self.who = url, who
        address = urlsplit(url)
        kind = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
        self.connection, self._path = kind(address.netloc), address.path

    def turn(self, **news: object) -> Message:
        try:
            body = json.dumps(self.who | news).encode()
            self.connection.request("POST", self._path, body, {"content-type": "application/json"})
            answer = json.load(self.connection.getresponse())
        except (OSError, ValueError, http.client.HTTPException):
            answer = {}
        if "instruction" not in answer:
            raise EngineGone(answer.get("code", "unavailable"))
        return dict(answer["instruction"])


class Worker:
    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel

    def run(self) -> None:
        _, (self._door,), _, _ = socket.recv_fds(self._channel, 1, 1)
        self._channel.set_inheritable(False)
        with self._channel.makefile("rb") as lines:
            orders = json.loads(lines.readline())
        os.environ.update(
            PATH=f"{Path(__file__).with_name('bin')}{os.pathsep}{os.environ['PATH']}",
            DELEGATION_PYTHON=sys.executable,
            DELEGATION_DOOR=str(self._door),
            DELEGATION_SKILLS=orders["skills"],
        )
        engine = Engine(orders["url"], orders["who"])
        try:
            instruction = engine.turn(briefing=orders["briefing"])
            while True:
                instruction = engine.turn(outcome=self._follow(instruction, engine))
        except EngineGone as gone:
            self._ask({"failure": gone.args[0]})

    def _follow(self, instruction: Message, engine: Engine) -> Message:
        match instruction["do"]:
            case "ping":
                pass
            case "log":
                print(instruction["text"], flush=True)
            case "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            case "start_helper":
                if os.fork() == 0:
                    then_end_group(lambda: self._help(engine))
            case "read_file" | "write_file":
                leave = self._ask({"instruction": instruction})
                return leave if leave.get("problem") else touch(**leave["reply"])
            case "run":
                leave = self._ask({"instruction": instruction})
                return leave if leave.get("problem") else run_script(leave["reply"]["script"], self._door)
            case _:
                return self._ask({"instruction": instruction})
        return {}

    def _help(self, parents: Engine) -> None:
        for inherited in (self._channel, parents.connection):
            inherited.close()
        engine = Engine(parents.url, parents.who | {"helper": True})
        engine.turn()
        while True:
            engine.turn(outcome={})

    def _ask(self, message: Message) -> Message:
        sent = json.dumps(message, ensure_ascii=False).encode()
        answer = subprocess.check_output(["delegation", "--tell"], input=sent, pass_fds=(self._door,))
        return dict(json.loads(answer))


def run_script(script: str, door: int) -> Message:
    """What it changes is committed. If it prints more than the limit, its output is closed, as in a pipe to `head`."""
    command = ["sh", "-c", "--", script]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, pass_fds=(door,)) as shell:
        assert shell.stdout
        output = shell.stdout.read(_LONGEST_OUTPUT).decode(errors="replace")
    try:
        _commit()
    except subprocess.CalledProcessError:
        return _bad_file("the script ran, but git does not take what it left in the worktree")
    return {"reply": {"status": shell.returncode, "output": output.replace("\0", "\N{REPLACEMENT CHARACTER}")}}


def touch(do: str, path: str, text: str) -> Message:
    """Git is told to take all that has changed, so the path is never among its arguments."""
    file = Path(path)
    if os.path.realpath(file) != str(Path.cwd() / file):
        return _bad_file("the path goes through a link")
    try:
        if do == "read_file":
            return {"reply": file.read_bytes()[:_LONGEST_OUTPUT].decode(errors="replace") if file.exists() else None}
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
        _commit()
    except (OSError, subprocess.CalledProcessError) as error:
        git("reset", "--hard")
        git("clean", "-dxf")
        return _bad_file(error.strerror if isinstance(error, OSError) else "git does not take it")
    return {}


def _bad_file(detail: str | None) -> Message:
    return {"problem": {"title": "Bad file", "status": 400, "code": "invalid_request", "detail": detail}}


def _commit() -> None:
    git("add", "--all", "--force")
    git("commit", "--allow-empty", "--message=Work")


def git(*arguments: str) -> None:
    command = ["git", "--git-dir=.git", "--work-tree=.", *arguments]
    subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)


def main() -> None:
    channel = socket.socket(fileno=int(sys.argv[1]))
    if os.fork() == 0:  # The guard is a process, so that it acts even if the worker is stuck or dead.
        channel.close()
        then_end_group(sys.stdin.buffer.read)
    then_end_group(Worker(channel).run)


if __name__ == "__main__":
    main()
