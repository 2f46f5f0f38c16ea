"""Scores a run: calibration, then one case a step, then the result. Each step is one commit.

If the run has a system, each case has steps before that, until the system has given its sample.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from freezeproof_contracts.evaluation.datasets import EvalCase
from freezeproof_contracts.evaluation.lifecycles import RUN
from freezeproof_contracts.evaluation.runs import CaseResult, Metric, Obstacle, RunState, Sample
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Claim, Context, Unit
from freezeproof_reference.kit.store import new_id
from freezeproof_reference.owners.evaluation import conclusions, judge, materials, metrics, rules, summaries, systems
from freezeproof_reference.owners.evaluation.store import CaseRow, PlanRow, RunRow, TrialRow


def score(ctx: Context, claim: Claim) -> None:
    with ctx.read() as db:
        run = db.get(RunRow, claim.id)
        trial = next_trial(db, run)
        case = EvalCase.model_validate(db.get(CaseRow, trial.case_row_id)) if trial else None
    if run.state is RunState.CREATED:
        begin(ctx, claim, run)
    elif run.state is RunState.FAILED:
        call_off(ctx, claim, run)
    elif not (trial and case):
        with writing(ctx, claim) as db:
            conclude(row := db.claimed(RunRow, claim))
            note_end(ctx, db, row)
    elif materials.is_barred(ctx, trial):
        if trial.sample is None:
            systems.call_off(ctx, run)
        keep(ctx, claim, run, trial, systems.Seen(obstacle=Obstacle.WITHHELD))
    elif run.config.system and trial.sample is None:
        keep(ctx, claim, run, trial, systems.observe(ctx, run, trial, case, claim.fence))
    else:
        score_case(ctx, claim, run, trial, case)


def call_off(ctx: Context, claim: Claim, run: RunRow) -> None:
    systems.call_off(ctx, run)
    with writing(ctx, claim) as db:
        db.claimed(RunRow, claim).due_at = None


def keep(ctx: Context, claim: Claim, run: RunRow, trial: TrialRow, seen: systems.Seen) -> None:
    with ctx.write(materials.DATASETS) as db:
        advance(db, claim, run).due_at = ctx.after(seen.look_again_seconds)
        row = db.get(TrialRow, trial.id)
        row.agent_run_id = seen.agent_run_id or row.agent_run_id
        row.retrieval_id = seen.retrieval_id or row.retrieval_id
        if seen.sample:
            materials.keep_sample(db, row, seen.sample, row.materials)
        if seen.obstacle:
            row.done, row.obstacle = True, seen.obstacle


def writing(ctx: Context, claim: Claim) -> AbstractContextManager[Unit]:
    return ctx.write(f"lease/{claim.id}")


def next_trial(db: Unit, run: RunRow) -> TrialRow | None:
    waiting = db.select(TrialRow, run_id=run.id, done=False).order_by(TrialRow.position).limit(1)
    trial: TrialRow | None = db.session.scalar(waiting)
    return trial


def begin(ctx: Context, claim: Claim, run: RunRow) -> None:
    if Metric.JUDGE in run.config.metrics and not run.judge_obstacle:
        with consulting_judge(ctx, claim, run):
            calibrate(ctx, run)
    with writing(ctx, claim) as db:
        row = advance(db, claim, run)
        row.state, row.judge_agreement = RunState.RUNNING, run.judge_agreement
        row.started_at = db.now if ctx.speaks(V2) else None


def calibrate(ctx: Context, run: RunRow) -> None:
    config = run.config.judge
    if config is None or not config.calibration:
        raise judge.Unusable(Obstacle.JUDGE_UNCALIBRATED)
    run.judge_agreement = judge.agreement(ctx, run, config)
    if run.judge_agreement < config.min_agreement:
        raise judge.Unusable(Obstacle.JUDGE_UNCALIBRATED)


@contextmanager
def consulting_judge(ctx: Context, claim: Claim, run: RunRow) -> Iterator[None]:
    """Notes on `run` a judge that cannot be used. While attempts are left, a refusal ends the step, to be retried."""
    try:
        yield
    except judge.Unusable as unusable:
        run.judge_obstacle = unusable.obstacle
    except Refusal:
        if run.judge_attempts + 1 >= ctx.limits.max_attempts:
            run.judge_obstacle = Obstacle.JUDGE_UNAVAILABLE
            return
        with writing(ctx, claim) as db:
            db.claimed(RunRow, claim).judge_attempts += 1
        raise


def score_case(ctx: Context, claim: Claim, run: RunRow, trial: TrialRow, case: EvalCase) -> None:
    ruling = None
    if trial.sample and run.config.judge and needs_ruling(run, case, trial.sample):
        with consulting_judge(ctx, claim, run):
            ruling = judge.ask(ctx, run, run.config.judge, trial.id, case.input, trial.sample.answer, trial.materials)
    result = result_of(run, case, trial.sample, ruling)
    with writing(ctx, claim) as db:
        advance(db, claim, run)
        row = db.get(TrialRow, trial.id)
        row.done, row.scores, row.obstacle, row.gates_failed = True, result.scores, result.obstacle, result.gates_failed


def needs_ruling(run: RunRow, case: EvalCase, sample: Sample) -> bool:
    return Metric.JUDGE in run.config.metrics and case.may_reach_judge and not (run.judge_obstacle or sample.failed)


def result_of(run: RunRow, case: EvalCase, sample: Sample | None, ruling: float | None) -> CaseResult:
    if sample is None:
        return CaseResult(case_id=case.case_id, scores={}, obstacle=Obstacle.NO_SAMPLE, gates_failed=[])
    scores = metrics.deterministic_scores(run.config.metrics, case, sample)
    obstacle = None
    if Metric.JUDGE in run.config.metrics:
        obstacle = run.judge_obstacle if case.may_reach_judge else Obstacle.EGRESS_FORBIDDEN
        scores[Metric.JUDGE] = ruling or 0.0  # With no obstacle, only a failed sample has no ruling.
    elif not scores:
        obstacle = Obstacle.NO_METRIC_APPLIED
    gates = metrics.gates_failed(case, sample)
    return CaseResult(case_id=case.case_id, scores={} if obstacle else scores, obstacle=obstacle, gates_failed=gates)


def advance(db: Unit, claim: Claim, run: RunRow) -> RunRow:
    """Ends a step, keeping what it learnt of the judge, and makes the next one due."""
    row = db.claimed(RunRow, claim)
    row.judge_obstacle, row.judge_attempts, row.due_at = run.judge_obstacle, 0, db.now
    return row


def conclude(run: RunRow) -> None:
    trials = run.trials
    run.blocked_reason = rules.blocked_reason(trials)
    run.result = None if run.blocked_reason else summaries.result_of(run.config, trials)
    run.state, run.due_at = RunState.BLOCKED if run.blocked_reason else RunState.COMPLETED, None


def note_end(ctx: Context, db: Unit, run: RunRow) -> None:
    """The last arm to end concludes its experiment. The plan is locked, so of two that end at once, one is last."""
    run.finished_at = db.now if ctx.speaks(V2) else None
    if run.plan_id:
        plan = db.locked(PlanRow, run.plan_id)
        arms = [db.get(RunRow, each) for each in plan.run_ids]
        if all(RUN.allows(each.state, "compare") for each in arms):
            experiment = conclusions.experiment_of(arms, plan.variable)
            experiment.idempotency_key = new_id()
            plan.experiment_id = db.add(experiment).id
