"""What the checks of systems that evaluation runs share."""

from typing import Any

from freezeproof.checks import Stage
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.datasets import DatasetVersion
from freezeproof_contracts.evaluation.records import Experiment, ExperimentPlan, Variable
from freezeproof_contracts.evaluation.runs import EvalRun, RunConfig, Sample
from freezeproof_contracts.evaluation.systems import RuntimeSystem, SearchSystem
from freezeproof_contracts.ids import EvalRunId, InvocationId, MatterId
from freezeproof_contracts.operations import Call
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.records import AgentRun
from freezeproof_contracts.runtime.steps import StepDefinition
from freezeproof_scenarios.domain import given as domain_given
from freezeproof_scenarios.evaluation import given
from freezeproof_scenarios.runtime.given import WORKERS

EVERYONE = ("evaluation", *WORKERS)


def plan(matter_id: MatterId, *steps: StepDefinition, **fields: Any) -> RuntimeSystem:
    start: dict[str, Any] = {"steps": [each.model_dump(mode="json", exclude_none=True) for each in steps]}
    return RuntimeSystem(type="runtime", matter_id=matter_id, start=start, **fields)


def search(matter_id: MatterId, **fields: Any) -> SearchSystem:
    return SearchSystem(type="search", matter_id=matter_id, **{"price": "0.01", **fields})


def experimenting(s: Stage, version: DatasetVersion, variable: Variable, *arms: RunConfig) -> Call[ExperimentPlan]:
    return evaluation.start_experiment(
        idempotency_key=s.key("experiment"), dataset_version_id=version.id, variable=variable, arms=list(arms)
    )


def experiment_on_nothing(s: Stage, version: DatasetVersion) -> Call[ExperimentPlan]:
    """The cheapest that there is: both arms search a matter that has no index, and end blocked."""
    matter_id = domain_given.matter(s)
    arms = [given.config(system=search(matter_id, limit=limit)) for limit in (1, 2)]
    return experimenting(s, version, Variable.RETRIEVAL, *arms)


def concluded(s: Stage, planned: ExperimentPlan) -> Experiment:
    def outcome() -> list[Any]:
        return [
            e.experiment_id for e in s.items(evaluation.experiment_plans()) if e.id == planned.id and e.experiment_id
        ]

    s.settle(*EVERYONE, until=outcome, rounds=40)
    found = outcome()
    s.expect("the experiment is concluded once its arms have finished", len(found), equals=1)
    return s.call(evaluation.experiment(experiment_id=found[0]))


def finished(s: Stage, run: EvalRun) -> EvalRun:
    s.settle(*EVERYONE, until=lambda: given.reread(s, run).state in given.FINISHED, rounds=40)
    return given.reread(s, run)


def observed(s: Stage, run_id: EvalRunId) -> list[Sample]:
    """The sample of each planned case."""
    found = [each.sample for each in s.items(evaluation.samples(run_id=run_id))]
    s.expect("each planned case has a sample", bool(found) and all(found))
    return [each for each in found if each]


def agent_runs(s: Stage, run_id: EvalRunId) -> list[AgentRun]:
    return s.items(runtime.runs(invocation_id=InvocationId(f"evaluation/{run_id}")))
