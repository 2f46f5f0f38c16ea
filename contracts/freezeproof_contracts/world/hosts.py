"""The hosts: outside systems that ask for results, and consume them."""

from enum import StrEnum

from pydantic import Field

from freezeproof_contracts.operations import Routes
from freezeproof_contracts.problems import KEY_CONFLICT, Cause
from freezeproof_contracts.values import Count, Hash, JsonObject, Name, Request, Shape
from freezeproof_contracts.versions import V2, added

MESSAGE_REFUSED = Cause("message_refused", 422, "The host will never take this message, and has not applied it")


class Message(Request):
    """One attempt at a delivery. A host applies each key once, and answers a repeat as it did the first."""

    tenant: Name = Field(description="Whose host it is.")
    host: Name = Field(description="The consumer.")
    idempotency_key: Name = Field(description="The delivery's key, the same in every attempt.")
    host_contract_version: Name = Field(description="The version in which the payload is written.")
    payload_schema_version: Count = Field(description="The layout of the payload under that version.")
    payload: JsonObject = Field(description="Application's `Payload`, under the names of that version.")
    payload_hash: Hash = Field(description="Its `application.payload` hash, which the host checks.")
    attempt: Count | None = added(V2, "The number of this attempt, from 1, by which `inquire` shuts out a late one.")


class Received(Shape):
    """The host has applied the message. That is not yet an acknowledgement."""

    correlation: Name = Field(description="What the host calls it.")


class Inquiry(Request):
    """What became of the attempts at a delivery?"""

    tenant: Name = Field(description="Whose host it is.")
    host: Name = Field(description="The consumer.")
    idempotency_key: Name = Field(description="The delivery's key.")
    attempts: Count = Field(description="How many attempts have begun.")


class Fate(StrEnum):
    APPLIED = "applied"
    NOT_APPLIED = "not_applied"
    CANNOT_SAY = "cannot_say"


class Account(Shape):
    """What a host can say of itself, and of one delivery."""

    deduplicates: bool = Field(description="Whether it applies each key once. If not, it applies every message.")
    fate: Fate = Field(
        description="After `not_applied` it refuses any of those attempts that is still on its way, so the next one "
        "is safe. `cannot_say`: it has no way to look a key up."
    )
    correlation: Name | None = Field(default=None, description="If it was applied, what the host calls it.")


ROUTES = Routes("hosts", prefix="/hosts")
receive = ROUTES.write(
    "receive",
    Message,
    Received,
    "Apply a message. After a 429 it is not applied; after a 5xx or no answer it may be. Both are tried again.",
    KEY_CONFLICT,
    MESSAGE_REFUSED,
)
receive.amend(
    V2,
    "Some hosts do not deduplicate. A message that may have been applied is sent again only if `inquire` says that "
    "the host deduplicates, or that it has not applied it.",
)
inquire = ROUTES.write("inquire", Inquiry, Account, "Ask whether a delivery may be sent again.", since=V2)
