"""What a service of the world is."""

import threading
from collections.abc import Callable, Collection
from datetime import datetime
from typing import ClassVar

from freezeproof_contracts.operations import Routes
from freezeproof_contracts.problems import NOT_FOUND, Refusal
from freezeproof_contracts.wire import read_request
from freezeproof_faults.messages import HttpReply, HttpRequest


class Service:
    """An outside party, served under `/<name>/`. Each stage has its own instance, which a check may script and read.

    For each operation of `routes` it has a method of the same name, which takes the request and the `HttpRequest`, and
    returns the reply or an `HttpReply`, or raises a `Refusal`. One that speaks somebody else's format overrides
    `operation_name` and `answer` instead. Calls are answered one at a time, under `lock`. Stalls, cuts and canned
    errors are the link's business, and work alike for every service. A long poll waits on a `threading.Condition` of
    `lock`, which lets other calls in, and gives up once its request is no longer `connected()`.
    """

    name: ClassVar[str]
    routes: ClassVar[Routes | None] = None
    acts: ClassVar[bool] = True
    """False for a service that only informs or listens. Calls to one that acts wait while workers should be paused."""
    long_polls: ClassVar[Collection[str]] = ()
    """The operations on which a process waits in its own time. They belong to no action, and so are no boundaries."""
    used_by: ClassVar[str | None] = None
    """The one owner that calls it, if there is one. Such a call waits until that owner is asked to work."""
    own_address: ClassVar[bool] = False
    """Whether it also gets an address of its own, at which connections can be refused."""

    def __init__(self, now: Callable[[], datetime]) -> None:
        self.now = now
        self.lock = threading.RLock()

    def operation_name(self, request: HttpRequest) -> str:
        """The name of this call in boundaries and in the ledger."""
        return request.path.rpartition("/")[2].replace("-", "_")

    def answer(self, request: HttpRequest) -> HttpReply:
        operations = self.routes.declared if self.routes else []
        try:
            operation = next((o for o in operations if (o.method, o.path) == (request.method, request.path)), None)
            if operation is None:
                raise NOT_FOUND("no such route")
            reply = getattr(self, operation.name)(read_request(operation, request.query, request.body), request)
        except Refusal as refusal:
            return HttpReply.refusing(refusal)
        return reply if isinstance(reply, HttpReply) else HttpReply(200, reply.model_dump_json().encode())
