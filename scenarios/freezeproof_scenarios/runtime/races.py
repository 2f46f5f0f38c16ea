"""Branches in flight while something else happens."""

from freezeproof.checks import At, Stage, call, check
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.records import BranchState, Premise, RunState, StepState
from freezeproof_contracts.runtime.steps import Selector
from freezeproof_faults.world.models import Models
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios._moved import moved
from freezeproof_scenarios.capability.given import drafting, drafting_model
from freezeproof_scenarios.domain.given import matter
from freezeproof_scenarios.effects.given import INQUIRY, SEND, tool
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.runtime.given import delegated_step, interrupt_step, model_step, tool_step

_JUDGED = [BranchState.REJECTED_STALE, BranchState.REEVALUATE]


@check("runtime.late-branch")
def a_superseded_plan_has_no_say(s: Stage) -> None:
    matter_id = matter(s)
    drafting_model(s)
    s.world(Models).script(text="Old.", times=1)
    s.world(Models).script(text="New.")
    filing = tool_step("file", tool(s), inputs={"text": Selector(step="write", field="text")})
    run = given.started(s, model_step("write"), filing, matter_id=matter_id)

    with s.hold(call(Models).where(lambda each: each.operation == "chat").after) as held:
        worker = s.start(lambda: s.work("runtime"))
        held.reached()
        new = given.replanned(s, run, model_step("write"), filing)
    worker.result()
    given.settled(s, run)

    late, *_, fresh = given.steps(s, run, "write")
    branch = given.branch(s, late)
    s.clause("judged").expect("the late result is not accepted", late.state, differs_from=StepState.ACCEPTED)
    # A backend may call the model's request off, and then no result comes back to be judged.
    s.clause("judged").expect("it is judged", branch.state, one_of=_JUDGED if branch.result else [BranchState.CLOSED])
    if branch.result:
        s.clause("judged").expect("for its plan", Premise.PLAN, one_of=branch.differences)
        s.clause("judged").expect("it is kept as history", branch.result.output.get("text"), equals="Old.")
    own = {"plan": fresh.plan_version_id, "text": (fresh.output or {}).get("text")}
    s.clause("not-carried-over").expect("the new plan does its own work", own, equals={"plan": new.id, "text": "New."})
    sent = [each.call.parameters for each in s.world(Tools).applied()]
    s.clause("not-carried-over").expect("and nothing is built on the old", sent, equals=[{"text": "New."}])
    s.clause("not-carried-over").expect(
        "the outcome has the new", given.outcome(s, run).outputs["write"]["text"], equals="New."
    )


@check("runtime.late-branch")
def an_outside_worker_reports_to_a_superseded_plan(s: Stage) -> None:
    run = given.worked(s, given.started(s, delegated_step("write")))
    report = given.reporting(s, given.step(s, run, "write"), "Old.")
    given.replanned(s, run, delegated_step("write"))
    s.work("runtime")

    s.call(report)
    s.work("runtime")

    late, fresh = given.steps(s, run, "write")
    s.clause("judged").expect(
        "it is rejected, or left to be evaluated again", given.branch(s, late).state, one_of=_JUDGED
    )
    s.clause("not-carried-over").expect(
        "the new plan's step still waits for its own", fresh.state, equals=StepState.RUNNING
    )


@check("runtime.replan-barrier", cases={"one is being sent": SEND.before, "one is about to begin": given.ASKING_TO_RUN})
def the_old_plan_starts_nothing_more(s: Stage, stall: At) -> None:
    registry = tool(s)
    queued = [tool_step(name, registry, conflict_keys=["docket"]) for name in ("first", "queued")]
    run = given.started(s, *queued, tool_step("next", registry, depends_on=["first"]))

    with s.hold(stall) as held:
        worker = s.start(lambda: s.work("runtime"))
        held.reached()
        in_flight = {each.fields["target"] for each in s.calls(SEND)}
        before = given.steps(s, run)
        draft = s.call(given.replanning(s, run, tool_step("new", registry)))
        s.work("runtime", worker="worker-2")
    worker.result()
    s.settle(*given.WORKERS)

    # A step that had begun is in flight, even if its call had not left yet.
    begun, acted = {each.step for each in before if each.state is StepState.RUNNING}, given.acts(s)
    s.clause("nothing-more").expect("only what was in flight has acted", set(acted) - in_flight - begun, equals=set())
    s.expect("the run is planning", given.reread(s, run).state, equals=RunState.PLANNING)
    s.call(runtime.activate_plan(plan_version_id=draft.id))
    given.settled(s, run)
    s.clause("nothing-more").expect(
        "then the new plan runs, and the old does not", given.acts(s), equals=[*acted, "new"]
    )
    old = [each for each in given.steps(s, run) if each.plan_version_id != draft.id]
    sent_out = {each.step for each in old if each.dispatch} - {each.step for each in before if each.dispatch}
    s.clause("nothing-more").expect("no other step of the old plan was sent out", sent_out, equals=set())
    outcome = given.outcome(s, run)
    s.expect("every effect is reported", sum(each.executed for each in outcome.effects), equals=len(acted) + 1)


@check("runtime.replan-barrier", limits={"max_attempts": 1})
def a_branch_that_fails_behind_the_barrier_is_not_retried(s: Stage) -> None:
    matter_id = matter(s)
    drafting_model(s)
    s.world(Models).script(status=500)
    run = given.started(s, model_step("write", max_attempts=3), matter_id=matter_id)

    with s.hold(call(Models, "chat").after) as held:
        worker = s.start(lambda: s.work("runtime"))
        held.reached()
        s.call(given.replanning(s, run, interrupt_step("new")))
    worker.result()
    s.settle(*given.WORKERS)

    sent_out = [each.attempt for each in given.steps(s, run, "write") if each.dispatch]
    s.clause("nothing-more").expect("the old plan sends out no retry", sent_out, equals=[1])


@check("runtime.cancel-in-flight", cases={"the answer comes": False, "the answer is lost": True})
def a_cancelled_run_reports_its_effect(s: Stage, lost: bool) -> None:
    registry = tool(s)
    run = given.started(s, tool_step("file", registry), tool_step("serve", registry, depends_on=["file"]))

    with s.answer(SEND.after, 502, times=int(lost)), s.answer(INQUIRY, 503), s.hold(SEND.before) as held:
        worker = s.start(lambda: s.work("runtime"))
        held.reached()
        cancelled = s.call(runtime.cancel_run(run_id=run.id))
        s.clause("reconciled").expect("it claims no outcome with an effect in flight", cancelled.outcome, equals=None)
        s.work("runtime", worker="worker-2")
        held.release()
        worker.result()
        if lost:
            state = given.worked(s, run).state
            s.clause("reconciled").expect(
                "it waits while the effect is unknown", state, equals=RunState.WAITING_FOR_RECONCILIATION
            )

    run = given.settled(s, run)
    s.clause("nothing-new").expect(
        "nothing new starts", [each.fields["target"] for each in s.calls(SEND)], equals=["file"]
    )
    s.clause("nothing-new").expect("no later step is sent out", given.step(s, run, "serve").dispatch, equals=None)
    action = s.items(effects.actions(run_id=run.id))[0]
    receipt = s.call(effects.action(action_id=action.id)).receipt
    s.clause("reconciled").expect("the effect is settled when the run ends", receipt, differs_from=None)
    s.clause("reconciled").expect("which it does as cancelled", run.state, equals=RunState.CANCELLED)
    known = {"action_id": action.id, "executed": True, "receipt_id": receipt and receipt.id}
    reported = [each.model_dump(include=set(known)) for each in run.outcome.effects] if run.outcome else None
    s.clause("reported").expect("the effect is reported, with its receipt", reported, equals=[known])
    s.expect("the effect happened", given.acts(s), equals=["file"], by="effects")


@check("runtime.cancel-in-flight")
def a_cancel_reaches_inside_a_capability(s: Stage) -> None:
    matter_id, used = matter(s), ["registry", "courier"]
    drafting(s, model=False, tools=used)
    run = given.started(s, given.capability_step("draft", tools=used), matter_id=matter_id)

    with s.hold(SEND.after) as held:
        worker = s.start(lambda: s.work("runtime"))
        held.reached()
        s.call(runtime.cancel_run(run_id=run.id))
        s.work("runtime", worker="worker-2")
    worker.result()

    outcome = given.outcome(s, run, RunState.CANCELLED)
    applied = s.world(Tools).applied()
    s.clause("nothing-new").expect(
        "the capability starts nothing new", [each.call.tool for each in applied], equals=used[:1]
    )
    reported = [each.action_id for each in outcome.effects if each.executed]
    s.clause("reported").expect("its effect is reported", reported, equals=[each.call.action_id for each in applied])


__getattr__ = moved(
    __name__, a_stalled_controller_is_fenced_off="takeovers", steps_that_share_a_key_take_turns="conflicts"
)
