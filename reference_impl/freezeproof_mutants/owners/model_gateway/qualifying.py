"""Mistakes in what a qualification is bound to, and in what history keeps of it."""

from typing import Any

from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.operations import RegisterModel
from freezeproof_contracts.model_gateway.records import QualificationState, Tokens
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.model_gateway import accounts, provider, registry, rules
from freezeproof_reference.owners.model_gateway.store import LOCK, AttemptRow, QualificationRow, UsageRow


@mutant(
    "model-gateway.evidence-fits/provider",
    replaces=rules.require_same_provider,
    violates="evidence about another provider is refused",
)
def a_model_is_the_same_everywhere(original: Original, *_: object) -> None:
    """Evidence is good for whoever hosts the model."""


@mutant(
    "model-gateway.evidence-fits/configuration",
    replaces=rules.require_same_configuration,
    violates="evidence about other settings is refused",
)
def evidence_ignores_the_configuration(original: Original, *_: object) -> None:
    """Only the version's name is compared."""


@mutant(
    "model-gateway.evidence-fits/role",
    replaces=rules.require_measured_roles,
    violates="a role that was not measured is refused",
)
def one_measured_role_will_do(original: Original, evidence: Any, command: RegisterModel) -> None:
    """Only the first role is looked for in the evidence."""
    original(evidence, command.model_copy(update={"roles": command.roles[:1]}))


@mutant(
    "model-gateway.evidence-fits/score",
    replaces=rules.require_earned_quality,
    violates="a quality above the score is refused",
)
def a_pass_earns_any_quality(original: Original, *_: object) -> None:
    """The verdict is read, and the score is not."""


@mutant(
    "model-gateway.configuration-change/settings-sent",
    replaces=provider.chat_body,
    violates="the provider gets the qualified settings",
)
def settings_are_only_recorded(original: Original, *args: Any) -> Any:
    """The model runs at the provider's default effort."""
    return {name: value for name, value in original(*args).items() if name != "reasoning_effort"}


@mutant(
    "model-gateway.configuration-change/qualified-anew",
    replaces=registry.register,
    violates="with other settings no model is qualified",
)
def the_same_version_stays_qualified(original: Original, db: Unit, command: RegisterModel) -> Any:
    """Registering a version again only changes its settings."""
    same = command.model_dump(include={"provider", "model", "model_version"})
    old = db.find(QualificationRow, state=QualificationState.QUALIFIED, **same)
    new = original(db, command)
    if old:
        new.state, new.measurement, new.valid_until = QualificationState.QUALIFIED, old.measurement, old.valid_until
    return new


@mutant(
    "model-gateway.configuration-change/other-build",
    replaces=provider.is_build_qualified,
    violates="another build's answer is not used",
)
def the_fingerprint_is_not_read(original: Original, *_: object) -> bool:
    """An answer under the right model's name is taken to come from the right build."""
    return True


@mutant("model-gateway.history-stays/timed", replaces=accounts.settle, violates="and keeps its time of report")
def a_bill_is_one_more_report(original: Original, db: Unit, usage: UsageRow, billed: Tokens) -> None:
    """Settling writes its own time over that of the report."""
    original(db, usage, billed)
    usage.reported_at = db.now


@mutant(
    "model-gateway.history-stays/reads-as-before", replaces=registry.register, violates="the request reads as before"
)
def attempts_follow_their_model(original: Original, db: Unit, command: RegisterModel) -> Any:
    """A model's new version is written through to the attempts that name the model."""
    for attempt in db.all(AttemptRow, provider=command.provider, model=command.model):
        attempt.model_version = command.model_version
    return original(db, command)


@mutant("model-gateway.history-stays/estimate-apart", replaces=registry.estimate, violates="the settled usage stays")
def an_estimate_is_saved(original: Original, ctx: Context, ref: gateway.AttemptRef) -> Any:
    """Pricing an attempt again stores the new figure as its cost."""
    estimate = original(ctx, ref)
    with ctx.write(LOCK) as db:
        db.get(AttemptRow, ref.attempt_id).usage.cost = estimate.cost
    return estimate
