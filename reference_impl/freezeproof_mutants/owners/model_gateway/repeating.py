"""Mistakes in reusing an answer, and in calling again."""

from datetime import datetime
from typing import Any

from freezeproof_contracts.config import Limits
from freezeproof_contracts.model_gateway.operations import Complete
from freezeproof_contracts.model_gateway.records import Exclusion, Failure, RequestState
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.model_gateway import attempts, provider, routing, rules
from freezeproof_reference.owners.model_gateway.routing import Option
from freezeproof_reference.owners.model_gateway.store import AttemptRow, QualificationRow, RequestRow


def _cached_without(db: Unit, request: RequestRow, model: QualificationRow, ignored: str) -> RequestRow | None:
    names = {"principal", "input_hash", "output_schema_hash", "generation_config_hash"} - {ignored}
    equal = {name: getattr(request, name) for name in names}
    found = db.find(
        RequestRow, state=RequestState.SUCCEEDED, answered_by=model.id, **equal, **routing.scope_of(request)
    )
    return found if found and request.command.use_cache and found.sources == request.sources else None


@mutant(
    "model-gateway.cache-scope/same-question",
    replaces=routing.cached_answer,
    violates="with another temperature, the provider is asked",
)
def cache_ignores_the_settings(original: Original, db: Unit, request: RequestRow, model: Any, scoped: bool) -> Any:
    """The generation settings are no part of the key."""
    return _cached_without(db, request, model, "generation_config_hash")


@mutant(
    "model-gateway.cache-scope/same-question",
    replaces=routing.cached_answer,
    violates="with another seed, the provider is asked",
)
def one_slot_ignores_the_seed(original: Original, db: Unit, request: RequestRow, model: Any, scoped: bool) -> Any:
    """Only the latest answer is kept, and its seed is no part of the key."""
    last = db.find(RequestRow, state=RequestState.SUCCEEDED, answered_by=model.id, principal=request.principal)
    ignored = {"idempotency_key", "seed"}
    same = last and last.command.model_dump(exclude=ignored) == request.command.model_dump(exclude=ignored)
    return last if same and request.command.use_cache else None


@mutant(
    "model-gateway.cache-scope/same-asker",
    replaces=routing.cached_answer,
    violates="with another principal, the provider is asked",
)
def a_tenant_shares_one_cache(original: Original, db: Unit, request: RequestRow, model: Any, scoped: bool) -> Any:
    """The principal is no part of the key."""
    return _cached_without(db, request, model, "principal")


@mutant(
    "model-gateway.cache-scope/same-scope",
    replaces=routing.scope_of,
    violates="with another matter_id, the provider is asked",
)
def cache_crosses_matters(original: Original, request: RequestRow) -> Any:
    """The matter is only a label, and so is no part of the key."""
    return {name: value for name, value in original(request).items() if name != "matter_id"}


@mutant(
    "model-gateway.cache-scope/still-gated",
    replaces=attempts.wait_or_fail,
    violates="with egress denied there is no answer",
)
def the_cache_is_the_last_resort(original: Original, db: Unit, request: RequestRow, options: list[Option]) -> None:
    """Reuse sends nothing, so an earlier answer is served when no model may be called."""
    for option in options:
        if (earlier := routing.cached_answer(db, request, option.model, True)) and earlier.result:
            attempts.succeed(request, earlier.result.model_copy(update={"cached": True}), option.model.id)
            return
    original(db, request, options)


@mutant("model-gateway.retry-is-guarded/same-request", replaces=provider.chat, violates="each attempt asks the same")
def a_retry_loosens_the_request(
    original: Original, ctx: Context, attempt: AttemptRow, command: Complete, secret: str
) -> Any:
    """Later attempts leave out the seed, in the hope of a better answer."""
    return original(ctx, attempt, command.model_copy(update={"seed": None}) if attempt.number > 1 else command, secret)


@mutant(
    "model-gateway.retry-is-guarded/still-qualified",
    replaces=routing.exclusion,
    violates="a fallback that was disabled is not called",
)
def fallbacks_are_fixed_at_the_start(original: Original, db: Unit, request: RequestRow, option: Option) -> Any:
    """A model that the first decision found eligible stays so for the whole request."""
    found, first = original(db, request, option), request.routings[0].candidates if request.routings else []
    was_eligible = any(each.qualification_id == option.model.id and not each.excluded for each in first)
    return None if found is Exclusion.NOT_QUALIFIED and was_eligible else found


@mutant(
    "model-gateway.retry-is-guarded/in-time",
    replaces=rules.reason_to_stop,
    violates="past the deadline the fallback is not called",
)
def the_deadline_only_ends_waits(original: Original, request: RequestRow, limits: Limits, now: datetime) -> Any:
    """The deadline is looked at only after a wait, and a fallback needs none."""
    found = original(request, limits, now)
    return None if found is Failure.DEADLINE_PASSED and request.not_before is None else found
