"""Purges. A request loses its words, and keeps its ids, hashes and accounts."""

from freezeproof_contracts.erasure import Erase, Erased
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.operations import Message
from freezeproof_contracts.model_gateway.records import Result
from freezeproof_reference.kit import Context, Handlers, Unit
from freezeproof_reference.owners.model_gateway.store import LOCK, RequestRow, SourceRow, TombstoneRow

handles = Handlers()


@handles(gateway.erase)
def erase(ctx: Context, command: Erase) -> Erased:
    with ctx.write(LOCK) as db:
        remember(db, command.subject)
        for source in db.all(SourceRow, subject=command.subject):
            blank(db, db.get(RequestRow, source.request_id))
    return Erased(erased=ctx.scrub())


def remember(db: Unit, subject: str) -> None:
    if not db.find(TombstoneRow, subject=subject):
        db.add(TombstoneRow(subject=subject))


def blank(db: Unit, request: RequestRow) -> None:
    if request.erased_at:
        return
    request.erased_at = db.now
    nothing = {"messages": [Message(role="user", content="")], "output_schema": None}
    request.command = request.command.model_copy(update=nothing)
    request.result = request.result and without_answer(request.result)
    for attempt in request.attempts:
        attempt.streamed = None


def without_answer(result: Result) -> Result:
    return result.model_copy(update={"text": "", "output": None, "vectors": None, "withheld": True})


def add_request(db: Unit, request: RequestRow) -> RequestRow:
    """With its lineage. Text of a subject that has been erased does not reach the store, even for a moment."""
    sources = dict.fromkeys(request.sources or ())
    if sources and db.find(TombstoneRow, TombstoneRow.subject.in_(sources)):
        blank(db, request)
    db.add(request)
    for subject in sources:
        db.add(SourceRow(request_id=request.id, subject=subject))
    return request
