"""Evaluation's operations on datasets, runs and conclusions."""

from collections import Counter
from collections.abc import Sequence

import sqlalchemy as sa

from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.datasets import MANIFEST_HASH, DatasetState, DatasetVersion, EvalCase
from freezeproof_contracts.evaluation.lifecycles import DATASET, RUN
from freezeproof_contracts.evaluation.operations import DRAFT_HASH, RELEASE_HASH, RUN_HASH, StartRun
from freezeproof_contracts.evaluation.records import Experiment, ReleaseEvidence
from freezeproof_contracts.evaluation.runs import CONFIG_HASH, EvalRun, RunState
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import (
    Context,
    Handlers,
    Key,
    Unit,
    require_reader,
    require_transition,
    same_hash,
)
from freezeproof_reference.owners.evaluation import conclusions, events, jobs, materials, metrics, rules
from freezeproof_reference.owners.evaluation.materials import DATASETS
from freezeproof_reference.owners.evaluation.store import (
    CaseRow,
    DatasetRow,
    ExperimentRow,
    ReleaseRow,
    RunRow,
    TrialRow,
)

handles = Handlers()

DRAFTS = Key(DatasetRow, same_hash(DRAFT_HASH))
RUNS = Key(RunRow, same_hash(RUN_HASH))
RELEASES = Key(ReleaseRow, same_hash(RELEASE_HASH))
EXPERIMENTS = Key(
    ExperimentRow,
    lambda row, asked: (row.variable, [arm.run_id for arm in row.arms]) == (asked.variable, asked.run_ids),
)


@handles(evaluation.draft_dataset)
def draft_dataset(ctx: Context, command: evaluation.DraftDataset) -> DatasetVersion:
    with ctx.write(DATASETS) as db:
        version = DatasetVersion.model_validate(DRAFTS.replayed(db, command) or create_draft(ctx, db, command))
    if version.cases == command.cases:
        return version
    require_reader(ctx, resource=version.id)
    return materials.shown(ctx, [version])[0]


def create_draft(ctx: Context, db: Unit, command: evaluation.DraftDataset) -> DatasetRow:
    row = DatasetRow(
        idempotency_key=command.idempotency_key,
        input_hash=ctx.hash(DRAFT_HASH, command),
        dataset=command.dataset,
        policies=command.policies,
        state=DatasetState.DRAFT,
    )
    describe_cases(ctx, row, command.cases)
    store_cases(db, db.add(row), command.cases)
    return row


@handles(evaluation.edit_draft)
def edit_draft(ctx: Context, command: evaluation.EditDraft) -> DatasetVersion:
    with ctx.write(DATASETS) as db:
        row = db.get(DatasetRow, command.dataset_version_id)
        rules.require_editable(row)
        describe_cases(ctx, row, command.cases)
        db.session.execute(sa.delete(CaseRow).filter_by(dataset_version_id=row.id))
        store_cases(db, row, command.cases)
        return DatasetVersion.model_validate(row)


def describe_cases(ctx: Context, version: DatasetRow, cases: Sequence[EvalCase]) -> None:
    rules.require_distinct(cases)
    version.manifest_hash = ctx.hash(MANIFEST_HASH, {"cases": cases, "policies": version.policies})
    version.task_mix = dict(Counter(case.task_class for case in cases))


def store_cases(db: Unit, version: DatasetRow, cases: Sequence[EvalCase]) -> None:
    materials.require_not_erased(db, cases)
    for case in cases:
        db.add(CaseRow(**dict(case), dataset_version_id=version.id))


@handles(evaluation.publish_dataset)
def publish_dataset(ctx: Context, command: evaluation.DatasetRef) -> DatasetVersion:
    require_reader(ctx, resource=command.dataset_version_id)
    with ctx.write(DATASETS) as db:
        row = db.get(DatasetRow, command.dataset_version_id)
        require_transition(DATASET, row.state, "publish_dataset")
        if row.state is DatasetState.DRAFT:
            in_use = DatasetRow.state.in_([DatasetState.VERSIONED, DatasetState.FROZEN])
            if latest := db.find(DatasetRow, in_use, dataset=row.dataset):
                supersede(db, latest, row)
            row.number = db.count(DatasetRow, DatasetRow.number.is_not(None), dataset=row.dataset) + 1
            row.state = DatasetState.VERSIONED
            db.session.flush()
        version = DatasetVersion.model_validate(row)
    return materials.shown(ctx, [version])[0]


def supersede(db: Unit, old: DatasetRow, new: DatasetRow) -> None:
    old.state, new.supersedes = DatasetState.SUPERSEDED, old.id


@handles(evaluation.start_run)
def start_run(ctx: Context, command: StartRun) -> EvalRun:
    with ctx.write(DATASETS) as db:
        return EvalRun.model_validate(RUNS.replayed(db, command) or create_run(ctx, db, command))


def create_run(ctx: Context, db: Unit, command: StartRun) -> RunRow:
    version = db.get(DatasetRow, command.dataset_version_id)
    planned = db.all(CaseRow, dataset_version_id=version.id, split=command.config.split)
    require_transition(DATASET, version.state, "start_run")
    rules.require_known_metrics(command.config)
    rules.require_runnable(command.config, command.samples)
    rules.require_distinct(command.samples)
    rules.require_planned(command.samples, planned)
    rules.require_room(db.count(RunRow, RunRow.due_at.is_not(None)), ctx.limits.backlog, ctx.limits.retry_seconds)
    version.state = DatasetState.FROZEN
    row = db.add(
        RunRow(
            idempotency_key=command.idempotency_key,
            input_hash=ctx.hash(RUN_HASH, command),
            principal=ctx.principal,
            dataset_version_id=version.id,
            manifest_hash=version.manifest_hash,
            data_class=version.policies.data_class,
            config=command.config,
            config_hash=ctx.hash(CONFIG_HASH, command.config),
            checker_versions=metrics.CHECKER_VERSIONS,
            redaction_version=events.profile_in_force(db)[0],
            planned_samples=len(planned),
            state=RunState.CREATED,
            due_at=db.now,
        )
    )
    samples = {sample.case_id: sample for sample in command.samples}
    for case in planned:
        trial = TrialRow(run_id=row.id, case_row_id=case.id, case_id=case.case_id, task_class=case.task_class)
        trial.scores, trial.gates_failed = {}, []
        materials.keep_sample(db, trial, samples.get(case.case_id), case.materials)
        db.add(trial)
    return row


@handles(evaluation.abort_run)
def abort_run(ctx: Context, command: evaluation.RunRef) -> EvalRun:
    require_reader(ctx, resource=command.run_id)
    # The lock under which a lease is taken, and a step stored, so that neither can put `due_at` back.
    with ctx.write(f"lease/{command.run_id}") as db:
        row = db.locked(RunRow, command.run_id)
        require_transition(RUN, row.state, "abort_run")
        if row.state is not RunState.FAILED:
            stop(row)
            jobs.note_end(ctx, db, row)
            db.session.flush()
        return EvalRun.model_validate(row)


def stop(row: RunRow) -> None:
    """Raising the fence voids the lease of a worker that is still waiting for the judge.

    A run with a system stays due, to call that off: no sooner than a worker who may be starting it has lost its lease.
    """
    row.state, row.due_at, row.fence = RunState.FAILED, row.due_at if row.config.system else None, row.fence + 1


def finished_run(db: Unit, run_id: str, event: str) -> RunRow:
    row = db.get(RunRow, run_id)
    require_transition(RUN, row.state, event)
    return row


@handles(evaluation.assess_release)
def assess_release(ctx: Context, command: evaluation.AssessRelease) -> ReleaseEvidence:
    with ctx.write(f"release/{command.idempotency_key}") as db:
        if row := RELEASES.replayed(db, command):
            return ReleaseEvidence.model_validate(row)
        runs = [finished_run(db, run_id, "assess_release") for run_id in dict.fromkeys(command.run_ids)]
        baseline = finished_run(db, command.baseline_run_id, "assess_release") if command.baseline_run_id else None
        row = conclusions.release_of(command, runs, baseline, ctx.speaks(V2))
        row.idempotency_key, row.input_hash = command.idempotency_key, ctx.hash(RELEASE_HASH, command)
        return ReleaseEvidence.model_validate(db.add(row))


@handles(evaluation.compare)
def compare(ctx: Context, command: evaluation.Compare) -> Experiment:
    with ctx.write(f"experiment/{command.idempotency_key}") as db:
        if row := EXPERIMENTS.replayed(db, command):
            return Experiment.model_validate(row)
        row = conclusions.experiment_of([finished_run(db, id, "compare") for id in command.run_ids], command.variable)
        row.idempotency_key = command.idempotency_key
        return Experiment.model_validate(db.add(row))


handles.read(evaluation.run, RunRow, authorized=True)
handles.page(evaluation.runs, RunRow, authorized=True)
handles.read(evaluation.release_evidence, ReleaseRow)
handles.page(evaluation.releases, ReleaseRow)
handles.read(evaluation.experiment, ExperimentRow)
