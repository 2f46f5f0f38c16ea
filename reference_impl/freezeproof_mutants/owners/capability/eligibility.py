"""Mistakes in which provider may serve."""

from typing import Any

from freezeproof_contracts.capability.definition import Definition
from freezeproof_contracts.capability.operations import DecideEligibility
from freezeproof_contracts.capability.records import (
    CapabilityRequirement,
    EligibilityState,
)
from freezeproof_contracts.evaluation.records import ReleaseEvidence
from freezeproof_contracts.world.providers import Turn, TurnReply
from freezeproof_mutants import Original, mutant
from freezeproof_mutants.owners._undoing import withdraw_products
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.capability import (
    eligibility,
    judging,
    rules,
    selection,
)
from freezeproof_reference.owners.capability.store import BindingRow, InvocationRow


@mutant(
    "capability.eligibility-guard/not-eligible",
    replaces=rules.is_about,
    violates="with evidence on another version of the provider it is not eligible",
)
def evidence_follows_the_providers_name(original: Original, evidence: ReleaseEvidence, binding: BindingRow) -> bool:
    """Evidence on one version of a provider counts for every other."""
    return (evidence.subject.provider, evidence.subject.capability_version) == (binding.provider, binding.version_id)


@mutant(
    "capability.eligibility-guard/not-inherited",
    replaces=judging.fault_in,
    violates="the new version's reply is not taken",
)
def a_silent_upgrade_goes_unseen(original: Original, binding: BindingRow, turn: Turn, reply: TurnReply) -> Any:
    """The provider's version is compared when it is examined, and not when it serves."""
    trusted = reply.model_copy(update={"provider_version": binding.provider_version})
    return original(binding, turn, trusted if turn.invocation_id else reply)


@mutant(
    "capability.no-eligible-provider/typed-answer",
    "capability.no-eligible-provider/no-provider-called",
    replaces=rules.offers,
    violates="an unmet allowed_side_effects has a typed answer",
)
def side_effects_are_not_matched(original: Original, definition: Definition, requirement: CapabilityRequirement) -> Any:
    """A version that uses tools serves a caller who allows none."""
    return original(definition.model_copy(update={"side_effects": []}), requirement)


@mutant(
    "capability.unequal-fallback/reported-unmet",
    "capability.unequal-fallback/weaker-not-called",
    replaces=selection.serving,
    violates="with only the weaker left, the requirement is reported unmet",
)
def a_weaker_provider_is_better_than_none(
    original: Original, db: Unit, version_id: str, requirement: CapabilityRequirement
) -> Any:
    """When nothing meets the quality floor, the floor is dropped."""
    lenient = requirement.model_copy(update={"quality_floor": 0})
    return original(db, version_id, requirement) or original(db, version_id, lenient)


@mutant(
    "capability.quality-regression/future-restricted",
    replaces=rules.eligibility_reason,
    violates="it is not lifted without newer evidence",
)
def a_regression_is_forgotten(
    original: Original, binding: BindingRow, command: DecideEligibility, running: str, evidence: Any, regressed_at: Any
) -> Any:
    """Each decision looks only at the evidence that it is handed, so older evidence lifts a restriction."""
    just_failed = evidence and evidence.created_at == regressed_at
    return original(binding, command, running, evidence, regressed_at if just_failed else None)


@mutant(
    "capability.quality-regression/history-unchanged",
    replaces=eligibility.decide_eligibility,
    violates="admitted history is unchanged",
)
def a_regression_recalls_past_work(original: Original, ctx: Context, command: DecideEligibility) -> Any:
    """A restriction also withdraws the work products in each matter that the binding has served."""
    decision = original(ctx, command)
    if decision.outcome is EligibilityState.RESTRICTED:
        with ctx.read() as db:
            matters = {row.matter_id for row in db.all(InvocationRow, binding_id=command.binding_id)}
        for matter_id in matters:
            withdraw_products(ctx, matter_id)
    return decision
