"""Takes a request through its attempts. Each is stored, with its reservation, before it is sent.

Callers and workers may advance one request at once. Each write first checks that the request is as it was seen.
"""

from datetime import datetime, timedelta

from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.model_gateway.records import (
    AttemptState,
    CancelState,
    ErrorClass,
    Exclusion,
    Failure,
    QualificationState,
    RequestState,
    Result,
    RoutingReason,
    SchemaStatus,
)
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.model_gateway import accounts, gates, provider, routing, rules, streaming
from freezeproof_reference.owners.model_gateway.gates import Clearance
from freezeproof_reference.owners.model_gateway.provider import Answer
from freezeproof_reference.owners.model_gateway.routing import Option
from freezeproof_reference.owners.model_gateway.store import (
    LOCK,
    AttemptRow,
    Embedding,
    QualificationRow,
    RequestRow,
    money,
)


def advance(ctx: Context, request_id: str) -> None:
    while take_step(ctx, request_id):
        pass


def take_step(ctx: Context, request_id: str) -> bool:
    """False when nothing more can be done now."""
    with ctx.read() as db:
        seen = db.get(RequestRow, request_id)
        in_flight, pending = seen.in_flight, seen.state is RequestState.PENDING
        may_try = pending and not in_flight and not rules.reason_to_stop(seen, ctx.limits, db.now)
        options = routing.survey(db, seen, {}) if may_try else []
    if in_flight:
        overdue = in_flight.deadline <= ctx.now()
        if overdue:
            give_up(ctx, in_flight)
        return overdue
    if not pending:
        return False
    cleared, refused = pass_gates(ctx.acting_for(seen.principal), seen, options)
    withheld = may_try and is_withheld(ctx.acting_for(seen.principal), seen)  # Last, since the gates may be slow.
    with ctx.write(LOCK) as db:
        request = db.get(RequestRow, request_id)
        if not is_unchanged(request, seen):
            return False
        if failure := Failure.SUBJECT_WITHHELD if withheld else rules.reason_to_stop(request, ctx.limits, db.now):
            fail(request, failure)
            return False
        options = routing.survey(db, request, refused)  # Again, since others may have reserved meanwhile.
        chosen = next(iter(routing.eligible(options)), None)
        if chosen is None:
            wait_or_fail(db, request, options)
            return False
        clearance = cleared.get(chosen.model.id)
        if clearance is None:
            return True
        if reuse_answer(ctx, db, request, options, chosen, clearance):
            return False
        attempt = begin(ctx, db, request, options, chosen, clearance)
    record(ctx, attempt, send(ctx, request, attempt, clearance))
    return True


def is_withheld(ctx: Context, request: RequestRow) -> bool:
    return bool(gates.barred(ctx, request.sources))


def is_unchanged(request: RequestRow, seen: RequestRow) -> bool:
    return request.state is RequestState.PENDING and len(request.attempts) == len(seen.attempts)


def pass_gates(
    ctx: Context, request: RequestRow, options: list[Option]
) -> tuple[dict[str, Clearance], dict[str, Exclusion]]:
    """By qualification: the first that security clears, and those that it refused before."""
    refused: dict[str, Exclusion] = {}
    for option in routing.eligible(options):
        outcome = gates.clear(ctx, request, option.model)
        if isinstance(outcome, Clearance):
            return {option.model.id: outcome}, refused
        refused[option.model.id] = outcome
    return {}, refused


def wait_or_fail(db: Unit, request: RequestRow, options: list[Option]) -> None:
    if waits := [each.retry_at for each in options if each.retry_at and each.excluded is Exclusion.WAITING]:
        wait_until(request, min(*waits, request.deadline or waits[0]))
    else:
        decision = routing.explain(db, request, options, RoutingReason.NONE_ELIGIBLE)
        fail(request, rules.why_none_is_eligible(decision.candidates, request))


def wait_until(request: RequestRow, moment: datetime) -> None:
    request.not_before = request.due_at = moment


def fail(request: RequestRow, failure: Failure) -> None:
    request.state, request.failure, request.due_at = RequestState.FAILED, failure, None


def succeed(request: RequestRow, result: Result, qualification_id: str) -> None:
    request.state, request.due_at = RequestState.SUCCEEDED, None
    request.result, request.answered_by = result, qualification_id


def reuse_answer(
    ctx: Context, db: Unit, request: RequestRow, options: list[Option], chosen: Option, clearance: Clearance
) -> bool:
    earlier = routing.cached_answer(db, request, chosen.model, ctx.speaks(V2))
    if earlier is None or earlier.result is None:
        return False
    routing.note_choice(routing.explain(db, request, options, RoutingReason.CACHED), chosen, clearance)
    succeed(request, earlier.result.model_copy(update={"cached": True}), chosen.model.id)
    return True


def begin(
    ctx: Context, db: Unit, request: RequestRow, options: list[Option], chosen: Option, clearance: Clearance
) -> AttemptRow:
    model = chosen.model
    decision = routing.explain(db, request, options, routing.reason_for(request, chosen))
    routing.note_choice(decision, chosen, clearance)
    decision.reserved_budget = money(rules.most_cost(request.command, chosen.price.price))
    attempt = db.add(
        AttemptRow(
            request_id=request.id,
            routing_id=decision.id,
            qualification_id=model.id,
            number=len(request.attempts) + 1,
            provider=model.provider,
            model=model.model,
            model_version=model.model_version,
            deadline=db.now + timedelta(milliseconds=ctx.limits.remote_timeout_ms),
            state=AttemptState.IN_FLIGHT,
            schema_status=SchemaStatus.NOT_CHECKED,
            cancel_state=CancelState.NOT_REQUESTED,
        )
    )
    accounts.reserve(db, request, attempt, chosen.price, routing.quota_of(db, request))
    request.egress_decision_id, request.credential = clearance.egress.id, model.credential
    wait_until(request, attempt.deadline)
    return attempt


def send(ctx: Context, request: RequestRow, attempt: AttemptRow, clearance: Clearance) -> Answer:
    if ctx.now() >= rules.last_chance(attempt, ctx.limits):  # This process stalled, and the usage may be settled.
        return Answer(ErrorClass.NOT_SENT)
    command = request.command
    ask = provider.embed if isinstance(command, Embedding) else streaming.chat if command.stream else provider.chat
    return ask(ctx, attempt, command, clearance.credential.secret)


def give_up(ctx: Context, attempt: AttemptRow) -> None:
    """Whoever sent it is gone or stalled. Only the bill can tell whether it went out."""
    record(ctx, attempt, Answer(ErrorClass.NO_ANSWER))


def record(ctx: Context, sent: AttemptRow, answer: Answer) -> None:
    with ctx.write(LOCK) as db:
        request, attempt = db.get(RequestRow, sent.request_id), db.get(AttemptRow, sent.id)
        if attempt.state is not AttemptState.IN_FLIGHT:
            note_late_answer(ctx, request, attempt, answer)
            return
        close(ctx, db, attempt, answer)
        account(db, attempt, answer)
        result = result_of(ctx, request, attempt, answer.text) if answer.text is not None else None
        if request.state is not RequestState.PENDING:
            request.due_at = None
        elif not may_keep_answer(request):
            fail(request, Failure.SUBJECT_WITHHELD)
        elif result:
            succeed(request, result.model_copy(update={"vectors": answer.vectors}), attempt.qualification_id)
        else:
            attempt.retry_at = db.now + rules.wait_before_retry(answer.retry_after_seconds, ctx.limits)
            request.not_before, request.due_at = None, ctx.after(ctx.limits.lease_seconds)


def may_keep_answer(request: RequestRow) -> bool:
    """Not if a source was erased while the call was in flight."""
    return request.erased_at is None


def note_late_answer(ctx: Context, request: RequestRow, attempt: AttemptRow, answer: Answer) -> None:
    """The attempt was given up. Its bill will settle it, and its text is not used."""
    attempt.cancel_state = cancel_state_after(attempt.cancel_state, answer)


def close(ctx: Context, db: Unit, attempt: AttemptRow, answer: Answer) -> None:
    ended = {None: AttemptState.COMPLETED, ErrorClass.NO_ANSWER: AttemptState.TIMED_OUT}
    attempt.state, attempt.error_class = ended.get(answer.error, AttemptState.FAILED), answer.error
    attempt.transport_status = answer.status
    attempt.provider_request_id = answer.provider_request_id or attempt.provider_request_id
    attempt.ended_at = db.now
    attempt.cancel_state = cancel_state_after(attempt.cancel_state, answer)
    if answer.error is ErrorClass.OTHER_VERSION:
        db.get(QualificationRow, attempt.qualification_id).state = QualificationState.SUPERSEDED


def cancel_state_after(state: CancelState, answer: Answer) -> CancelState:
    if state is not CancelState.NOT_REQUESTED and answer.tokens:
        return CancelState.COMPLETED_FIRST
    return CancelState.UNKNOWN if state is CancelState.REQUESTED else state


def account(db: Unit, attempt: AttemptRow, answer: Answer) -> None:
    if answer.tokens:
        accounts.report(db, attempt.usage, answer.tokens)
    elif answer.error is ErrorClass.NOT_SENT:
        accounts.settle(db, attempt.usage, accounts.NOTHING)
    else:
        accounts.leave_unknown(db, attempt.usage)


def result_of(ctx: Context, request: RequestRow, attempt: AttemptRow, text: str) -> Result | None:
    attempt.result_hash = ctx.hash(TEXT_HASH, {"text": text})
    attempt.schema_status, output = rules.read_output(request.command.output_schema, text)
    if attempt.schema_status is SchemaStatus.INVALID:
        return None
    return Result(
        attempt_id=attempt.id,
        provider=attempt.provider,
        model=attempt.model,
        model_version=attempt.model_version,
        text=text,
        output=output,
        result_hash=attempt.result_hash,
        cached=False,
    )
