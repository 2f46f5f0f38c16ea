"""Experiments that run their arms, and the trend of a dataset's runs."""

from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.operations import BAD_SYSTEM, EXPERIMENT_HASH, UNEQUAL_ARMS, StartExperiment
from freezeproof_contracts.evaluation.records import ExperimentPlan, Trend, Variable
from freezeproof_contracts.evaluation.runs import RunState
from freezeproof_reference.kit import Context, Handlers, Key, Unit, same_hash
from freezeproof_reference.kit.store import new_id
from freezeproof_reference.owners.evaluation import conclusions, service
from freezeproof_reference.owners.evaluation.materials import DATASETS
from freezeproof_reference.owners.evaluation.store import DatasetRow, PlanRow, RunRow

handles = Handlers()
PLANS = Key(PlanRow, same_hash(EXPERIMENT_HASH))
_POINTS = 100


@handles(evaluation.start_experiment)
def start_experiment(ctx: Context, command: StartExperiment) -> ExperimentPlan:
    with ctx.write(DATASETS) as db:
        return ExperimentPlan.model_validate(PLANS.replayed(db, command) or create_plan(ctx, db, command))


def create_plan(ctx: Context, db: Unit, command: StartExperiment) -> PlanRow:
    if not all(arm.system for arm in command.arms):
        raise BAD_SYSTEM("each arm needs a system to run")
    version_id = command.dataset_version_id
    starts = [
        evaluation.StartRun(idempotency_key=new_id(), dataset_version_id=version_id, config=arm, samples=[])
        for arm in command.arms
    ]
    runs = [service.create_run(ctx, db, each) for each in starts]
    require_equal_arms(runs, command.variable)
    plan = db.add(
        PlanRow(
            idempotency_key=command.idempotency_key,
            input_hash=ctx.hash(EXPERIMENT_HASH, command),
            dataset_version_id=version_id,
            variable=command.variable,
            run_ids=[run.id for run in runs],
        )
    )
    for run in runs:
        run.plan_id = plan.id
    return plan


def require_equal_arms(runs: list[RunRow], variable: Variable) -> None:
    if mismatches := conclusions.mismatches_among(runs, variable):
        raise UNEQUAL_ARMS(f"they also differ in: {', '.join(mismatches)}")


@handles(evaluation.trend)
def trend(ctx: Context, query: evaluation.DatasetRef) -> Trend:
    with ctx.read() as db:
        name = db.get(DatasetRow, query.dataset_version_id).dataset
        versions = db.select(DatasetRow, dataset=name).with_only_columns(DatasetRow.id)
        completed = db.select(RunRow, RunRow.dataset_version_id.in_(versions), state=RunState.COMPLETED)
        runs = db.session.scalars(completed.order_by(RunRow.position.desc()).limit(_POINTS)).all()[::-1]
        return Trend(points=[conclusions.point_of(run, runs[n - 1] if n else None) for n, run in enumerate(runs)])


handles.page(evaluation.experiment_plans, PlanRow)
