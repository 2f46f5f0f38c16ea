"""Branches in flight while something else happens."""

from freezeproof.checks import At, Stage, call, check
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.records import BranchState, Premise, RunState, StepState
from freezeproof_contracts.runtime.steps import Selector
from freezeproof_contracts.security import operations as security
from freezeproof_faults.world.models import Models
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios.capability.given import drafting, drafting_model
from freezeproof_scenarios.domain.given import matter
from freezeproof_scenarios.effects.given import INQUIRY, SEND, tool
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.runtime.given import delegated_step, interrupt_step, model_step, tool_step

_ASKING_TO_RUN = call(security.authorize).where(lambda each: each.fields.get("action") == "run").after


def _sending(*names: str) -> At:
    return SEND.where(lambda each: each.fields.get("target") in names)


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
    outcome = given.outcome(s, run)

    late, fresh = given.steps(s, run, "write")
    branch = given.branch(s, late)
    s.expect("the late result is not accepted", (late.state is StepState.ACCEPTED, late.output), equals=(False, None))
    s.expect("it is judged", branch.state, one_of=[BranchState.REJECTED_STALE, BranchState.REEVALUATE])
    s.expect("for its plan", branch.differences, equals=[Premise.PLAN])
    s.expect("it is kept as history", branch.result and branch.result.output, equals={"text": "Old."})
    s.expect("the new plan does its own work", (fresh.plan_version_id, fresh.output), equals=(new.id, {"text": "New."}))
    s.expect("the outcome has that", outcome.outputs["write"], equals={"text": "New."})
    sent = [each.call.parameters for each in s.world(Tools).applied()]
    s.expect("and nothing is built on the old", sent, equals=[{"text": "New."}])


@check("runtime.late-branch")
def an_outside_worker_reports_to_a_superseded_plan(s: Stage) -> None:
    run = given.worked(s, given.started(s, delegated_step("write")))
    report = given.reporting(s, given.step(s, run, "write"), "Old.")
    given.replanned(s, run, delegated_step("write"))
    s.work("runtime")

    s.call(report)
    s.work("runtime")

    late, fresh = given.steps(s, run, "write")
    s.expect("it is rejected as stale", given.branch(s, late).state, equals=BranchState.REJECTED_STALE)
    s.expect("the new plan's step still waits for its own", fresh.state, equals=StepState.RUNNING)


@check("runtime.takeover", cases={"before its call": _ASKING_TO_RUN, "with its call in flight": SEND.after})
def a_stalled_controller_is_fenced_off(s: Stage, stall: At) -> None:
    registry = tool(s)
    plan = (tool_step("file", registry), interrupt_step("wait", depends_on=["file"]))
    run = given.started(s, *plan, tool_step("serve", registry, depends_on=["wait"]))

    with s.hold(stall) as held:
        stalled = s.start(lambda: s.step("runtime", worker="stalled", max_steps=100))
        held.reached()
        first = given.branch(s, given.step(s, run, "file")).lease
        for _ in range(4):
            s.advance(s.limits.lease_seconds + s.limits.retry_seconds)
            s.work("effects", "runtime", worker="successor")
            if given.reread(s, run).state is RunState.WAITING_FOR_INPUT:
                break
        taken = given.steps(s, run)
        lease = given.branch(s, taken[0]).lease
        s.expect("the lease passes on", taken[0].state, equals="accepted")
        if s.description("runtime").workers_pausable:  # Otherwise its workers have names of their own.
            s.expect("to the successor", lease and lease.holder, equals=s.worker_name("successor"))
        s.expect("with a higher token", bool(first and lease and lease.fencing_token > first.fencing_token))
        before = (taken, s.items(runtime.checkpoints(run_id=run.id)), len(s.calls(effects.dispatch)))
    stalled.result()

    after = (given.steps(s, run), s.items(runtime.checkpoints(run_id=run.id)), len(s.calls(effects.dispatch)))
    s.expect("the stalled controller writes nothing, and starts nothing", after, equals=before)
    s.call(given.resuming(s, run))
    given.outcome(s, run)
    keys = {each.fields["idempotency_key"] for each in s.calls(effects.prepare) if each.fields["target"] == "file"}
    s.expect("both controllers use the step's key", len(keys), at_most=1)
    s.expect("each step applies once", given.acts(s), equals=["file", "serve"])


@check("runtime.resource-conflict")
def steps_that_share_a_key_take_turns(s: Stage) -> None:
    registry = tool(s)
    rivals = [tool_step(name, registry, conflict_keys=[name, "docket"]) for name in ("amend", "annex")]
    run = given.started(s, *rivals, tool_step("free", registry, conflict_keys=["diary"]))

    with s.hold(_sending("amend", "annex").before) as held:
        first = s.start(lambda: s.work("runtime"))
        held.reached()
        holder = held.calls[0].fields["target"]
        other = "annex" if holder == "amend" else "amend"
        s.work("runtime", worker="worker-2")
        s.expect("while one is in flight, the other is not sent", s.calls(_sending(other)), equals=[])
        s.expect("it is ready, and waits", given.step(s, run, other).state, equals=StepState.READY)
        branch = given.branch(s, given.step(s, run, holder))
        s.expect("all three were ready", sorted(branch.ready_snapshot), equals=["amend", "annex", "free"])
        s.expect("the dispatch holds the key", "docket" in branch.conflict_keys)
        s.note(f"The third step {'overlapped' if 'free' in given.acts(s) else 'waited too'}.")
    first.result()

    given.outcome(s, run)
    s.expect("each acts once", sorted(given.acts(s)), equals=["amend", "annex", "free"])


@check("runtime.replan-barrier", cases={"one is being sent": SEND.before, "one is about to begin": _ASKING_TO_RUN})
def the_old_plan_starts_nothing_more(s: Stage, stall: At) -> None:
    registry = tool(s)
    queued = [tool_step(name, registry, conflict_keys=["docket"]) for name in ("first", "queued")]
    run = given.started(s, *queued, tool_step("next", registry, depends_on=["first"]))

    with s.hold(stall) as held:
        worker = s.start(lambda: s.work("runtime"))
        held.reached()
        in_flight = [each.fields["target"] for each in s.calls(SEND)]
        draft = s.call(given.replanning(s, run, tool_step("new", registry)))
        s.work("runtime", worker="worker-2")
    worker.result()
    s.settle(*given.WORKERS)

    s.expect("the run is planning", given.reread(s, run).state, equals=RunState.PLANNING)
    s.expect("only what was in flight has acted", given.acts(s), equals=in_flight)
    s.call(runtime.activate_plan(plan_version_id=draft.id))
    outcome = given.outcome(s, run)
    s.expect("then the new plan runs, and the old does not", given.acts(s), equals=[*in_flight, "new"])
    s.expect("every effect is reported", sum(each.executed for each in outcome.effects), equals=len(in_flight) + 1)


@check("runtime.cancel-in-flight", cases={"the answer comes": False, "the answer is lost": True})
def a_cancelled_run_reports_its_effect(s: Stage, lost: bool) -> None:
    registry = tool(s)
    run = given.started(s, tool_step("file", registry), tool_step("serve", registry, depends_on=["file"]))

    with s.answer(SEND.after, 502, times=int(lost)), s.answer(INQUIRY, 503), s.hold(SEND.before) as held:
        worker = s.start(lambda: s.work("runtime"))
        held.reached()
        cancelled = s.call(runtime.cancel_run(run_id=run.id))
        s.expect("it claims no outcome with an effect in flight", cancelled.outcome, equals=None)
        s.work("runtime", worker="worker-2")
        held.release()
        worker.result()
        if lost:
            state = given.worked(s, run).state
            s.expect("it waits while the effect is unknown", state, equals=RunState.WAITING_FOR_RECONCILIATION)

    outcome = given.outcome(s, run, RunState.CANCELLED)
    s.expect("nothing new starts", [each.fields["target"] for each in s.calls(SEND)], equals=["file"])
    (action,) = s.items(effects.actions(run_id=run.id))
    receipt = s.call(effects.action(action_id=action.id)).receipt
    reported = [(each.action_id, each.executed, each.receipt_id) for each in outcome.effects]
    s.expect("the effect happened", given.acts(s), equals=["file"], by="effects")
    s.expect("and is reported, with its receipt", reported, equals=[(action.id, True, receipt and receipt.id)])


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
    s.expect("the capability starts nothing new", [each.call.tool for each in applied], equals=used[:1])
    reported = [(each.action_id, each.executed) for each in outcome.effects]
    s.expect("its effect is reported", reported, equals=[(applied[0].call.action_id, True)])
