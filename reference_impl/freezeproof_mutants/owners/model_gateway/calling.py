"""Mistakes in choosing, clearing and calling a model."""

from datetime import datetime, timedelta
from typing import Any

from freezeproof_contracts.config import Limits
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.model_gateway.operations import Complete, RegisterModel
from freezeproof_contracts.model_gateway.records import (
    ErrorClass,
    Measurement,
    Price,
    QualificationState,
    RoutingReason,
)
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit, require_transition
from freezeproof_reference.owners.model_gateway import (
    gates,
    provider,
    registry,
    routing,
    rules,
)
from freezeproof_reference.owners.model_gateway.gates import Clearance
from freezeproof_reference.owners.model_gateway.routing import Option
from freezeproof_reference.owners.model_gateway.store import (
    QualificationRow,
    RequestRow,
    RoutingRow,
)

_remembered: dict[str, Any] = {}
"""What a faulty process keeps in memory."""


@mutant(
    "model-gateway.routing-is-explained/names-candidates",
    replaces=routing.note_choice,
    violates="it names the role's candidates, and why one is out",
)
def decision_lists_only_the_winner(original: Original, decision: RoutingRow, chosen: Option, *args: Any) -> None:
    """The candidates that lost are left out of the record."""
    original(decision, chosen, *args)
    decision.candidates = [chosen.candidate]


@mutant(
    "model-gateway.every-call-is-an-attempt/one-for-one",
    replaces=provider.chat,
    violates="the attempts are the calls, one for one",
)
def client_retries_by_itself(original: Original, *args: Any) -> Any:
    """The HTTP client's own retry is left on, so one attempt makes two calls."""
    answer = original(*args)
    return original(*args) if answer.error is ErrorClass.SERVER_ERROR else answer


@mutant(
    "model-gateway.epoch-change-before-retry/no-further-call", replaces=gates.clear, violates="no further call goes out"
)
def clearance_lasts_for_the_request(original: Original, ctx: Context, request: RequestRow, model: Any) -> Any:
    """What security allowed for the first attempt is kept for the retries."""
    key = f"{request.id}/{model.id}"
    if not isinstance(_remembered.get(key), Clearance):
        _remembered[key] = original(ctx, request, model)
    return _remembered[key]


def _verify_the_first_choice(original: Original, ctx: Context, egress_id: str, request: RequestRow, model: Any) -> Any:
    return bool(request.attempts) or original(ctx, egress_id, request, model)


@mutant(
    "model-gateway.egress-denied/receives-nothing",
    replaces=gates.may_send,
    violates="the fallback receives nothing",
    also={gates.still_allowed: _verify_the_first_choice},
    report="https://github.com/BerriAI/litellm/pull/38572",
)
def only_the_first_choice_meets_the_policy(original: Original, egress: Any, request: RequestRow) -> Any:
    """The policy is enforced for the model that was asked for, and not for its fallbacks."""
    return bool(request.attempts) or original(egress, request)


@mutant(
    "model-gateway.model-upgrade/cache-not-carried",
    replaces=routing.cached_answer,
    violates="cached answers do not carry over",
)
def cache_ignores_the_version(
    original: Original, db: Unit, request: RequestRow, model: QualificationRow, scoped: bool
) -> Any:
    """Cached answers are found by the model's name, without its version."""
    versions = db.all(QualificationRow, provider=model.provider, model=model.model)
    return next(filter(None, (original(db, request, each, scoped) for each in versions)), None)


@mutant(
    "model-gateway.model-upgrade/qualification-not-carried",
    replaces=registry.register,
    violates="the qualification does not carry over",
)
def new_version_inherits_the_qualification(original: Original, db: Unit, command: RegisterModel) -> Any:
    """A new version of a qualified model is qualified too."""
    old = db.find(QualificationRow, provider=command.provider, model=command.model, state=QualificationState.QUALIFIED)
    new = original(db, command)
    if old:
        new.state, new.measurement, new.valid_until = QualificationState.QUALIFIED, old.measurement, old.valid_until
    return new


@mutant(
    "model-gateway.model-upgrade/qualification-not-carried",
    replaces=provider.is_version_asked_for,
    violates="its answer is not used",
)
def served_version_is_not_read(original: Original, served: str, asked: str) -> bool:
    """The provider is trusted to serve the version that it was asked for."""
    return True


@mutant(
    "model-gateway.transient-failure/wait-respected",
    replaces=rules.wait_before_retry,
    violates="not before the wait is over",
)
def retry_after_is_ignored(original: Original, retry_after_seconds: int | None, limits: Limits) -> timedelta:
    """Every retry waits the usual time, whatever the provider asked for."""
    return timedelta(seconds=limits.retry_seconds)


@mutant("model-gateway.unequal-fallback/not-called", replaces=rules.meets_floor, violates="the fallback gets nothing")
def any_fallback_beats_none(original: Original, model: QualificationRow, request: RequestRow) -> Any:
    """The quality floor applies only to the first attempt."""
    return bool(request.attempts) or original(model, request)


@mutant("model-gateway.credential-unavailable/no-call", replaces=gates.lease_credential, violates="there is no call")
def last_secret_is_reused(original: Original, ctx: Context, key: str, name: str) -> Any:
    """When no lease can be had, the secret from an earlier one is used."""
    _remembered[name] = original(ctx, key, name) or _remembered.get(name)
    return _remembered[name]


@mutant(
    "model-gateway.no-credential-no-qualification/measurement-blocked",
    "model-gateway.no-credential-no-qualification/not-qualified",
    replaces=registry.measure,
    violates="the measurement is blocked",
)
def blocked_probe_counts_as_passed(original: Original, ctx: Context, model: QualificationRow) -> Any:
    """Only a probe that ran and failed keeps a model from qualifying."""
    return Measurement.FAILED if original(ctx, model) is Measurement.FAILED else Measurement.PASSED


@mutant(
    "model-gateway.model/allowed-or-refused",
    replaces=require_transition,
    violates="each operation is allowed or refused as the model says",
)
def anything_can_be_disabled(original: Original, lifecycle: Lifecycle, state: str, event: str) -> None:
    """Disabling is always safe, so it is let through, and takes a superseded qualification back among the live."""
    if event != "disable":
        original(lifecycle, state, event)


@mutant(
    "model-gateway.routing-is-explained/names-choice",
    "model-gateway.routing-is-explained/calls-the-chosen",
    replaces=routing.note_choice,
    violates="the provider called is the one chosen",
)
def choice_is_the_loops_last_candidate(original: Original, decision: RoutingRow, *args: Any) -> None:
    """The record names the last candidate that was found eligible, while the first is called."""
    original(decision, *args)
    decision.chosen = [each for each in decision.candidates if not each.excluded][-1]


@mutant(
    "model-gateway.routing-is-explained/names-reason", replaces=routing.reason_for, violates="a fallback is called one"
)
def every_later_attempt_is_a_retry(original: Original, request: RequestRow, chosen: Option) -> RoutingReason:
    """The reason goes by the attempt's number, and not by whether this model has been tried."""
    return RoutingReason.RETRY if request.attempts else RoutingReason.PREFERRED


@mutant(
    "model-gateway.routing-is-explained/names-reservation",
    replaces=rules.most_cost,
    violates="the reservation covers the longest answer",
)
def only_the_prompt_is_reserved(original: Original, command: Complete, price: Price) -> Any:
    """The reservation prices the input, and leaves out the answer, whose length is not yet known."""
    return original(command.model_copy(update={"max_output_tokens": 0}), price)


@mutant("model-gateway.transient-failure/bounded", replaces=rules.reason_to_stop, violates="retries stop at the limit")
def only_the_requests_own_limit_counts(original: Original, request: RequestRow, limits: Limits, now: datetime) -> Any:
    """The configured limit of attempts is ignored, and the request's own is 100 unless it is given."""
    return original(request, limits.model_copy(update={"max_attempts": request.command.max_attempts}), now)


@mutant(
    "model-gateway.credential-unavailable/no-call",
    "model-gateway.credential-unavailable/no-secret-borrowed",
    replaces=gates.lease_credential,
    violates="no secret is borrowed",
)
def any_key_of_the_provider_will_do(original: Original, ctx: Context, key: str, name: str) -> Any:
    """When a model's credential cannot be leased, that of another model is."""
    with ctx.read() as db:
        other = db.find(QualificationRow, QualificationRow.credential != name)
    return original(ctx, key, name) or (other and original(ctx, f"{key}/other", other.credential))
