"""Capability's rules for versions, eligibility and the choice of a binding. Nothing here reads or writes."""

from datetime import datetime

from freezeproof_contracts.capability import lifecycles
from freezeproof_contracts.capability.definition import Compatibility, Definition, Finding, Grade
from freezeproof_contracts.capability.operations import BAD_DEFINITION, CAPABILITY_DRIFT, DecideEligibility
from freezeproof_contracts.capability.records import (
    CONFIG_HASH,
    BindingState,
    CapabilityRequirement,
    EligibilityReason,
    EligibilityState,
    VersionState,
)
from freezeproof_contracts.evaluation.records import ReleaseEvidence, Verdict
from freezeproof_contracts.problems import IMMUTABLE, WRONG_STATE
from freezeproof_reference.owners.capability import schemas
from freezeproof_reference.owners.capability.store import BindingRow, EligibilityRow, VersionRow

_OUTCOMES = {
    EligibilityReason.PROVIDER_UNREACHABLE: EligibilityState.UNKNOWN,
    EligibilityReason.QUALITY_REGRESSION: EligibilityState.RESTRICTED,
    EligibilityReason.REQUIREMENTS_MET: EligibilityState.ELIGIBLE,
}


def require_sound_definition(definition: Definition) -> None:
    for name, schema in (("input_schema", definition.input_schema), ("output_schema", definition.output_schema)):
        if flaw := schemas.flaw(schema):
            raise BAD_DEFINITION(f"{name}: {flaw}")
    if {case.expect is Finding.ANSWERED for case in definition.suite} != {True, False}:
        raise BAD_DEFINITION("suite: it needs a case that expects an answer, and one that does not")
    for case in definition.suite:
        if misfit := schemas.misfit(definition.input_schema, case.input):
            raise BAD_DEFINITION(f"suite: the input of {case.name!r} misses the input schema {misfit}")


def require_draft(version: VersionRow) -> None:
    if version.state is not VersionState.DRAFT:
        raise IMMUTABLE(f"the version is {version.state}; draft a new one")


def state_after(version: VersionRow, event: str) -> VersionState:
    for step in lifecycles.VERSION.transitions:
        if (step.source, step.event) == (version.state, event):
            return VersionState(step.target)
    raise WRONG_STATE(f"cannot {event}: the version is {version.state}")


def require_replaceable(binding: BindingRow, version: VersionRow) -> None:
    if binding.superseded or binding.version_id != version.id:
        raise WRONG_STATE("only a binding of the same version that is still in force can be superseded")


def eligibility_reason(
    binding: BindingRow,
    command: DecideEligibility,
    running_version: str | None,
    evidence: ReleaseEvidence | None,
    regressed_at: datetime | None,
) -> EligibilityReason:
    """`evidence` is about this binding. `regressed_at` is the time of the latest that failed, this one included."""
    definition = binding.version.definition
    if running_version is None:
        return EligibilityReason.PROVIDER_UNREACHABLE
    if running_version != binding.provider_version:
        return EligibilityReason.PROVIDER_CHANGED
    if binding.superseded:
        return EligibilityReason.BINDING_SUPERSEDED
    if binding.state is not BindingState.CONFORMANT:
        return EligibilityReason.NOT_CONFORMANT
    if command.task_class not in definition.task_classes:
        return EligibilityReason.TASK_CLASS_UNSUPPORTED
    passing = evidence if evidence and shows_quality(evidence, command) else None
    if regressed_at and not (passing and passing.created_at > regressed_at):
        return EligibilityReason.QUALITY_REGRESSION
    if not passing and (definition.needs_evaluation or command.release_evidence_id):
        return EligibilityReason.EVIDENCE_MISSING
    return EligibilityReason.REQUIREMENTS_MET


def outcome_of(reason: EligibilityReason) -> EligibilityState:
    return _OUTCOMES.get(reason, EligibilityState.INELIGIBLE)


def is_about(evidence: ReleaseEvidence, binding: BindingRow) -> bool:
    subject = evidence.subject
    measured = (subject.capability_version, subject.provider, subject.provider_version)
    return measured == (binding.version_id, binding.provider, binding.provider_version)


def is_of_configuration(evidence: ReleaseEvidence, binding: BindingRow) -> bool:
    return CONFIG_HASH.matches(evidence.subject.config_hash or "", configuration_of(binding))


def configuration_of(binding: BindingRow) -> dict[str, object]:
    return {name: getattr(binding, name) for name in CONFIG_HASH.fields}


def configured_alike(one: BindingRow, other: BindingRow) -> bool:
    return CONFIG_HASH.of(configuration_of(one)) == CONFIG_HASH.of(configuration_of(other))


def is_unproven(command: DecideEligibility) -> bool:
    return command.quality_floor > 0 and command.release_evidence_id is None


def require_in_service(binding: BindingRow) -> None:
    if binding.retired_at:
        raise WRONG_STATE("the binding is retired")


def require_standing(eligible: bool) -> None:
    if not eligible:
        raise CAPABILITY_DRIFT("the binding that made this output is no longer eligible")


def shows_quality(evidence: ReleaseEvidence, command: DecideEligibility) -> bool:
    return (
        evidence.verdict is Verdict.PASS
        and command.task_class in evidence.task_classes
        and all(score >= command.quality_floor / 100 for score in evidence.scores.values())
    )


def require_compatible(planned: VersionRow, active: VersionRow | None) -> None:
    if active is None or (active.id != planned.id and not stands_in_for(active, planned)):
        raise CAPABILITY_DRIFT(f"version {planned.number} is {planned.state}, and no active version stands in for it")


def stands_in_for(successor: VersionRow, earlier: VersionRow) -> bool:
    new, old = successor.definition, earlier.definition
    return (
        successor.capability == earlier.capability
        and successor.number > earlier.number
        and new.compatibility is Compatibility.SAME_MEANING
        and new.meaning == old.meaning
        and schemas.same(new.input_schema, old.input_schema)
        and schemas.same(new.output_schema, old.output_schema)
    )


def require_meaning(version: VersionRow, requirement: CapabilityRequirement) -> None:
    if requirement.meaning not in (None, version.definition.meaning):
        raise CAPABILITY_DRIFT(f"the active version has meaning {version.definition.meaning}")


def offers(definition: Definition, requirement: CapabilityRequirement) -> bool:
    rank = list(Grade).index
    return (
        definition.max_input_bytes >= requirement.input_bytes
        and definition.guards.min_citations >= requirement.min_citations
        and rank(definition.cost_class) <= rank(requirement.cost_class)
        and rank(definition.latency_class) <= rank(requirement.latency_class)
        and set(definition.side_effects) <= set(requirement.allowed_side_effects)
    )


def serves(decision: EligibilityRow, requirement: CapabilityRequirement, now: datetime) -> bool:
    """For a decision whose state is eligible."""
    return (
        (decision.environment, decision.task_class) == (requirement.environment, requirement.task_class)
        and decision.quality_floor >= requirement.quality_floor
        and now < decision.expires_at
    )
