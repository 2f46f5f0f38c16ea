"""A step holds its conflict keys until its step run has ended, whatever it waits for meanwhile."""

from collections.abc import Callable

from freezeproof.checks import At, Stage, check
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import EffectClass
from freezeproof_contracts.runtime.records import AgentRun, RunState, StepState
from freezeproof_contracts.runtime.steps import Acceptance, StepDefinition
from freezeproof_scenarios.capability.given import drafting
from freezeproof_scenarios.effects.given import INQUIRY, SEND, approve, listed, tool
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.runtime.given import delegated_step, tool_step

_RIVALS = ("amend", "annex")


def _sending(*names: str) -> At:
    return SEND.where(lambda each: each.fields.get("target") in names)


@check("runtime.resource-conflict")
def steps_that_share_a_key_take_turns(s: Stage) -> None:
    registry, apart = tool(s), s.clause("never-overlap")
    rivals = [tool_step(name, registry, conflict_keys=[name, "docket"]) for name in _RIVALS]
    run = given.started(s, *rivals, tool_step("free", registry, conflict_keys=["diary"]))

    with s.hold(_sending(*_RIVALS).before) as held:
        first = s.start(lambda: s.work("runtime"))
        held.reached()
        holder = held.calls[0].fields["target"]
        other = "annex" if holder == "amend" else "amend"
        s.work("runtime", worker="worker-2")
        apart.expect("while one is in flight, the other is not sent", len(s.calls(_sending(other))), equals=0)
        apart.expect("it is ready, and waits", given.step(s, run, other).state, equals=StepState.READY)
        branch = given.branch(s, given.step(s, run, holder))
        s.expect("all three were ready", sorted(branch.ready_snapshot), equals=["amend", "annex", "free"])
        s.expect("the dispatch holds the key", "docket", one_of=branch.conflict_keys)
        s.note(f"The third step {'overlapped' if 'free' in given.acts(s) else 'waited too'}.")
    first.result()

    given.outcome(s, run)
    s.expect("each acts once", sorted(given.acts(s)), equals=["amend", "annex", "free"])


def _sent_out(s: Stage, run: AgentRun) -> list[str]:
    return [each.step for each in given.steps(s, run) if each.dispatch]


def _expect_one_at_a_time(s: Stage, run: AgentRun, waiting: RunState) -> str:
    """It lets the leases run out, since a key must not lapse with one. Returns the step that has the key."""
    s.work("runtime")
    given.outlast_leases(s)
    state, out, apart = given.worked(s, run).state, _sent_out(s, run), s.clause("never-overlap")
    apart.expect("while one waits, the other is not sent out", len(out), at_most=1)
    asked = {each.target for each in s.items(effects.actions(run_id=run.id))}
    apart.expect("and has no action", len(asked), at_most=1)
    s.require(f"a step is out, and the run is {waiting}", out and state in (waiting, RunState.RUNNING))
    return out[0]


def _expect_the_others_turn(s: Stage, run: AgentRun, holder: str) -> None:
    s.settle(*given.WORKERS, until=lambda: len(_sent_out(s, run)) > 1)
    s.expect("the first ends", given.step(s, run, holder).state, one_of=[StepState.ACCEPTED, StepState.WITHDRAWN])
    s.expect("and then the other has its turn", sorted(_sent_out(s, run)), equals=list(_RIVALS))


def _rivals(s: Stage, step: Callable[[str], StepDefinition]) -> AgentRun:
    return given.started(s, *(step(name).model_copy(update={"conflict_keys": ["docket"]}) for name in _RIVALS))


@check("runtime.resource-conflict")
def a_key_is_held_while_a_person_decides(s: Stage) -> None:
    guarded, plain = tool(s, needs_approval=True), tool(s)
    run = _rivals(s, lambda name: tool_step(name, guarded))
    holder = _expect_one_at_a_time(s, run, RunState.WAITING_FOR_APPROVAL)
    approve(s, s.items(effects.actions(run_id=run.id))[0])
    _expect_the_others_turn(s, run, holder)

    run = _rivals(s, lambda name: tool_step(name, plain, acceptance=Acceptance.CONFIRMATION))
    holder = _expect_one_at_a_time(s, run, RunState.WAITING_FOR_INPUT)
    s.call(given.resuming(s, run))
    _expect_the_others_turn(s, run, holder)


@check("runtime.resource-conflict")
def a_key_is_held_for_an_outside_worker(s: Stage) -> None:
    run = _rivals(s, delegated_step)
    holder = _expect_one_at_a_time(s, run, RunState.RUNNING)
    s.call(given.reporting(s, given.step(s, run, holder)))
    _expect_the_others_turn(s, run, holder)


@check("runtime.resource-conflict", cases={"in one plan": False, "across a replan": True})
def a_key_is_held_while_an_effect_is_unknown(s: Stage, replans: bool) -> None:
    registry = tool(s)
    first, second = (tool_step(name, registry, conflict_keys=["docket"]) for name in _RIVALS)
    run = given.started(s, first) if replans else given.started(s, first, second)

    with s.cut(SEND.after, times=1), s.answer(INQUIRY, 503):
        if replans:
            given.replanned(s, given.worked(s, run), second)
        holder = _expect_one_at_a_time(s, run, RunState.WAITING_FOR_RECONCILIATION)

    given.outcome(s, run)
    s.expect("each acts once, in turn", given.acts(s), equals=[holder, *(set(_RIVALS) - {holder})])


def _irreversible(s: Stage) -> list[StepDefinition]:
    first, second = (tool_step(name, tool(s, effect_class=EffectClass.HIGH_RISK)) for name in _RIVALS)
    return [first, given.subgraph_step("within", given.subgraph(s, second))]


def _same_target(s: Stage) -> list[StepDefinition]:
    first = tool_step("amend", tool(s))
    return [first, first.model_copy(update={"name": "annex"})]


def _by_capability(s: Stage) -> list[StepDefinition]:
    """The capability writes to `court` too."""
    registry = tool(s)
    drafting(s, model=False, tools=[registry.tool], quality_floor=0)
    return [given.capability_step("draft", tools=[registry.tool]), tool_step("court", registry)]


_PLANS = {"irreversible": _irreversible, "same-target": _same_target, "by-capability": _by_capability}


@check("runtime.writes-take-turns", cases=list(_PLANS))
def dangerous_writes_take_turns_unasked(s: Stage, case: str) -> None:
    """The first write's outcome stays unknown for a while, and all that could let the second out is done meanwhile."""
    apart = s.clause(case)
    run, approved = given.started(s, *_PLANS[case](s)), set()

    def let_everything_through() -> bool:
        for action in listed(s):
            if action.approval_id and action.id not in approved:
                approved.add(action.id)
                approve(s, action)
        return given.reread(s, run).outcome is not None

    with s.cut(SEND.after, times=1), s.answer(INQUIRY, 503):
        for _ in range(3):
            s.work("runtime")
            s.work("capability")
            let_everything_through()
            given.outlast_leases(s)
        s.require("a write was sent", s.calls(SEND))
        apart.expect("while one write is in doubt, the other is not sent", len(s.calls(SEND)), equals=1)

    s.settle(*given.WORKERS, until=let_everything_through, rounds=30)
    given.outcome(s, run)
    apart.expect("then it has its turn", len(given.acts(s)), equals=2)
