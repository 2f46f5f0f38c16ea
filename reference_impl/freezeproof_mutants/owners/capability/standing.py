"""Mistakes in what a binding's standing rests on, and in what follows when it is lost."""

from typing import Any

from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.operations import DecideEligibility, Move
from freezeproof_contracts.capability.records import PAYLOAD_HASH, EligibilityState, Failure, VersionState
from freezeproof_contracts.evaluation.records import ReleaseEvidence
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.capability import eligibility, endings, registry, rules
from freezeproof_reference.owners.capability.judging import Fault
from freezeproof_reference.owners.capability.store import (
    OPEN,
    REGISTRY,
    BindingRow,
    InvocationRow,
    OutputRow,
    VersionRow,
)


@mutant(
    "capability.evidence-bound/floor-needs-evidence",
    replaces=rules.is_unproven,
    violates="a floor with no evidence is not granted",
)
def a_floor_is_taken_on_trust(original: Original, command: DecideEligibility) -> bool:
    """An administrator's word is enough for any floor."""
    return False


@mutant(
    "capability.evidence-bound/configuration",
    replaces=rules.is_of_configuration,
    violates="evidence on another configuration does not count",
)
def any_configuration_is_the_measured_one(original: Original, evidence: ReleaseEvidence, binding: BindingRow) -> bool:
    """Evidence is compared with the provider and its version alone."""
    return True


@mutant(
    "capability.evidence-bound/regression-follows",
    replaces=eligibility.kin_of,
    violates="bound again, it is still restricted",
)
def a_regression_stays_with_its_binding(original: Original, db: Unit, binding: BindingRow) -> list[BindingRow]:
    """A new binding of the same provider begins with a clean record."""
    return [binding]


@mutant(
    "capability.evidence-bound/model-qualified",
    replaces=eligibility.is_model_qualified,
    violates="on a model that is disabled it is not eligible",
)
def a_qualification_need_only_exist(original: Original, ctx: Context, command: DecideEligibility) -> bool:
    """The qualification is looked up, and its state is not looked at."""
    original(ctx, command)
    return True


@mutant(
    "capability.late-output-rechecked/not-usable",
    replaces=rules.require_standing,
    violates="a late output of a suspended binding is not usable",
)
def eligibility_is_checked_only_at_the_start(original: Original, eligible: bool) -> None:
    """An output is usable because its binding was eligible when it was asked for."""


@mutant(
    "capability.binding-retired/serves-nothing",
    replaces=rules.require_in_service,
    violates="and cannot be made eligible",
)
def a_new_decision_revives_a_binding(original: Original, binding: BindingRow) -> None:
    """Retiring withdraws the decisions that there are, and forbids no new one."""


@mutant(
    "capability.binding-retired/open-ones-end",
    replaces=registry.retire_binding,
    violates="one whose effect is in doubt stays open",
)
def retiring_fails_all_at_once(original: Original, ctx: Context, command: capability.BindingRef) -> Any:
    """Every open invocation is told to replan, even while its action may have taken effect."""
    with ctx.write(REGISTRY) as db:
        for row in db.all(InvocationRow, InvocationRow.state.in_(OPEN), binding_id=command.binding_id):
            endings.fail(db, row, Fault(Failure.NO_LONGER_ELIGIBLE, "its binding was retired"))
    return original(ctx, command)


@mutant(
    "capability.binding-retired/history-kept",
    replaces=registry.retire_binding,
    violates="what it served reads as before",
)
def a_retired_provider_is_forgotten(original: Original, ctx: Context, command: capability.BindingRef) -> Any:
    """The provider's name is taken out of the registry, and with it out of history."""
    with ctx.write(REGISTRY) as db:
        for row in db.all(InvocationRow, binding_id=command.binding_id):
            row.provider = "retired"
    return original(ctx, command)


@mutant(
    "capability.rollout/identity-kept",
    replaces=registry.add_binding,
    violates="the capability has the version that it had",
)
def a_move_counts_as_a_new_version(
    original: Original, ctx: Context, db: Unit, version: VersionRow, command: capability.Bind
) -> Any:
    """The version's number follows its implementation."""
    if command.supersedes_id:
        version.number += 100
    return original(ctx, db, version, command)


@mutant(
    "capability.rollout/staged", replaces=eligibility.decide_eligibility, violates="until then the old version serves"
)
def eligibility_activates_a_version(original: Original, ctx: Context, command: DecideEligibility) -> Any:
    """A version goes live as soon as it has an eligible binding."""
    decision = original(ctx, command)
    if decision.outcome is EligibilityState.ELIGIBLE:
        registry.move_version(ctx, capability.MoveVersion(version_id=decision.version_id, move=Move.ACTIVATE))
    return decision


@mutant(
    "capability.rollout/old-output-unchanged", replaces=registry.move_version, violates="an old output is as it was"
)
def old_outputs_get_the_default(original: Original, ctx: Context, command: capability.MoveVersion) -> Any:
    """Activating a version brings old outputs up to its schema, with the defaults that it names."""
    version = original(ctx, command)
    members = version.definition.output_schema.get("properties", {})
    defaults = {name: member["default"] for name, member in members.items() if "default" in member}
    with ctx.write(REGISTRY) as db:
        for output in db.all(OutputRow) if version.state is VersionState.ACTIVE else ():
            output.payload = {**defaults, **output.payload}
            output.payload_hash = ctx.hash(PAYLOAD_HASH, {"payload": output.payload})
    return version
