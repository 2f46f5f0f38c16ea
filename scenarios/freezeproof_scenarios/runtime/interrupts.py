"""Runs that wait for a person, or across an upgrade."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Judgement
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.problems import KEY_CONFLICT, WRONG_STATE
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.operations import DECISION_REQUIRED
from freezeproof_contracts.runtime.records import AgentRun, FailureClass, RunState, StepState
from freezeproof_contracts.runtime.steps import Acceptance
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.operations import NOT_AUTHORIZED
from freezeproof_contracts.security.records import Action, Outcome, Rule
from freezeproof_scenarios.domain.given import decision, facts, matter
from freezeproof_scenarios.effects.given import INQUIRY, SEND, tool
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

    s.expect("a repeat gives the first answer", s.call(old), equals=answered)
    s.refused("under a new key it is refused", old.but(idempotency_key=s.key()), WRONG_STATE)
    s.refused("its key cannot answer the later one", old.but(interrupt_id=later.id), KEY_CONFLICT)

    s.expect("the later interrupt is still open", given.open_interrupt(s, given.worked(s, run)), equals=later)
    s.expect("nothing after it has run", given.acts(s), equals=[])
    s.expect("the answer names who gave it", answered.resume and answered.resume.principal, equals=s.principal)
    s.call(given.resuming(s, run, payload={"answer": "no"}))
    outputs = given.outcome(s, run).outputs
    answers = [outputs[name]["payload"] for name in ("first", "second")]
    s.expect("each interrupt has its own answer", answers, equals=[{"answer": "yes"}, {"answer": "no"}])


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
        s.refused(f"{what} decision is no answer", overruled.but(human_decision_id=decision_id), DECISION_REQUIRED)

    s.call(overruled.but(human_decision_id=rejection.id))
    given.outcome(s, run, RunState.ABSTAINED)


@check("runtime.interrupt-repeats-nothing")
def an_act_before_an_interrupt_happens_once(s: Stage) -> None:
    run = given.worked(s, given.started(s, tool_step("act", tool(s), acceptance=Acceptance.CONFIRMATION)))
    waiting = (run.state, given.step(s, run, "act").state, given.acts(s))
    s.expect("the step acts, then waits", waiting, equals=(RunState.WAITING_FOR_INPUT, StepState.WAITING, ["act"]))
    shown, dispatched = given.open_interrupt(s, run).subject, len(s.calls(effects.dispatch))

    s.call(given.resuming(s, run))
    given.settled(s, run)

    s.expect("the act happens once", given.acts(s), equals=["act"])
    outcome = given.outcome(s, run)
    s.expect("effects is not asked to send it again", len(s.calls(effects.dispatch)), equals=dispatched)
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
        s.refused("a principal who has lost access cannot resume", resume, NOT_AUTHORIZED)
        s.refused("nor start a run", given.starting(s, run.matter_id, plan), NOT_AUTHORIZED)
        s.refused("nor replan", given.replanning(s, run, *plan), NOT_AUTHORIZED)
        s.expect("the run still waits", given.worked(s, run), equals=run)
        policy(s, Rule(effect=Outcome.DENY, action=Action.RUN, principal=s.principal))
    else:
        deny(s, revoked) if revoked else new_epoch(s)
    s.as_("colleague").call(resume)
    outcome = given.outcome(s, run, RunState.FAILED if revoked else RunState.COMPLETED)

    asked = given.step(s, run, "after").refs.security_epoch
    s.expect("the next step asks again", asked, equals=s.call(security.epoch()).epoch)
    s.expect("it does only what is allowed now", given.acts(s), equals=["before"] if revoked else ["before", "after"])
    s.expect("nothing is admitted", facts(s, run.matter_id), equals=before)
    s.expect("the run says why", given.reread(s, run).stop_reason, equals=revoked and FailureClass.FORBIDDEN)
    s.expect("the earlier effect stands", outcome.effects[0].executed)


def _records(s: Stage, run: AgentRun) -> dict[str, Any]:
    lists = (runtime.plans, runtime.steps, runtime.interrupts, runtime.checkpoints)
    return {"run": given.reread(s, run), **{each.name: s.items(each(run_id=run.id)) for each in lists}}


@check("runtime.upgrade")
def runs_outlive_their_build(s: Stage) -> None:
    matter_id, registry = matter(s), tool(s)
    plan = [claim_step("claim"), interrupt_step("wait", depends_on=["claim"]), claim_step("more", depends_on=["wait"])]
    start = given.starting(s, matter_id, plan)
    paused = given.worked(s, s.call(start))
    in_flight = given.started(s, tool_step("file", registry), tool_step("after", registry, depends_on=["file"]))
    with s.cut(SEND.after, times=1), s.answer(INQUIRY, 503):
        s.require("an effect is unknown", given.worked(s, in_flight).state is RunState.WAITING_FOR_RECONCILIATION)
    runs = [paused, in_flight, given.started(s, tool_step("fresh", registry))]
    before = [_records(s, run) for run in runs]
    others = (facts(s, matter_id), s.items(effects.actions()))

    s.upgrade()

    readable = s.call(runtime.compatibility()).checkpoint_versions
    s.expect("other owners' facts are untouched", (facts(s, matter_id), s.items(effects.actions())), equals=others)
    for run, earlier in zip(runs, before, strict=True):
        s.expect("a run, its plans and its steps read as before", _records(s, run), equals=earlier)
    s.expect("an old key still replays", s.call(start).id, equals=paused.id)
    s.call(given.resuming(s, paused))
    to_do = [{"claim", "more"}, {"file", "after"}, {"fresh"}]
    for run, earlier, owed in zip(runs, before, to_do, strict=True):
        if all(each.schema_version in readable for each in earlier["checkpoints"] or [run]):
            given.outcome(s, run)
            done = {*given.acts(s), *(each.logical_id for each in facts(s, run.matter_id)["versions"])}
            s.expect("every step of a resumed run is really done", owed - done, equals=set())
        else:
            reason = given.settled(s, run).stop_reason
            s.expect("a run declared incompatible stops, and says so", reason, equals=FailureClass.INCOMPATIBLE_BUILD)
        kept = {each.id for each in given.steps(s, run)} >= {each.id for each in earlier["steps"]}
        s.expect("its steps keep their ids", kept)
    s.expect("no effect is repeated", sorted(given.acts(s)), equals=sorted(set(given.acts(s))))
    admitted = [each.logical_id for each in s.items(domain.versions(matter_id=matter_id))]
    s.expect("nor any admission", admitted, one_of=[["claim"], ["claim", "more"]])
