"""A system that evaluation runs is observed as it really behaves, once, and is not left running."""

import math
from decimal import Decimal
from typing import Any

from freezeproof.checks import Stage, check, commit
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.operations import BAD_SYSTEM
from freezeproof_contracts.evaluation.records import Aspect, Variable
from freezeproof_contracts.evaluation.runs import AnsweringModel, EvalRun, Gate, Obstacle, RunState, Subject
from freezeproof_contracts.evaluation.systems import RuntimeSystem
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.records import AgentRun
from freezeproof_faults.world.models import Models
from freezeproof_scenarios.domain import given as domain_given
from freezeproof_scenarios.effects import given as effects_given
from freezeproof_scenarios.evaluation import _systems as systems
from freezeproof_scenarios.evaluation import given
from freezeproof_scenarios.evaluation.given import case, sample
from freezeproof_scenarios.model_gateway import given as gateway_given
from freezeproof_scenarios.runtime import given as runtime_given
from freezeproof_scenarios.runtime.given import delegated_step, interrupt_step, model_step, tool_step

ROW = "evaluation.system-under-test"
WAIT_SECONDS = 3


def under_way(s: Stage, system: RuntimeSystem) -> tuple[EvalRun, AgentRun]:
    run = s.call(given.starting(s, given.dataset(s, [case("a")]), [], system=system))
    s.work(*systems.EVERYONE)
    started = systems.agent_runs(s, run.id)
    s.expect("the system has been started on the case", len(started), equals=1)
    return run, started[0]


@check(ROW)
def what_the_system_does_and_spends_is_observed(s: Stage) -> None:
    matter, version = domain_given.matter(s), given.dataset(s, [case("a")])

    def ran(system: RuntimeSystem, **how: Any) -> EvalRun:
        return systems.finished(s, s.call(given.starting(s, version, [], system=system, **how)))

    tool = effects_given.tool(s)
    filing = tool_step("registry", tool)
    twice = ran(systems.plan(matter, filing, filing.model_copy(update={"name": "again", "depends_on": ["registry"]})))
    s.require("the tool acted twice", runtime_given.acts(s) == ["registry"] * 2)
    effect, effects = f"{tool.tool}/{effects_given.OPERATION}/registry", s.clause("effects-observed")
    effects.expect("the sample has both effects", systems.observed(s, twice.id)[0].effects, equals=[effect] * 2)
    gates = s.call(given.assessing(s, twice, least=0)).critical_gates
    effects.expect("and the release fails at that gate", gates.get(Gate.DUPLICATE_EFFECT), equals=1)

    told, untold = s.clause("not-told"), given.starting(s, version, [], system=systems.plan(matter, filing))
    told.refused("a run with a system takes no samples", untold.but(samples=[sample("a")]), BAD_SYSTEM)
    stepless = given.config(system=RuntimeSystem(type="runtime", matter_id=matter, start={"steps": "none"}))
    s.refused("nor a start that the runtime could not read", untold.but(config=stepless), BAD_SYSTEM)
    compared = s.call(given.comparing(s, Variable.RUNTIME_PROFILE, twice, given.run(s, version)))
    told.expect("samples that were given are not comparable with it", compared.mismatches, equals=[Aspect.SYSTEM])

    usual = gateway_given.model(s)
    writing = systems.plan(matter, model_step("answer"))
    other = ran(writing, subject=Subject(commit="4f2a9c1", model_version="2"))
    s.clause("subject-checked").expect(
        "another model's answer is unscored", other.blocked_reason, equals=Obstacle.SUBJECT_CHANGED
    )
    gateway_given.model(s, "rival", roles=["second"])
    arms, same = [ran(writing), ran(systems.plan(matter, model_step("answer", "second")))], s.clause("same-models")
    first = AnsweringModel(provider=usual.provider, model=usual.model, model_version=usual.model_version)
    same.expect(
        "each sample names who answered",
        [systems.observed(s, each.id)[0].models for each in arms],
        equals=[[first], [first.model_copy(update={"provider": "rival"})]],
    )
    pairs = [arms]
    for part in ("model", "model_version"):
        answering = (first, first.model_copy(update={part: "another"}))
        pairs.append([given.run(s, version, [sample("a", models=[each])]) for each in answering])
    same.expect(
        "another provider, model or version is another subject",
        [s.call(given.comparing(s, Variable.RUNTIME_PROFILE, *each)).mismatches for each in pairs],
        equals=[[Aspect.SUBJECT]] * 3,
    )
    asked, version = len(s.world(Models).completions()), given.dataset(s)
    limits = [Decimal(each.budget_limit) for each in systems.agent_runs(s, ran(writing, budget="1").id)]
    left = 1 - sum(gateway_given.cost(each.billed) for each in s.world(Models).completions()[asked : asked + 1])
    s.clause("budget-shared").expect("the second case gets what the first has left", limits, equals=[1, left])


@check(ROW, limits={"retry_seconds": 1, "lease_seconds": 30})
def a_system_that_waits_is_timed_and_stopped(s: Stage) -> None:
    matter = domain_given.matter(s)
    asking = systems.plan(matter, interrupt_step("ask"))
    run, agent = under_way(s, asking)
    s.advance(WAIT_SECONDS)
    s.call(runtime_given.resuming(s, agent))
    longest = math.ceil((s.now() - agent.created_at).total_seconds())
    s.advance(WAIT_SECONDS)
    answered = systems.observed(s, systems.finished(s, run).id)[0]
    s.clause("manual-work").expect(
        "waiting for a person is manual work", answered.manual_seconds or 0, at_least=WAIT_SECONDS
    )
    s.clause("manual-work").expect("and no more than that", answered.manual_seconds or 0, at_most=longest)

    run, agent = under_way(s, systems.plan(matter, delegated_step("wait", timeout=1, max_attempts=2)))
    result = systems.finished(s, run).result
    s.require("the step was tried twice", len(runtime_given.steps(s, agent)) == 2)
    retried = result and {"retries": result.overall.retries, "failures": result.overall.failures}
    s.clause("retries-counted").expect(
        "its retry and its failure are counted", retried, equals={"retries": 1, "failures": 1}
    )

    run, agent = under_way(s, asking.model_copy(update={"timeout_seconds": WAIT_SECONDS}))
    s.advance(WAIT_SECONDS + 1)
    result = systems.finished(s, run).result
    ending = {"run": runtime_given.reread(s, agent).state, "failures": result and result.overall.failures}
    s.clause("timeout").expect(
        "a run that hangs is cancelled, and fails", ending, equals={"run": "cancelled", "failures": 1}
    )

    run, agent = under_way(s, asking)
    s.call(evaluation.abort_run(run_id=run.id))
    s.settle(*systems.EVERYONE, until=lambda: runtime_given.reread(s, agent).outcome)
    s.clause("abort-cancels").expect(
        "an abort cancels the system's run", runtime_given.reread(s, agent).state, equals="cancelled"
    )


@check("evaluation.crash-while-running-a-system")
def a_kill_starts_no_second_run_of_the_system(s: Stage) -> None:
    system = systems.plan(domain_given.matter(s), tool_step("registry", effects_given.tool(s)))
    start = given.starting(s, given.dataset(s, [case("a")]), [], system=system)
    s.crash(lambda: (s.call(start), s.work("evaluation")), commit("runtime").after, sample=1)

    run = s.call(start)
    s.window("the runtime has the case's run", len(s.items(runtime.runs())) == 1 and run.state not in given.FINISHED)
    state = systems.finished(s, run).state
    s.clause("acts-once").expect(
        "the system ran and acted once, and the run completes",
        {"runs": len(s.items(runtime.runs())), "acts": runtime_given.acts(s), "state": state},
        equals={"runs": 1, "acts": ["registry"], "state": RunState.COMPLETED},
    )
