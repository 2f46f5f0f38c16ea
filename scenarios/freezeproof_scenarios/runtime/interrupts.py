"""Runs that wait for a person."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.domain.records import Judgement
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.problems import KEY_CONFLICT, WRONG_STATE
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.operations import DECISION_REQUIRED
from freezeproof_contracts.runtime.records import FailureClass, RunState, StepState
from freezeproof_contracts.runtime.steps import Acceptance, InterruptTask, StepDefinition
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.operations import NOT_AUTHORIZED
from freezeproof_contracts.security.records import Action, Outcome, Rule
from freezeproof_scenarios._moved import moved
from freezeproof_scenarios.domain.given import decision, facts
from freezeproof_scenarios.effects.given import tool
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.runtime.given import claim_step, interrupt_step, tool_step
from freezeproof_scenarios.security.given import deny, new_epoch, policy


@check("runtime.old-resume")
def a_resume_answers_one_interrupt(s: Stage) -> None:
    plan = (interrupt_step("first"), interrupt_step("second", depends_on=["first"]))
    run = given.worked(s, given.started(s, *plan, tool_step("act", tool(s), depends_on=["second"])))
    old = given.resuming(s, run, payload={"answer": "yes"}, expected_state=RunState.WAITING_FOR_INPUT)
    s.refused("a resume that expects another state is refused", old.but(expected_state=RunState.RUNNING), WRONG_STATE)
    answered = s.call(old)
    later = given.open_interrupt(s, given.worked(s, run))
    s.require("the run has reached the later interrupt", later.step == "second")

    s.clause("later-unanswered").expect("a repeat gives the first answer", s.call(old), equals=answered)
    s.clause("later-unanswered").refused("under a new key it is refused", old.but(idempotency_key=s.key()), WRONG_STATE)
    s.clause("later-unanswered").refused(
        "its key cannot answer the later one", old.but(interrupt_id=later.id), KEY_CONFLICT
    )

    s.work("runtime")
    asked = s.items(runtime.interrupts(run_id=run.id))
    s.clause("later-unanswered").expect("the later interrupt is still open", asked[-1], equals=later)
    s.clause("later-unanswered").expect("nothing after it has run", given.acts(s), equals=[])
    s.expect("the answer names who gave it", answered.resume and answered.resume.principal, equals=s.principal)
    s.call(given.resuming(s, run, payload={"answer": "no"}))
    outputs = given.outcome(s, run).outputs
    answers = {name: outputs[name]["payload"] for name in ("first", "second")}
    own = {"first": {"answer": "yes"}, "second": {"answer": "no"}}
    s.clause("later-unanswered").expect("each interrupt has its own answer", answers, equals=own)


@check("runtime.old-resume")
def an_old_decision_answers_nothing(s: Stage) -> None:
    plan = (interrupt_step("first", decision=True), interrupt_step("second", decision=True, depends_on=["first"]))
    run = given.worked(s, given.started(s, *plan))
    old = given.resuming(s, run)
    s.call(old)
    later = given.open_interrupt(s, given.worked(s, run))
    overruled = given.resuming(s, run)
    rejection = decision(s, run.matter_id, later.proposal or "", Judgement.REJECT)

    offered = {"the earlier interrupt's": old.payload()["human_decision_id"], "a made-up": "made-up", "no": None}
    for what, decision_id in {**offered, "an overruled": overruled.payload()["human_decision_id"]}.items():
        s.clause("later-unanswered").refused(
            f"{what} decision is no answer", overruled.but(human_decision_id=decision_id), DECISION_REQUIRED
        )

    s.call(overruled.but(human_decision_id=rejection.id))
    given.outcome(s, run, RunState.ABSTAINED)


@check("runtime.interrupt-repeats-nothing")
def an_act_before_an_interrupt_happens_once(s: Stage) -> None:
    run = given.worked(s, given.started(s, tool_step("act", tool(s), acceptance=Acceptance.CONFIRMATION)))
    seen = {"run": run.state, "step": given.step(s, run, "act").state, "acts": given.acts(s)}
    waiting = {"run": RunState.WAITING_FOR_INPUT, "step": StepState.WAITING, "acts": ["act"]}
    s.expect("the step acts, then waits", seen, equals=waiting)
    shown, dispatched = given.open_interrupt(s, run).subject, len(s.calls(effects.dispatch))

    s.call(given.resuming(s, run))
    given.settled(s, run)

    s.clause("acts-once").expect("the act happens once", given.acts(s), equals=["act"])
    s.clause("acts-once").expect(
        "effects is not asked to send it again", len(s.calls(effects.dispatch)), equals=dispatched
    )
    outcome = given.outcome(s, run)
    s.expect("what is accepted is what was shown", outcome.outputs["act"], equals=shown)


@check(
    "runtime.epoch-changes-while-waiting",
    cases={"run": Action.RUN, "tool": Action.CALL_TOOL, "admit": Action.ADMIT, "unrelated": None},
)
def a_resumed_run_asks_again(s: Stage, revoked: Action | None) -> None:
    registry = tool(s)
    after = claim_step("after", depends_on=["wait"])
    if revoked is not Action.ADMIT:
        after = tool_step("after", registry, depends_on=["wait"])
    plan = (tool_step("before", registry), interrupt_step("wait", depends_on=["before"]), after)
    run = given.worked(s, given.started(s, *plan))
    resume, before = given.resuming(s, run), facts(s, run.matter_id)

    if revoked is Action.RUN:
        deny(s, Action.RUN)
        s.clause("asks-again").refused("a principal who has lost access cannot resume", resume, NOT_AUTHORIZED)
        s.refused("nor start a run", given.starting(s, run.matter_id, plan), NOT_AUTHORIZED)
        s.refused("nor replan", given.replanning(s, run, *plan), NOT_AUTHORIZED)
        s.clause("nothing-forbidden").expect("the run still waits", given.worked(s, run), equals=run)
        policy(s, Rule(effect=Outcome.DENY, action=Action.RUN, principal=s.principal))
    else:
        deny(s, revoked) if revoked else new_epoch(s)
    s.as_("colleague").call(resume)
    given.settled(s, run)

    # A step that was denied has no allow to name, but security has the decision.
    now, asked = s.call(security.epoch()).epoch, given.step(s, run, "after").refs.security_epoch
    s.clause("asks-again").expect(
        "the next step asks again", asked, one_of=[now, None] if revoked is Action.RUN else [now]
    )
    decided = [each for each in s.items(security.authorizations(action=Action.RUN)) if each.epoch == now]
    s.clause("asks-again").expect(
        "for the run's own principal", s.principal, one_of=[each.principal for each in decided]
    )
    s.clause("nothing-forbidden").expect(
        "it does only what is allowed now", given.acts(s), equals=["before"] if revoked else ["before", "after"]
    )
    s.clause("nothing-forbidden").expect("nothing is admitted", facts(s, run.matter_id), equals=before)
    outcome = given.outcome(s, run, RunState.FAILED if revoked else RunState.COMPLETED)
    s.expect("the run says why", given.reread(s, run).stop_reason, equals=revoked and FailureClass.FORBIDDEN)
    s.expect("the earlier effect stands", any(each.executed for each in outcome.effects))


@check("runtime.resume-is-bound")
def an_answer_in_another_layout_is_refused(s: Stage) -> None:
    run = given.worked(
        s, given.started(s, StepDefinition(name="ask", task=InterruptTask(prompt="?", payload_version=2)))
    )
    asked, resume, refused = given.open_interrupt(s, run), given.resuming(s, run), s.clause("refused")
    refused.expect("the interrupt says which layout it takes", asked.payload_version, equals=2)
    refused.refused("an answer in an older layout is refused", resume, runtime.WRONG_PAYLOAD_VERSION)
    refused.expect("the interrupt is as it was", s.items(runtime.interrupts(run_id=run.id)), equals=[asked])
    resume = resume.but(idempotency_key=s.key(), payload_version=2)
    mistaken = resume.but(expected_state=RunState.PLANNING)
    s.clause("expected-state").refused("an answer that expects another state is refused", mistaken, WRONG_STATE)
    if given.settled(s, run).outcome is None:
        s.call(resume)
        given.outcome(s, run)


__getattr__ = moved(__name__, runs_outlive_their_build="upgrades")
