"""Usage: delegation OPERATION [JSON]

Calls the server as the worker that runs it, with that worker's grant. JSON is the operation's input, or `-` to read it
from standard input. It prints the reply and exits with 0, or prints the problem and exits with 1.

    delegation status '{"execution_id": "..."}'
"""

# It runs once for each call, so it imports as little as it can.
import json
import os
import socket
import sys

_MOST_BYTES = 4 * 1024 * 1024


def tell(door: int, message: bytes) -> bytes:
    ours, theirs = socket.socketpair()
    with socket.socket(fileno=door) as server, theirs:
        socket.send_fds(server, [b"."], [theirs.fileno()])
    with ours, ours.makefile("rb") as answer:
        ours.sendall(message)
        ours.shutdown(socket.SHUT_WR)
        return answer.read()


def call(door: int, operation: str, given: bytes) -> dict[str, object]:
    if len(given) > _MOST_BYTES:
        return _problem(413, "too_large", f"The input may have at most {_MOST_BYTES} bytes")
    try:
        instruction = {"do": "call", "operation": operation, "fields": json.loads(given)}
        message = json.dumps({"instruction": instruction}, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        return _problem(400, "invalid_request", f"The input is not JSON: {error}")
    try:
        return dict(json.loads(tell(door, message)))
    except (OSError, ValueError):
        return _problem(503, "unavailable", f"The server does not answer. Is file descriptor {door} still open?")


def _problem(status: int, code: str, title: str) -> dict[str, object]:
    return {"problem": {"title": title, "status": status, "code": code}}


def main(arguments: list[str]) -> int:
    door = os.environ.get("DELEGATION_DOOR", "")
    if arguments in (["--help"], ["-h"]):
        print(__doc__)
        return 0
    if not door.isdecimal():
        print("delegation: only a worker, or a script that it runs, can use this command", file=sys.stderr)
        return 2
    if arguments == ["--tell"]:  # The worker's own form, for instructions that are no operation.
        sys.stdout.buffer.write(tell(int(door), sys.stdin.buffer.read()))
        return 0
    if len(arguments) not in (1, 2):
        print(__doc__, file=sys.stderr)
        return 2
    operation, given, *_ = *arguments, "{}"
    fields = sys.stdin.buffer.read(_MOST_BYTES + 1) if given == "-" else os.fsencode(given)
    outcome = call(int(door), operation, fields)
    print(json.dumps(outcome.get("problem") or outcome.get("reply"), ensure_ascii=False))
    return 1 if "problem" in outcome else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
