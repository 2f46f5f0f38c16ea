"""Each writing operation of the runtime, killed at every boundary."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from freezeproof.checks import Stage, Write, sweep
from freezeproof_contracts.operations import AnyOperation, Call
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.records import AgentRun, PlanVersion
from freezeproof_scenarios.domain.given import matter
from freezeproof_scenarios.runtime import given, outages
from freezeproof_scenarios.runtime.given import delegated_step, interrupt_step
from freezeproof_scenarios.runtime.population import populate

_PLAN = (interrupt_step("ask"), interrupt_step("tell", depends_on=["ask"]))


def _write(s: Stage, call: Call[Any], *, starts_work: bool = False) -> Write:
    def records() -> object:
        runs = s.items(runtime.runs())
        lists = (runtime.plans, runtime.steps, runtime.interrupts, runtime.checkpoints)
        return {"runs": runs, **{each.name: [s.items(each(run_id=run.id)) for run in runs] for each in lists}}

    return Write(call, records, starts_work=starts_work)


def _asking(s: Stage) -> AgentRun:
    return given.worked(s, given.started(s, *_PLAN))


def _draft(s: Stage) -> PlanVersion:
    return s.call(given.replanning(s, _asking(s), interrupt_step("anew")))


def _start_run(s: Stage) -> Write:
    return _write(s, given.starting(s, matter(s), _PLAN), starts_work=True)


def _replan(s: Stage) -> Write:
    return _write(s, given.replanning(s, _asking(s), interrupt_step("anew")))


def _edit_plan(s: Stage) -> Write:
    """It has no key, so every repeat counts as one more attempt of the planner."""
    draft = _draft(s)
    edit = runtime.edit_plan(plan_version_id=draft.id, steps=list(_PLAN))
    return Write(
        edit,
        _write(s, edit).records,
        ending=lambda: [(each.status, each.steps) for each in s.items(runtime.plans(run_id=draft.run_id))],
    )


def _activate_plan(s: Stage) -> Write:
    return _write(s, runtime.activate_plan(plan_version_id=_draft(s).id), starts_work=True)


def _resume(s: Stage) -> Write:
    return _write(s, given.resuming(s, _asking(s), payload={"answer": "yes"}), starts_work=True)


def _report_result(s: Stage) -> Write:
    run = given.worked(s, given.started(s, delegated_step("write")))
    return _write(s, given.reporting(s, given.step(s, run, "write")), starts_work=True)


def _cancel_run(s: Stage) -> Write:
    return _write(s, runtime.cancel_run(run_id=_asking(s).id), starts_work=True)


def _with_an_admit_step(situation: Callable[[Stage], Write]) -> list[Callable[[Stage], Write]]:
    """Such a step needs an input, which the harness cannot know."""

    def admitting(s: Stage) -> Write:
        write = situation(s)
        return replace(write, call=write.call.but(steps=[_PLAN[0], given.claim_step("admit", depends_on=["ask"])]))

    return [admitting]


_PLANNING: dict[AnyOperation, Callable[[Stage], Write]] = {
    runtime.start_run: _start_run,
    runtime.replan: _replan,
    runtime.edit_plan: _edit_plan,
}
SWEEP = sweep(
    "runtime.model",
    {
        runtime.start_run: _start_run,
        runtime.replan: _replan,
        runtime.edit_plan: _edit_plan,
        runtime.activate_plan: _activate_plan,
        runtime.resume: _resume,
        runtime.report_result: _report_result,
        runtime.cancel_run: _cancel_run,
    },
    populate=populate,
    failures=outages.FAILURES,
    forms={operation: _with_an_admit_step(situation) for operation, situation in _PLANNING.items()},
)
