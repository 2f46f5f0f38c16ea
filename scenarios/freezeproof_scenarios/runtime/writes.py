"""Each writing operation of the runtime, killed at every boundary."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from freezeproof.checks import Stage, Write, sweep
from freezeproof_contracts.operations import AnyOperation, Call
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.records import AgentRun, PlanVersion
from freezeproof_contracts.versions import V2, since
from freezeproof_scenarios.domain.given import document, matter
from freezeproof_scenarios.runtime import given, outages
from freezeproof_scenarios.runtime.given import delegated_step, interrupt_step
from freezeproof_scenarios.runtime.population import populate

_PLAN = (interrupt_step("ask"), interrupt_step("tell", depends_on=["ask"]))


def _write(s: Stage, call: Call[Any], *, starts_work: bool = False) -> Write:
    def records() -> object:
        reader = given.witness(s)
        runs = reader.items(runtime.runs())
        lists = (runtime.plans, runtime.steps, runtime.interrupts, runtime.checkpoints)
        found = {each.name: [reader.items(each(run_id=run.id)) for run in runs] for each in lists}
        return {"runs": runs, **found}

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


def _register_subgraph(s: Stage) -> Write:
    return Write(given.registering(s, *_PLAN), lambda: given.witness(s).items(runtime.subgraphs()))


def _erase(s: Stage) -> Write:
    """The subject is remembered first, which no read shows, and then each run is erased."""
    lease = document(s, matter(s))
    given.worked(s, given.started(s, *_PLAN, matter_id=lease.matter_id, document_version_ids=[lease.id]))
    return _write(s, runtime.erase(subject=lease.id), starts_work=True)


def _with_other_steps(situation: Callable[[Stage], Write]) -> list[Callable[[Stage], Write]]:
    """An admit step needs an input, and a subgraph step a subgraph, which the harness cannot know."""

    def admitting(s: Stage) -> Write:
        write = situation(s)
        return replace(write, call=write.call.but(steps=[_PLAN[0], given.claim_step("admit", depends_on=["ask"])]))

    @since(V2)
    def calling(s: Stage) -> Write:
        write, called = situation(s), given.subgraph(s, interrupt_step("help"))
        return replace(
            write, call=write.call.but(steps=[_PLAN[0], given.subgraph_step("call", called, depends_on=["ask"])])
        )

    return [admitting, calling]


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
        runtime.register_subgraph: _register_subgraph,
        runtime.erase: _erase,
    },
    populate=populate,
    failures=outages.FAILURES,
    forms={operation: _with_other_steps(situation) for operation, situation in _PLANNING.items()},
)
