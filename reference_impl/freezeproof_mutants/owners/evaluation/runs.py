"""Mistakes in keeping datasets, and in scoring runs."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.orm import object_session

from freezeproof_contracts.evaluation.datasets import MANIFEST_HASH, DatasetState, EvalCase
from freezeproof_contracts.evaluation.operations import StartRun
from freezeproof_contracts.evaluation.runs import CONFIG_HASH, CaseResult, Obstacle, RunConfig, RunState, Sample
from freezeproof_contracts.hashing import Algorithm
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Claim, Context, Unit, require_transition
from freezeproof_reference.kit.rehearsing import AlgorithmColumn
from freezeproof_reference.owners.evaluation import jobs, judge, rules, service, summaries
from freezeproof_reference.owners.evaluation.store import CaseRow, DatasetRow, RunRow, TrialRow


@mutant(
    "evaluation.dataset-immutable/new-version",
    "evaluation.model/allowed-or-refused",
    replaces=rules.require_editable,
    violates={
        "evaluation.dataset-immutable": "a published version cannot be edited",
        "evaluation.model": "each operation is allowed or refused as the model says",
    },
)
def unused_version_is_editable(original: Original, version: DatasetRow) -> None:
    """A published version may be edited in place until a run has used it."""
    if version.state is not DatasetState.VERSIONED:
        original(version)


@mutant(
    "evaluation.dataset-immutable/old-runs-keep-theirs",
    replaces=service.supersede,
    violates="an old run keeps its version",
)
def runs_follow_the_latest_version(original: Original, db: Unit, old: DatasetRow, new: DatasetRow) -> None:
    """Runs point at the dataset's current version, whichever they were scored on."""
    original(db, old, new)
    for run in db.all(RunRow, dataset_version_id=old.id):
        run.dataset_version_id, run.manifest_hash = new.id, new.manifest_hash


@mutant("evaluation.run-identity/conflict", replaces=service.RUNS.replayed, violates="another subject is a conflict")
def run_id_ignores_config(original: Original, db: Unit, command: StartRun) -> Any:
    """A repeated id returns the first run, whatever its configuration."""
    return db.find(RunRow, idempotency_key=command.idempotency_key)


@mutant("evaluation.run-identity/conflict", replaces=service.RUNS.replayed, violates="another seed is a conflict")
def seed_is_not_identity(original: Original, db: Unit, command: StartRun) -> Any:
    """The seed is left out when a repeat is compared with the first run."""
    if row := db.find(RunRow, idempotency_key=command.idempotency_key):
        command = command.model_copy(update={"config": command.config.model_copy(update={"seed": row.config.seed})})
    return original(db, command)


@mutant(
    "evaluation.run-identity/same-run",
    replaces=service.start_run,
    violates="a valid evaluation.start_run succeeds",
    refuses=WRONG_STATE,
)
def dataset_is_checked_before_the_key(original: Original, ctx: Context, command: StartRun) -> Any:
    """The dataset's state is checked before the key is looked up, so a repeat is refused once it is superseded."""
    with ctx.read() as db:
        if db.get(DatasetRow, command.dataset_version_id).state is DatasetState.SUPERSEDED:
            raise WRONG_STATE("the dataset version is superseded")
    return original(ctx, command)


_taken_twice: set[str] = set()


def _tally_each_taking(original: Original, config: RunConfig, trials: list[TrialRow]) -> Any:
    return original(config, [*trials, *(each for each in trials if each.id in _taken_twice)])


@mutant(
    "evaluation.crash-mid-run/no-case-twice",
    replaces=jobs.score_case,
    violates="no case counts twice",
    also={summaries.result_of: _tally_each_taking},
)
def a_case_is_tallied_when_taken(
    original: Original, ctx: Context, claim: Claim, run: RunRow, trial: TrialRow, case: EvalCase
) -> None:
    """A case joins the totals in the commit that takes it up, so the one in hand at a crash joins them twice."""
    if trial.obstacle:
        _taken_twice.add(trial.id)
    with jobs.writing(ctx, claim) as db:
        db.get(TrialRow, trial.id).obstacle = Obstacle.NO_SAMPLE  # Marks it as taken, until its result is stored.
    original(ctx, claim, run, trial, case)


@mutant(
    "evaluation.crash-mid-run/no-early-verdict",
    replaces=require_transition,
    violates="it has no verdict on the samples that it had",
)
def verdict_on_a_partial_run(original: Original, lifecycle: Lifecycle, state: str, event: str) -> None:
    """A run may be assessed as soon as it has begun."""
    if state is not RunState.RUNNING:
        original(lifecycle, state, event)


@mutant("evaluation.crash-mid-run/resumes", replaces=jobs.score_case, violates="every case is scored")
def cursor_moves_before_the_score(
    original: Original, ctx: Context, claim: Claim, run: RunRow, trial: TrialRow, case: EvalCase
) -> None:
    """A case is marked as done before it is scored, so the one in hand at a crash is skipped."""
    with jobs.writing(ctx, claim) as db:
        db.get(TrialRow, trial.id).done = True
    original(ctx, claim, run, trial, case)


@mutant(
    "evaluation.zero-samples/blocked",
    replaces=jobs.result_of,
    violates="the run is blocked",
    report="github.com/confident-ai/deepeval/issues/2183",
)
def no_metric_is_a_pass(original: Original, run: RunRow, case: EvalCase, sample: Sample | None, ruling: Any) -> Any:
    """A case to which no metric applies has failed none, and so passes."""
    result: CaseResult = original(run, case, sample, ruling)
    if result.obstacle is Obstacle.NO_METRIC_APPLIED:
        return result.model_copy(update={"obstacle": None, "scores": dict.fromkeys(run.config.metrics, 1.0)})
    return result


@mutant("evaluation.zero-samples/blocked", replaces=service.create_run, violates="the run is blocked")
def plan_is_what_was_submitted(original: Original, ctx: Context, db: Unit, command: StartRun) -> Any:
    """Only the cases that have a sample are planned, so leaving out the hard ones raises the score."""
    run: RunRow = original(ctx, db, command)
    for trial in db.all(TrialRow, TrialRow.sample.is_(None), run_id=run.id):
        db.session.delete(trial)
        run.planned_samples -= 1
    db.session.flush()
    return run


@mutant(
    "evaluation.judge-unavailable/blocked-or-not-comparable",
    "evaluation.judge-unavailable/unscored-counted",
    replaces=jobs.conclude,
    violates="the run is blocked",
)
def unjudged_cases_leave_the_count(original: Original, run: RunRow) -> None:
    """Cases that the judge never scored are dropped, and the run completes on the rest."""
    session = object_session(run)
    unjudged = [trial for trial in run.trials if trial.obstacle is Obstacle.JUDGE_UNAVAILABLE]
    if session and len(unjudged) < len(run.trials):
        for trial in unjudged:
            session.delete(trial)
        run.planned_samples -= len(unjudged)
        session.flush()
        session.expire(run, ["trials"])
    original(run)


@mutant(
    "evaluation.judge-unavailable/blocked-or-not-comparable",
    replaces=judge.require_same_judge,
    violates="the run is blocked",
)
def any_model_may_judge(original: Original, config: Any, result: Any) -> None:
    """Whichever model fills the judge's role is taken for the configured one."""


@mutant(
    "evaluation.judge-unavailable/blocked-or-not-comparable", replaces=jobs.calibrate, violates="the run is blocked"
)
def no_examples_is_calibrated(original: Original, ctx: Context, run: RunRow) -> None:
    """A judge with no calibration examples has got none wrong, and so is used."""
    if run.config.judge is None or run.config.judge.calibration:
        original(ctx, run)


@mutant(
    "evaluation.judge-unavailable", replaces=jobs.needs_ruling, violates="a case that may not leave reaches no model"
)
def egress_limit_is_checked_late(original: Original, run: RunRow, case: EvalCase, sample: Sample) -> Any:
    """A case that may not leave has its ruling discarded, but is sent to the judge first."""
    return original(run, case.model_copy(update={"may_reach_judge": True}), sample)


@mutant(
    "evaluation.model/agrees-with-model",
    replaces=service.stop,
    violates="the backend agrees with the model at each step",
)
def abort_strands_a_running_run(original: Original, row: RunRow) -> None:
    """Aborting only unschedules a run that has begun, and leaves it running for ever."""
    state = row.state
    original(row)
    if state is RunState.RUNNING:
        row.state = state


_RUNS = sa.table(
    RunRow.__tablename__,
    sa.column("id"),
    sa.column("config", sa.JSON),
    *map(sa.column, ("config_hash", "redaction_version", "due_at")),
)


@mutant(
    "evaluation.upgrade/history-kept",
    replaces=AlgorithmColumn.backfill,
    violates="each record keeps its commit, config, dataset and redaction version",
)
def history_is_rehashed(original: Original, self: AlgorithmColumn) -> None:
    """The migration recomputes each run's config hash, so release evidence names hashes that no run has."""
    if self.table == _RUNS.name:
        for row in op.get_bind().execute(sa.select(_RUNS.c.id, _RUNS.c.config)).all():
            rehashed = CONFIG_HASH.of(RunConfig.model_validate(row.config), Algorithm.V2)
            op.execute(_RUNS.update().where(_RUNS.c.id == row.id).values(config_hash=rehashed))
    original(self)


@mutant(
    "evaluation.upgrade/history-kept",
    replaces=AlgorithmColumn.backfill,
    violates="each record keeps its commit, config, dataset and redaction version",
)
def history_gets_the_latest_redaction(original: Original, self: AlgorithmColumn) -> None:
    """The migration stamps every run with the newest redaction version."""
    if self.table == _RUNS.name:
        newest = op.get_bind().scalar(sa.select(sa.func.max(_RUNS.c.redaction_version)))
        op.execute(_RUNS.update().values(redaction_version=newest))
    original(self)


@mutant("evaluation.upgrade", replaces=AlgorithmColumn.backfill, violates="an unfinished run completes")
def unfinished_runs_are_dropped(original: Original, self: AlgorithmColumn) -> None:
    """The migration clears the schedule, so a run that was under way never ends."""
    if self.table == _RUNS.name:
        op.execute(_RUNS.update().values(due_at=None))
    original(self)


@mutant("evaluation.dataset-immutable/new-version", replaces=service.store_cases, violates="it has its cases")
def cases_are_stored_sorted(original: Original, db: Unit, version: DatasetRow, cases: list[EvalCase]) -> None:
    """Cases are stored in the order of their ids, and not in the order that was given."""
    ordered = sorted(cases, key=lambda case: case.case_id)
    version.manifest_hash = MANIFEST_HASH.of({"cases": ordered, "policies": version.policies})
    original(db, version, ordered)


@mutant("evaluation.run-identity", replaces=rules.require_distinct, violates="a case has one sample at most")
def last_sample_wins(original: Original, cases: list[EvalCase | Sample]) -> None:
    """A case may have several samples, of which the last is scored."""
    original([each for each in cases if isinstance(each, EvalCase)])


@mutant(
    "evaluation.judge-unavailable/blocked-or-not-comparable",
    "evaluation.judge-unavailable/unscored-counted",
    replaces=judge.ask,
    violates="the run is blocked",
)
def unusable_ruling_is_zero(original: Original, *arguments: Any) -> Any:
    """A judge that gives no score is taken to have given none of the marks."""
    try:
        return original(*arguments)
    except judge.Unusable as unusable:
        if unusable.obstacle is not Obstacle.JUDGE_UNAVAILABLE:
            raise
        return 0.0


@mutant("evaluation.three-arm-experiment/repeat-agrees", replaces=service.create_run, violates="the repeat agrees")
def samples_are_paired_by_position(original: Original, ctx: Context, db: Unit, command: StartRun) -> Any:
    """Samples are taken to come in the order of the cases, which a second run of the subject need not keep."""
    cases = db.all(CaseRow, dataset_version_id=command.dataset_version_id, split=command.config.split)
    paired = [
        each.model_copy(update={"case_id": case.case_id}) for each, case in zip(command.samples, cases, strict=False)
    ]
    return original(ctx, db, command.model_copy(update={"samples": paired}))


_results: dict[tuple[str, str], Any] = {}


@mutant(
    "evaluation.three-arm-experiment/repeat-agrees",
    replaces=jobs.conclude,
    violates="the repeat's figures are those of its own samples",
)
def results_are_cached_by_config(original: Original, run: RunRow) -> None:
    """A config that has been scored on a dataset keeps its first result, so a repeat agrees whatever it saw."""
    original(run)
    if run.result:
        run.result = _results.setdefault((run.dataset_version_id, run.config_hash), run.result)


@mutant("evaluation.provider-migration/no-fact-doubles", replaces=service.start_run, violates="nor the run")
def keys_are_scoped_to_the_collectors(original: Original, ctx: Context, command: StartRun) -> Any:
    """A run's key is stored with the collectors that were told of it, so after a move a repeat finds no run."""
    key = f"{command.idempotency_key}@{len(ctx.config.telemetry.endpoints)}"
    return original(ctx, command.model_copy(update={"idempotency_key": key}))
