"""A step that has the domain admit a version. Only the receipt for this very step run completes it."""

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import AdmissionReceipt
from freezeproof_contracts.ids import HumanDecisionId
from freezeproof_contracts.runtime.records import FailureClass
from freezeproof_contracts.runtime.steps import AdmitTask
from freezeproof_contracts.security.records import Action
from freezeproof_contracts.values import Name, Shape
from freezeproof_contracts.versions import V2
from freezeproof_reference.owners.runtime import gates, lineage, rules
from freezeproof_reference.owners.runtime.turns import Dropped, Ending, Output, Setback, Turn, step_key


class _Decision(Shape):
    proposal: Name
    human_decision_id: HumanDecisionId


class _Inputs(Shape):
    content: lineage.Content
    decision: _Decision | None = None


def perform(turn: Turn) -> Ending:
    task, given = turn.definition.task, _Inputs.model_validate(turn.inputs)
    assert isinstance(task, AdmitTask)
    if turn.ctx.speaks(V2):
        mutation = lineage.mutation_of(turn.plan, task, given.content, turn.sources or [])
    else:
        mutation = lineage.first_mutation_of(task, given.content)
    allow = gates.require_allow(turn.ctx, turn.run.matter_id, Action.ADMIT)
    command = domain.admit(
        idempotency_key=step_key(turn),
        matter_id=turn.run.matter_id,
        expected_domain_version=turn.expected_domain_version,
        proposal=given.decision.proposal if given.decision else step_key(turn),
        run_id=turn.run.id,
        plan_version_id=turn.plan.id,
        step_run_id=turn.step.id,
        mutation=mutation,
        human_decision_ids=[given.decision.human_decision_id] if given.decision else [],
        authorization_id=allow.id,
        security_epoch=allow.epoch,
        provenance=[each.step_run_id for each in turn.step.input_versions[:100]],
    )
    return completed_by(turn, turn.ctx.call(command))


def recover(turn: Turn) -> Ending:
    """The receipt comes first: an admission that has committed needs no allow today."""
    found = own_receipts(turn)
    return completed_by(turn, found[0]) if found else perform(turn)


def abandon(turn: Turn) -> Ending:
    found = own_receipts(turn)
    return completed_by(turn, found[0]) if found else Dropped()


def own_receipts(turn: Turn) -> list[AdmissionReceipt]:
    receipts = turn.ctx.items(domain.receipts(matter_id=turn.run.matter_id, step_run_id=turn.step.id))
    return [receipt for receipt in receipts if rules.receipt_matches(receipt, turn.run, turn.step)]


def completed_by(turn: Turn, receipt: AdmissionReceipt) -> Ending:
    if not rules.receipt_matches(receipt, turn.run, turn.step):
        return Setback(FailureClass.NO_RECEIPT, "the domain's receipt is for another cause")
    turn.note(admission_receipt_id=receipt.id, human_decision_id=next(iter(receipt.human_decision_ids), None))
    turn.drawn_on.update(receipt.version_ids)
    text = _Inputs.model_validate(turn.inputs).content.text
    return Output({"receipt_id": receipt.id, "version_id": receipt.version_ids[0], "text": text})
