"""What a caller may see of a request. Its state and its accounts are open; its answer is not."""

from collections.abc import Sequence

from freezeproof_contracts.ids import MatterId, ModelAttemptId, VersionId
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.records import ModelRequest, Streamed
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.values import Page
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Context, Handlers, require_reader
from freezeproof_reference.owners.model_gateway import erasing, gates
from freezeproof_reference.owners.model_gateway.store import RequestRow

handles = Handlers()


@handles(gateway.request)
def request(ctx: Context, query: gateway.RequestRef) -> ModelRequest:
    return guarded(ctx, read_request(ctx, query.request_id))


@handles(gateway.requests)
def requests(ctx: Context, query: gateway.RequestsQuery) -> Page[ModelRequest]:
    with ctx.read() as db:
        page = db.page(RequestRow, ModelRequest, query)
    if any(each.result for each in page.items):
        require_reader(ctx, query.matter_id)
    items = censored(ctx, [as_spoken(ctx, each) for each in page.items], [query.matter_id])
    return Page(items=items, next_cursor=page.next_cursor)


@handles(gateway.streamed)
def streamed(ctx: Context, query: gateway.StreamedQuery) -> Streamed:
    with ctx.read() as db:
        row = db.get(RequestRow, query.request_id)
        latest = row.attempts[-1] if row.attempts else None
    attempt_id: ModelAttemptId | None
    if row.result:
        attempt_id, text = row.result.attempt_id, row.result.text
    else:
        attempt_id, text = (latest.id, latest.streamed or "") if latest else (None, "")
    if text or row.erased_at:
        require_reader(ctx, row.command.matter_id)
        require_unbarred(ctx, row.sources, erased=bool(row.erased_at))
    return Streamed(state=row.state, attempt_id=attempt_id, text=text[query.offset :])


def read_request(ctx: Context, request_id: str) -> ModelRequest:
    with ctx.read() as db:
        return as_spoken(ctx, ModelRequest.model_validate(db.get(RequestRow, request_id)))


def as_spoken(ctx: Context, request: ModelRequest) -> ModelRequest:
    """Times are stored at every version, and shown from 2.0 on."""
    if ctx.speaks(V2):
        return request
    untimed = {"reported_at": None, "settled_at": None}
    attempts = [
        each.model_copy(update={"ended_at": None, "usage": each.usage.model_copy(update=untimed)})
        for each in request.attempts
    ]
    return request.model_copy(update={"attempts": attempts})


def guarded(ctx: Context, request: ModelRequest, *, just_asked: bool = False) -> ModelRequest:
    """Refuses instead of withholding, so that no caller takes an empty text for the model's answer."""
    if request.result:
        if not just_asked:
            require_reader(ctx, request.matter_id)
        require_unbarred(ctx, request.sources, erased=bool(request.result.withheld))
    return request


def censored(
    ctx: Context, found: Sequence[ModelRequest], allowed: Sequence[MatterId | None] = ()
) -> list[ModelRequest]:
    """`allowed` are the matters that security has just been asked about."""
    answered = [each for each in found if each.result]
    matters = dict.fromkeys(each.matter_id for each in answered if each.matter_id not in allowed)
    closed = {each for each in matters if not may_read(ctx, each)}
    barred = gates.barred(ctx, [source for each in answered for source in each.sources or ()])
    return [
        each.model_copy(update={"result": erasing.without_answer(each.result)})
        if each.result and (each.matter_id in closed or barred.intersection(each.sources or ()))
        else each
        for each in found
    ]


def may_read(ctx: Context, matter_id: MatterId | None) -> bool:
    try:
        require_reader(ctx, matter_id)
    except Refusal as refusal:
        if refusal.is_(security.NOT_AUTHORIZED):
            return False
        raise
    return True


def require_unbarred(ctx: Context, sources: Sequence[VersionId] | None, *, erased: bool) -> None:
    if erased or gates.barred(ctx, sources):
        raise security.SUBJECT_WITHHELD("the answer rests on a source that is sealed or purged")
