"""The operations on eligibility."""

from dataclasses import dataclass
from datetime import datetime

from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.operations import DecideEligibility
from freezeproof_contracts.capability.records import EligibilityDecision, EligibilityReason, EligibilityState
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.records import ReleaseEvidence, Verdict
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.records import QualificationState
from freezeproof_contracts.problems import NOT_FOUND
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import SecurityEpoch
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Context, Handlers, Unit
from freezeproof_reference.owners.capability import provider, rules, selection
from freezeproof_reference.owners.capability.registry import ELIGIBILITIES, command_hash
from freezeproof_reference.owners.capability.store import REGISTRY, BindingRow, EligibilityRow, VersionRow

handles = Handlers()


@dataclass(frozen=True)
class Heard:
    """What the provider and the other owners said."""

    evidence: ReleaseEvidence | None
    model_qualified: bool
    running_version: str | None
    epoch: SecurityEpoch


@handles(capability.decide_eligibility)
def decide_eligibility(ctx: Context, command: DecideEligibility) -> EligibilityDecision:
    with ctx.read() as db:
        binding = db.get(BindingRow, command.binding_id)
        row = ELIGIBILITIES.replayed(db, command)
    if row is None:
        heard = Heard(
            evidence_about(ctx, binding, command),
            is_model_qualified(ctx, command),
            provider.running_version(ctx, binding),
            ctx.call(security.epoch()),
        )
        with ctx.write(REGISTRY) as db:
            row = ELIGIBILITIES.replayed(db, command) or add_decision(ctx, db, command, heard)
    return EligibilityDecision.model_validate(row)


def evidence_about(ctx: Context, binding: BindingRow, command: DecideEligibility) -> ReleaseEvidence | None:
    if command.release_evidence_id is None:
        return None
    evidence = ctx.call(evaluation.release_evidence(release_evidence_id=command.release_evidence_id))
    configured = not ctx.speaks(V2) or rules.is_of_configuration(evidence, binding)
    return evidence if configured and rules.is_about(evidence, binding) else None


def is_model_qualified(ctx: Context, command: DecideEligibility) -> bool:
    if command.qualification_id is None:
        return True
    for model in ctx.items(gateway.qualifications()):
        if model.id == command.qualification_id:
            return model.state is QualificationState.QUALIFIED
    raise NOT_FOUND("model-gateway has no such qualification")


def add_decision(ctx: Context, db: Unit, command: DecideEligibility, heard: Heard) -> EligibilityRow:
    binding, evidence = db.get(BindingRow, command.binding_id), heard.evidence
    rules.require_in_service(binding)
    kin = kin_of(db, binding) if ctx.speaks(V2) else [binding]
    regression_at = evidence.created_at if evidence and evidence.verdict is Verdict.FAIL else None
    regressed_at = max(filter(None, [regression_at, *regressions_of(db, kin)]), default=None)
    reason = rules.eligibility_reason(binding, command, heard.running_version, evidence, regressed_at)
    unproven = not heard.model_qualified or (ctx.speaks(V2) and rules.is_unproven(command))
    if unproven and reason is EligibilityReason.REQUIREMENTS_MET:
        reason = EligibilityReason.EVIDENCE_MISSING
    outcome = rules.outcome_of(reason)
    supersede_decisions(db, command, outcome, [each for each in kin if rules.configured_alike(each, binding)])
    return db.add(
        EligibilityRow(
            **command.model_dump(exclude={"lifetime_seconds"}),
            command_hash=command_hash(ctx, command),
            version_id=binding.version_id,
            conformance_result_id=binding.conformance_result_id,
            regression_at=regression_at,
            decided_by=ctx.principal,
            security_epoch=heard.epoch.epoch,
            policy_version_id=heard.epoch.policy_version_id if ctx.speaks(V2) else None,
            outcome=outcome,
            reason=reason,
            expires_at=ctx.after(command.lifetime_seconds),
            state=outcome,
        )
    )


def kin_of(db: Unit, binding: BindingRow) -> list[BindingRow]:
    """Every binding of the same version of the provider to the same capability version, itself included."""
    same = {"provider": binding.provider, "provider_version": binding.provider_version}
    return list(db.all(BindingRow, version_id=binding.version_id, **same))


def regressions_of(db: Unit, bindings: list[BindingRow]) -> list[datetime | None]:
    return [each.regression_at for binding in bindings for each in db.all(EligibilityRow, binding_id=binding.id)]


def supersede_decisions(
    db: Unit, command: DecideEligibility, outcome: EligibilityState, twins: list[BindingRow]
) -> None:
    if outcome is EligibilityState.RESTRICTED:
        for twin in twins:
            selection.withdraw(db, twin.id, EligibilityState.SUPERSEDED)
    else:
        same_use = {"environment": command.environment, "task_class": command.task_class}
        selection.withdraw(db, command.binding_id, EligibilityState.SUPERSEDED, **same_use)


@handles(capability.resolve)
def resolve(ctx: Context, query: capability.Resolve) -> EligibilityDecision:
    with ctx.read() as db:
        return EligibilityDecision.model_validate(selection.choose(db, query.requirement, None))


handles.page(capability.eligibilities, EligibilityRow, within=VersionRow)
handles.read(capability.eligibility, EligibilityRow)
