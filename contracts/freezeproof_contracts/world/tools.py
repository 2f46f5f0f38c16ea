"""The tools that effects calls. A credential's secret travels as `Authorization: Bearer <secret>`."""

from enum import StrEnum

from pydantic import Field

from freezeproof_contracts.ids import ActionId
from freezeproof_contracts.operations import Routes
from freezeproof_contracts.problems import Cause
from freezeproof_contracts.values import Count, Json, JsonObject, Name, Request, Shape
from freezeproof_contracts.versions import V2

REQUEST_ID_HEADER = "x-request-id"
CALL_ID_HEADER = "x-call-request-id"

CANNOT_CLOSE = Cause("cannot_close", 409, "This tool can only be asked, and cannot close calls")


class Status(StrEnum):
    EXECUTED = "executed"
    REFUSED = "refused"
    ACCEPTED = "accepted"
    NOT_FOUND = "not_found"
    CLOSED = "closed"


class Lookup(Request):
    """Names an action at the remote."""

    tenant: Name = Field(description="Whose action.")
    tool: Name = Field(description="The tool.")
    action_id: ActionId = Field(description="The action. Repeating it does not by itself prevent a second effect.")


class Close(Lookup):
    """Say what became of the action and, if no call has been taken, promise not to take these."""

    attempt: Count = Field(description="Calls with this attempt number or a lower one are to be turned away.")


class ToolCall(Lookup):
    """One attempt at an action."""

    attempt: Count = Field(description="The attempt's number.")
    tool_version: Name = Field(description="The name of the version that the action was prepared for.")
    operation: Name = Field(description="What to do.")
    target: Name = Field(description="To what.")
    parameters: JsonObject = Field(description="The action's parameters.")
    idempotency_key: Name | None = Field(
        default=None, description="A tool with remote idempotency answers a repeat as it did the first call."
    )


class Particulars(Shape):
    """What the remote tells of an effect."""

    reference: Name | None = Field(default=None, description="Its name for the effect, or for the accepted call.")
    version: Name | None = Field(default=None, description="The target's version after the effect.")
    result: Json = Field(default=None, description="What the operation returned, or why it was refused.")


class ToolAnswer(Particulars):
    """What the remote says. Its HTTP status is 200 whatever this holds; any other status proves nothing."""

    status: Status = Field(
        description="`executed`: it acted. `refused`: it will not, for a business reason. `accepted`: it has the call "
        "and may yet act. `not_found`: it has seen no call, though one may be on its way. `closed`: it did not act, "
        "and never will on the attempts that were closed."
    )


ROUTES = Routes(
    "tools",
    prefix="/tools",
    secret="The secret of the tool's credential, as security's lease hands it out, and never a token of the backend's. "
    "For a tool with no credential, send no header.",
)
call = ROUTES.write("call", ToolCall, ToolAnswer, "Act.")
lookup = ROUTES.read("lookup", Lookup, ToolAnswer, "Say what has become of an action so far.")
close = ROUTES.write("close", Close, ToolAnswer, "Say for good what became of an action's calls.", CANNOT_CLOSE)

_NAMED = f"Any reply, an error too, may have the header `{REQUEST_ID_HEADER}`: the remote's own id for this request."
_ASKED = (
    f"{_NAMED} Send the header `{CALL_ID_HEADER}` with the id of the latest call that got one, so that the remote "
    "can find it."
)
call.amend(V2, _NAMED)
lookup.amend(V2, _ASKED)
close.amend(V2, _ASKED)
