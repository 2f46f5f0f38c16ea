"""Every attempt is evaluated by rule, and then accepted or not."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.assessments import ActionVerdict
from freezeproof_contracts.runtime.policies import Criteria
from freezeproof_contracts.runtime.records import (
    RunState,
    StepState,
)
from freezeproof_contracts.runtime.steps import (
    Acceptance,
)
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.domain import given as facts
from freezeproof_scenarios.effects.given import INQUIRY, SEND, tool
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.runtime.given import (
    claim_step,
    delegated_step,
    interrupt_step,
    tool_step,
)
from freezeproof_scenarios.security import given as policies


@check("runtime.steps-are-assessed")
def each_attempt_is_evaluated_and_accepted_or_not(s: Stage) -> None:
    matter_id, registry = facts.matter(s), tool(s)
    criteria = Criteria(required_fields=["text", "court"], min_citations=1)
    plan = [
        delegated_step("write", criteria=criteria, max_attempts=2),
        tool_step("file", registry, depends_on=["write"], acceptance=Acceptance.CONFIRMATION),
        claim_step("claim", depends_on=["file"]),
        interrupt_step("tell", depends_on=["claim"]),
    ]
    cited = facts.citation(facts.document(s, matter_id)).model_dump(mode="json", exclude_none=True)
    run = given.worked(s, given.started(s, *plan, matter_id=matter_id))
    poor = given.answered(s, run, "write")
    seen = {"state": poor.state, "output": poor.output, "kept": given.branch(s, poor).result is not None}
    held_back = {"state": StepState.RETRYABLE, "output": None, "kept": True}
    s.clause("criteria").expect("a result that lacks what the step asks for is tried again", seen, equals=held_back)
    s.require("the step has a second attempt", poor.state is StepState.RETRYABLE)
    s.settle("runtime", until=lambda: given.states(s, run, "write").get(2) is StepState.RUNNING)
    given.answered(s, run, "write", court="Leeds", citations=[cited])
    waiting = given.step(s, run, "file")
    s.clause("acceptance-recorded").expect(
        "a step that awaits confirmation has no acceptance", waiting.acceptance, equals=None
    )
    for _ in ("file", "tell"):
        s.call(given.resuming(s, run))
        run = given.settled(s, run)

    moved = given.worked(s, given.started(s, delegated_step("late"), matter_id=matter_id))
    policies.new_epoch(s)
    silent = given.started(s, delegated_step("silent", timeout=s.lifetime, max_attempts=1), matter_id=matter_id)
    late = given.answered(s, moved, "late")
    given.settled(s, silent)
    attempts = [*given.steps(s, run), late, given.step(s, silent, "silent")]
    others = {"late": ActionVerdict.STALE, "silent": ActionVerdict.FAILED}
    for each in attempts:
        name, evaluation, result = f"{each.step} {each.attempt}", each.evaluation, given.branch(s, each).result
        wanted: dict[str, Any] = {"verdict": others.get(each.step, ActionVerdict.SUCCEEDED), "unmet": set()}
        if each.id == poor.id:
            wanted = {"verdict": ActionVerdict.UNMET, "unmet": {"court", "citations"}}
        found = evaluation and {"verdict": evaluation.verdict, "unmet": set(evaluation.unmet)}
        s.clause("evaluated").expect(f"the action of {name} is evaluated", found, equals=wanted)
        s.clause("evaluated").expect(
            f"on the result of {name}", evaluation and evaluation.output_hash, equals=result and result.output_hash
        )
        expect_fields(
            s.clause("acceptance-recorded"),
            f"{name} has its acceptance",
            each.acceptance,
            accepted=wanted["verdict"] is ActionVerdict.SUCCEEDED,
            evaluation_id=evaluation and evaluation.id,
            policy=Acceptance.CONFIRMATION if each.step == "file" else Acceptance.AUTOMATIC,
        )
        in_order = each.started_at and each.ended_at and each.created_at <= each.started_at <= each.ended_at
        s.clause("timed").expect(f"{name} says when it began and ended", bool(in_order))
    s.clause("timed").expect("and the run when it ended", run.ended_at, differs_from=None)

    acting = tool_step("serve", registry, criteria=Criteria(required_fields=["stamp"]), max_attempts=2)
    unmet = given.settled(s, given.started(s, acting, matter_id=matter_id))
    s.clause("effect-not-repeated").expect(
        "an effect whose result falls short needs a replan, and is not repeated",
        {"run": unmet.state, "acts": given.acts(s).count("serve")},
        equals={"run": RunState.PLANNING, "acts": 1},
    )


@check("runtime.steps-are-assessed")
def a_withdrawn_attempt_is_assessed_too(s: Stage) -> None:
    matter_id, registry = facts.matter(s), tool(s)
    stopped, replaced = (given.worked(s, given.started(s, delegated_step("write"), matter_id=matter_id)) for _ in "ab")
    s.call(runtime.cancel_run(run_id=stopped.id))
    given.replanned(s, replaced, interrupt_step("ask"))
    acting = given.started(s, tool_step("file", registry), matter_id=matter_id)
    with s.cut(SEND.after, times=1), s.answer(INQUIRY, 503):
        s.settle(*given.WORKERS, until=lambda: given.acts(s))
        s.require("an effect is in flight", given.acts(s) and given.step(s, acting, "file").ended_at is None)
        s.call(runtime.cancel_run(run_id=acting.id))

    for what, run in {"a cancel": stopped, "a replan": replaced, "a cancel after its effect": acting}.items():
        attempt = given.steps(s, given.settled(s, run))[0]
        # An effect that turns out to have happened may still give its step a result.
        verdicts = [ActionVerdict.WITHDRAWN, *([ActionVerdict.SUCCEEDED] if run is acting else [])]
        evaluation = attempt.evaluation
        s.clause("evaluated").expect(
            f"an attempt ended by {what} is evaluated", evaluation and evaluation.verdict, one_of=verdicts
        )
        expect_fields(
            s.clause("acceptance-recorded"),
            f"an attempt ended by {what} has its acceptance",
            attempt.acceptance,
            accepted=run is acting and attempt.state is StepState.ACCEPTED,
            evaluation_id=evaluation and evaluation.id,
        )
