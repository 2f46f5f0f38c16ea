"""The hosts that consume deliveries. Any name is a host, which speaks whichever version it is addressed in."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from freezeproof_contracts.application.hosts import PAYLOAD_HASH
from freezeproof_contracts.problems import KEY_CONFLICT
from freezeproof_contracts.world.hosts import MESSAGE_REFUSED, ROUTES, Account, Fate, Inquiry, Message, Received
from freezeproof_faults.messages import HttpRequest
from freezeproof_faults.service import Service


@dataclass(frozen=True)
class Applied:
    message: Message
    correlation: str


class Hosts(Service):
    name = "hosts"
    used_by = "application"
    routes = ROUTES
    own_address = True

    def __init__(self, now: Callable[[], datetime]) -> None:
        super().__init__(now)
        self._arrived: list[Message] = []
        self._applied: list[Applied] = []
        self._first: dict[tuple[str, str, str], Applied] = {}
        self._shut_out: dict[tuple[str, str, str], int] = {}
        self._repeating: set[tuple[str, str]] = set()
        self._answering: set[tuple[str, str]] = set()
        self._refusing: set[tuple[str, str]] = set()

    def refuse(self, tenant: str, host: str) -> None:
        """From now on this host turns down every new message for good."""
        with self.lock:
            self._refusing.add((tenant, host))

    def apply_every_message(self, tenant: str, host: str, *, answers_inquiries: bool) -> None:
        """From now on this host does not deduplicate. Any other does, and cannot say what it has applied."""
        with self.lock:
            self._repeating.add((tenant, host))
            (self._answering.add if answers_inquiries else self._answering.discard)((tenant, host))

    def arrived(self, tenant: str, host: str | None = None) -> list[Message]:
        """Every message that reached a host, repeats and refused ones included."""
        with self.lock:
            return [each for each in self._arrived if _addressed(each, tenant, host)]

    def applied(self, tenant: str, host: str | None = None) -> list[Applied]:
        """What the hosts acted on, in order."""
        with self.lock:
            return [each for each in self._applied if _addressed(each.message, tenant, host)]

    def receive(self, message: Message, _: HttpRequest) -> Received:
        self._arrived.append(message)
        if not PAYLOAD_HASH.matches(message.payload_hash, message):
            raise MESSAGE_REFUSED("`payload_hash` is not the hash of `payload`")
        key = (message.tenant, message.host, message.idempotency_key)
        if message.attempt and message.attempt <= self._shut_out.get(key, 0):
            raise MESSAGE_REFUSED("this attempt was reported as not applied")
        if key not in self._first or key[:2] in self._repeating:
            if key[:2] in self._refusing:
                raise MESSAGE_REFUSED("this host takes no messages")
            self._applied.append(Applied(message, f"message-{len(self._applied) + 1}"))
            self._first.setdefault(key, self._applied[-1])
            return Received(correlation=self._applied[-1].correlation)
        if self._first[key].message.payload != message.payload:
            raise KEY_CONFLICT()
        return Received(correlation=self._first[key].correlation)

    def inquire(self, inquiry: Inquiry, _: HttpRequest) -> Account:
        key = (inquiry.tenant, inquiry.host, inquiry.idempotency_key)
        deduplicates = key[:2] not in self._repeating
        if key[:2] not in self._answering:
            return Account(deduplicates=deduplicates, fate=Fate.CANNOT_SAY)
        if key in self._first:
            return Account(deduplicates=deduplicates, fate=Fate.APPLIED, correlation=self._first[key].correlation)
        self._shut_out[key] = max(inquiry.attempts, self._shut_out.get(key, 0))
        return Account(deduplicates=deduplicates, fate=Fate.NOT_APPLIED)


def _addressed(message: Message, tenant: str, host: str | None) -> bool:
    return message.tenant == tenant and host in (None, message.host)
