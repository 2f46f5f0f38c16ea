"""Which binding serves a requirement, and how one stops serving."""

from freezeproof_contracts.capability.operations import NO_ELIGIBLE_PROVIDER, Invoke
from freezeproof_contracts.capability.records import (
    BindingState,
    CapabilityRequirement,
    EligibilityState,
    Failure,
    InvocationState,
    VersionState,
)
from freezeproof_reference.kit import Unit
from freezeproof_reference.owners.capability import rules
from freezeproof_reference.owners.capability.store import BindingRow, EligibilityRow, InvocationRow, VersionRow


def active_version(db: Unit, capability: str) -> VersionRow | None:
    return db.find(VersionRow, capability=capability, state=VersionState.ACTIVE)


def choose(db: Unit, requirement: CapabilityRequirement, binding_id: str | None) -> EligibilityRow:
    return ranked(db, requirement, binding_id)[0]


def ranked(db: Unit, requirement: CapabilityRequirement, binding_id: str | None) -> list[EligibilityRow]:
    """All that would serve, the best first."""
    version = active_version(db, requirement.capability)
    if requirement.version_id:
        rules.require_compatible(db.get(VersionRow, requirement.version_id), version)
    if version is None:
        raise NO_ELIGIBLE_PROVIDER("the capability has no active version")
    rules.require_meaning(version, requirement)
    if not rules.offers(version.definition, requirement):
        raise NO_ELIGIBLE_PROVIDER("the active version's size, citations, cost, latency or side effects do not fit")
    found = [each for each in serving(db, version.id, requirement) if binding_id in (None, each.binding_id)]
    if not found:
        raise NO_ELIGIBLE_PROVIDER("no binding is eligible for this task class, environment and quality floor")
    return sorted(found, key=lambda each: (each.quality_floor, each.position), reverse=True)


def earlier_tries(db: Unit, command: Invoke | InvocationRow, version_id: str) -> list[InvocationRow]:
    """Those that asked the same, and whose provider was unavailable. Oldest first."""
    alike = {"version_id": version_id, "matter_id": command.matter_id, "run_id": command.run_id}
    failed = db.all(
        InvocationRow, state=InvocationState.PROVIDER_FAILURE, failure=Failure.PROVIDER_UNAVAILABLE, **alike
    )
    return [each for each in failed if each.input == command.input]


def was_last_resort(db: Unit, invocation: InvocationRow) -> bool:
    """Its binding had failed this work before it began, and so was chosen only for want of another."""
    return any(
        each.binding_id == invocation.binding_id and (each.completed_at or each.updated_at) <= invocation.created_at
        for each in earlier_tries(db, invocation, invocation.version_id)
        if each.id != invocation.id
    )


def serving(db: Unit, version_id: str, requirement: CapabilityRequirement) -> list[EligibilityRow]:
    eligible = db.all(EligibilityRow, version_id=version_id, state=EligibilityState.ELIGIBLE)
    return [each for each in eligible if rules.serves(each, requirement, db.now)]


def still_served(db: Unit, invocation: InvocationRow) -> bool:
    """An open invocation outlasts its version's deprecation, and a renewal of its binding's eligibility."""
    return invocation.binding.version.state is not VersionState.RETIRED and still_eligible(db, invocation)


def still_eligible(db: Unit, invocation: InvocationRow) -> bool:
    decisions = serving(db, invocation.version_id, invocation.requirement)
    return invocation.binding_id in {each.binding_id for each in decisions}


def withdraw(db: Unit, binding_id: str, state: EligibilityState, **scope: str) -> None:
    for decision in db.all(EligibilityRow, binding_id=binding_id, state=EligibilityState.ELIGIBLE, **scope):
        decision.state = state


def suspend(db: Unit, binding: BindingRow) -> None:
    withdraw(db, binding.id, EligibilityState.SUSPENDED)
    if binding.state is BindingState.CONFORMANT:
        binding.state = BindingState.AWAITING_CONFORMANCE
