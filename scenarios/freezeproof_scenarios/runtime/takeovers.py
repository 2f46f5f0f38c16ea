"""A controller stalls, its lease passes on, and it wakes. A lease belongs to one claim, whatever the worker's name."""

from typing import Any

from freezeproof.checks import At, Stage, check
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.records import AgentRun, RunState, StepState
from freezeproof_scenarios.effects.given import SEND, tool
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.runtime.given import ASKING_TO_RUN, interrupt_step, tool_step

_STALLED = "stalled"
_RENEWABLE: Any = {"updated_at": True, "dispatch": {"updated_at": True, "lease": {"expires_at"}}}


def _run(s: Stage) -> AgentRun:
    registry = tool(s)
    plan = (tool_step("file", registry), interrupt_step("wait", depends_on=["file"]))
    return given.started(s, *plan, tool_step("serve", registry, depends_on=["wait"]))


def _records(s: Stage, run: AgentRun) -> dict[str, object]:
    """Without what changes when the successor renews its lease."""
    steps = {f"{each.step} {each.attempt}": each.model_dump(exclude=_RENEWABLE) for each in given.steps(s, run)}
    lists = (runtime.checkpoints, runtime.interrupts)
    return {"state": given.reread(s, run).state, **steps, **{each.name: s.items(each(run_id=run.id)) for each in lists}}


def _started(s: Stage) -> dict[str, int]:
    return {"dispatches": len(s.calls(effects.dispatch)), "calls to the tool": len(s.calls(SEND))}


def _expect_fenced_off(s: Stage, run: AgentRun, records: dict[str, object], started: dict[str, int]) -> None:
    s.clause("writes-refused").expect("the stalled controller writes nothing", _records(s, run), equals=records)
    s.clause("starts-nothing").expect("the stalled controller starts nothing", _started(s), equals=started)


def _expect_one_action(s: Stage, run: AgentRun) -> None:
    s.settle(*given.WORKERS, until=lambda: given.reread(s, run).state is RunState.WAITING_FOR_INPUT)
    same_key = s.clause("same-key")
    keys = {each.fields["idempotency_key"] for each in s.calls(effects.prepare) if each.fields["target"] == "file"}
    same_key.expect("both controllers use the step's key", len(keys), at_most=1)
    causes = [each.step_run_id for each in s.items(effects.actions(run_id=run.id))]
    same_key.expect("so the step run has one action", causes, equals=[given.step(s, run, "file").id])
    s.clause("applies-once").expect("the step applies once", given.acts(s), equals=["file"])
    s.call(given.resuming(s, run))
    given.outcome(s, run)
    s.expect("and the run goes on", given.acts(s), equals=["file", "serve"])


@check(
    "runtime.takeover",
    cases={
        "before its call": (ASKING_TO_RUN, "successor"),
        "with its call in flight": (SEND.after, "successor"),
        "with its call in flight, under one name": (SEND.after, _STALLED),
    },
)
def a_stalled_controller_is_fenced_off(s: Stage, case: tuple[At, str]) -> None:
    run, (stall, successor) = _run(s), case

    with s.hold(stall) as held:
        stalled = s.start(lambda: s.step("runtime", worker=_STALLED, max_steps=100))
        held.reached()
        first = given.branch(s, given.step(s, run, "file")).lease
        for _ in range(4):
            given.outlast_leases(s)
            s.work("effects", "runtime", worker=successor)
            if given.reread(s, run).state is RunState.WAITING_FOR_INPUT:
                break
        taken = given.step(s, run, "file")
        lease = given.branch(s, taken).lease
        s.expect("the lease passes on", taken.state, equals=StepState.ACCEPTED)
        if s.description("runtime").workers_pausable:  # Otherwise its workers have names of their own.
            s.expect("to the successor", lease and lease.holder, equals=s.worker_name(successor))
        s.expect("with a higher token", bool(first and lease and lease.fencing_token > first.fencing_token))
        records, started = _records(s, run), _started(s)
    stalled.result()

    _expect_fenced_off(s, run, records, started)
    _expect_one_action(s, run)


@check("runtime.takeover")
def a_stalled_controller_wakes_while_its_namesake_works(s: Stage) -> None:
    """The step is then still to be done, so nothing but the lease tells the two apart."""
    run = _run(s)

    with s.hold(ASKING_TO_RUN) as first:
        stalled = s.start(lambda: s.step("runtime", worker=_STALLED, max_steps=100))
        first.reached()
        with s.hold(ASKING_TO_RUN) as second:
            given.outlast_leases(s)
            successor = s.start(lambda: s.step("runtime", worker=_STALLED, max_steps=100))
            second.reached()
            records, started = _records(s, run), _started(s)
            first.release()
            stalled.result()
            _expect_fenced_off(s, run, records, started)
    successor.result()

    _expect_one_action(s, run)
