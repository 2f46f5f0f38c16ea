"""A result that comes late is compared with the present, premise by premise."""

from collections.abc import Callable
from dataclasses import dataclass

from freezeproof.checks import At, Stage, call, check
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind, ObjectVersion
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.records import Price
from freezeproof_contracts.runtime.records import INPUT_HASH, AgentRun, Premise, RunState, StepState
from freezeproof_contracts.runtime.steps import StepDefinition
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action, AuthorizationState
from freezeproof_contracts.world import providers
from freezeproof_faults.world.models import Models
from freezeproof_scenarios.capability.given import drafting, drafting_model
from freezeproof_scenarios.domain import given as facts
from freezeproof_scenarios.effects.given import SEND, tool
from freezeproof_scenarios.knowledge.given import serving
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.security.given import new_epoch

ROW = "system.late-results-are-judged"
_TOOL = "registry"

Change = Callable[[Stage, AgentRun, ObjectVersion], object]


@dataclass(frozen=True)
class Work:
    """A plan whose last step is named `late`, and where to hold that step's result."""

    plan: Callable[[Stage, ObjectVersion], list[StepDefinition]]
    held_at: At


def _drafting(s: Stage, lease: ObjectVersion) -> list[StepDefinition]:
    serving(s, lease.matter_id)
    drafting(s, model=False)
    return [given.retrieve_step("retrieve"), given.capability_step("late", evidence="retrieve")]


def _asking(s: Stage, lease: ObjectVersion) -> list[StepDefinition]:
    drafting_model(s)
    return [given.model_step("late")]


def _upgrade_model(s: Stage, *_: object) -> None:
    (old,) = s.items(gateway.qualifications())
    s.call(
        gateway.register_model(
            idempotency_key=s.key(),
            provider=old.provider,
            model=old.model,
            model_version="2",
            roles=old.roles,
            price=Price(input="2", output="8"),
            credential=old.credential,
        )
    )


def _admit_something_else(s: Stage, run: AgentRun, lease: ObjectVersion) -> None:
    facts.admitted(s, run.matter_id, facts.draft(Kind.CLAIM, "unrelated"))


_ACT = Work(lambda s, _: [given.tool_step("late", tool(s, _TOOL))], SEND.after)
_DRAFT = Work(_drafting, call(providers.turn).where(lambda each: each.fields.get("invocation_id") is not None).after)
_ASK = Work(_asking, call(Models).where(lambda each: each.operation == "chat").after)
_ADMIT = Work(lambda s, _: [given.claim_step("late")], call(domain.admit).before)

_CASES: dict[str, tuple[Work, Change, Premise | None]] = {
    "plan": (_ACT, lambda s, run, _: given.replanned(s, run, given.interrupt_step("new")), Premise.PLAN),
    "document": (_ACT, lambda s, run, _: facts.document(s, run.matter_id, "Revised."), Premise.DOCUMENT),
    "generation": (_DRAFT, lambda s, run, _: serving(s, run.matter_id), Premise.GENERATION),
    "capability version": (_DRAFT, lambda s, *_: drafting(s, model=False, meaning=2), Premise.CAPABILITY_VERSION),
    "tool version": (_ACT, lambda s, *_: tool(s, _TOOL, version="2"), Premise.TOOL_VERSION),
    "model version": (_ASK, _upgrade_model, Premise.MODEL_VERSION),
    "epoch": (_ACT, lambda s, *_: new_epoch(s), Premise.EPOCH),
    "expected domain version": (_ADMIT, _admit_something_else, Premise.DOMAIN_VERSION),
    "nothing, for a tool": (_ACT, _admit_something_else, None),
    "nothing, for a capability": (_DRAFT, _admit_something_else, None),
    "nothing, for a model": (_ASK, _admit_something_else, None),
    "nothing, for an admission": (_ADMIT, lambda s, *_: facts.matter(s), None),
}


@check(ROW, cases=_CASES)
def one_premise_moves_while_a_call_is_out(s: Stage, case: tuple[Work, Change, Premise | None]) -> None:
    work, change, premise = case
    lease = facts.document(s, facts.matter(s))
    run = given.started(s, *work.plan(s, lease), matter_id=lease.matter_id, document_version_ids=[lease.id])

    with s.hold(work.held_at) as held:
        worker = s.start(lambda: s.work("runtime"))
        held.reached()
        change(s, run, lease)
        if work is _ACT:
            allows = s.items(security.authorizations(action=Action.CALL_TOOL))
            ended = {each.state is AuthorizationState.SUPERSEDED for each in allows}
            clause = "the allow of the call that is out ends with its epoch, and only then"
            _judging(s, premise).expect(clause, ended, equals={premise is Premise.EPOCH}, by="security")
    worker.result()
    run = given.settled(s, run)

    if work is _ADMIT:  # First, or a domain that lets the call in would be taken for a runtime that accepts it.
        answer = s.calls(domain.admit)[0].reply_fields
        _judging(s, premise).expect(
            "the late admission is refused if the matter has moved on, and only then",
            {"refusal": answer.get("code"), "admitted": "resulting_domain_version" in answer},
            equals={"refusal": domain.VERSION_CONFLICT.code if premise else None, "admitted": not premise},
            by="domain",
        )
    _expect_judged(s, run, premise)
    if work is _ACT:
        late = given.steps(s, run, "late")[0]
        (action,) = s.items(effects.actions(run_id=run.id))
        receipt = s.call(effects.action(action_id=action.id)).receipt
        s.clause("effect-recorded").expect(
            "the real effect has its receipt",
            {"acts": given.acts(s), "outcome": receipt and receipt.outcome},
            equals={"acts": ["late"], "outcome": "executed"},
            by="effects",
        )
        s.clause("effect-recorded").expect(
            "and the run records it, used or not",
            [{"executed": each.executed, "receipt_id": each.receipt_id} for each in late.effects],
            equals=[{"executed": True, "receipt_id": receipt and receipt.id}],
            by="runtime",
        )
    if work is _ADMIT:
        admitted = s.items(domain.receipts(matter_id=run.matter_id, run_id=run.id))
        words = "it is admitted only at the version expected"
        _judging(s, premise).expect(words, len(admitted), equals=0 if premise else 1, by="runtime")


@check(ROW, cases={"cause": Premise.CAUSE, "input": Premise.INPUT, "nothing": None})
def an_outside_worker_answers_another_question(s: Stage, premise: Premise | None) -> None:
    timeout = s.lifetime if premise is Premise.CAUSE else None
    run = given.worked(s, given.started(s, given.delegated_step("late", timeout=timeout)))
    report = given.reporting(s, given.step(s, run, "late"))
    if timeout:
        s.settle("runtime", until=lambda: [each.state for each in given.steps(s, run)][1:] == [StepState.RUNNING])
        s.require("a second attempt has begun", given.step(s, run, "late").attempt == 2)
    if premise is Premise.INPUT:
        report = report.but(input_hash=INPUT_HASH.of({"inputs": {"text": "Something else."}}))

    s.call(report)

    _expect_judged(s, given.worked(s, run), premise)


def _expect_judged(s: Stage, run: AgentRun, premise: Premise | None) -> None:
    attempts = given.steps(s, run, "late")
    differences = given.branch(s, attempts[0]).differences
    accepted = any(each.state is StepState.ACCEPTED for each in attempts)
    _judging(s, premise).expect(
        f"another {premise} alone stops acceptance" if premise else "with no difference it is accepted",
        {"accepted": accepted, "completed": run.state is RunState.COMPLETED, "differences": differences},
        equals={"accepted": not premise, "completed": not premise, "differences": [premise] if premise else []},
        by="runtime",
    )


def _judging(s: Stage, premise: Premise | None) -> Stage:
    return s.clause("difference-stops-acceptance" if premise else "accepted-if-same")
