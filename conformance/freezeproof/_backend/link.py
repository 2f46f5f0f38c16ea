"""The relay that every call from a backend crosses: to the world, to another owner, and to the commit hook."""

import socket
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from functools import lru_cache, partial

import jwt
from pydantic import ValidationError

from freezeproof._backend.pausing import Pause
from freezeproof_contracts.control import CommitNotice
from freezeproof_contracts.problems import INVALID_REQUEST, NOT_FOUND
from freezeproof_contracts.wire import explain
from freezeproof_faults._boundaries.traps import Fate, Traps
from freezeproof_faults._file_witness import FileWitness
from freezeproof_faults._http.interception import Outcome, intercept, serve
from freezeproof_faults._http.sender import Sender
from freezeproof_faults._network.listener import Listener
from freezeproof_faults.boundaries import Boundary, Commit
from freezeproof_faults.messages import Exchange, HttpReply, HttpRequest
from freezeproof_faults.service import Service

COMMIT_HOOK_PATH = "/commit-hook"
_PEER_SECONDS = 300


class Link:
    def __init__(self, traps: Traps, services: Iterable[type[Service]], now: Callable[[], datetime]) -> None:
        self.services = {service.name: service(now) for service in services}
        self.owners: dict[str, Sender] = {}
        """Where each module is served."""
        self.ledger: list[Exchange] = []
        self.file_witnesses: dict[str, FileWitness] = {}
        """By process, who must hear of each commit that it announces."""
        self.pause = Pause(traps)
        self._traps, self._now = traps, now
        self._deaths = 0

    def serving(self, process: str) -> Callable[[Listener, socket.socket], None]:
        return partial(serve, self._traps.history, partial(self._route, process))

    def forget_waiting_calls(self) -> None:
        """Their senders have died."""
        self._deaths += 1

    def _route(self, process: str, request: HttpRequest) -> Outcome:
        return (self._commit if request.path == COMMIT_HOOK_PATH else self._call)(process, request)

    def _commit(self, process: str, request: HttpRequest) -> Outcome:
        try:
            notice = CommitNotice.model_validate_json(request.body)
        except ValidationError as error:
            return None, HttpReply.refusing(INVALID_REQUEST(explain(error)))
        boundary = Boundary(notice.phase, notice.owner, process, commit=Commit(notice.tables))
        if witness := self.file_witnesses.get(process):
            (witness.before_commit if notice.phase == "before" else witness.after_commit)()
        fate = self._traps.pass_commit(boundary, notice.tables)
        return boundary, HttpReply(200, b"{}") if fate is Fate.GO else fate

    def _call(self, process: str, request: HttpRequest) -> Outcome:
        first, _, rest = request.path.lstrip("/").partition("/")
        module, _, name = rest.partition("/")
        service = self.services.get(first)
        if service:
            exchange = Exchange(process, process, service.name, service.operation_name(request), request)
        elif first == "v1" and module in self.owners:
            caller = _actor(request.headers.get("authorization", "")) or process
            exchange = Exchange(process, caller, module, name.replace("-", "_"), request)
        else:
            return None, HttpReply.refusing(NOT_FOUND("no such service or module"))
        deaths = self._deaths
        if service is None or service.acts:
            whose = service.used_by if service else exchange.caller
            self.pause.wait(process, whose, lambda: deaths != self._deaths, request.path)
        if deaths != self._deaths:
            return None, Fate.DROP
        exchange.arrived_at = self._now()
        self.ledger.append(exchange)
        traps = Traps(self._traps.history) if service and exchange.operation in service.long_polls else self._traps
        return intercept(traps, exchange, partial(self._apply, exchange, service))

    def _apply(self, exchange: Exchange, service: Service | None) -> HttpReply:
        if service is None:
            with self.pause.attending(exchange.party):
                return self.owners[exchange.party].send(exchange.request, _PEER_SECONDS)
        with service.lock:
            return service.answer(exchange.request)


@lru_cache(maxsize=256)
def _actor(authorization: str) -> str | None:
    """Only for the record: it is the owner called that must verify the token."""
    with suppress(jwt.InvalidTokenError, KeyError, TypeError):
        token = authorization.partition(" ")[2]
        return str(jwt.decode(token, options={"verify_signature": False})["act"]["sub"])
    return None
