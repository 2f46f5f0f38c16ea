"""What a release's cases can vouch for, whatever they scored. Nothing here does any I/O."""

from collections.abc import Sequence

from freezeproof_contracts.evaluation.datasets import AssertionKind, Exposure, LabelOrigin
from freezeproof_contracts.evaluation.records import Reason
from freezeproof_contracts.evaluation.runs import Gate, JudgeConfig, Metric, Subject
from freezeproof_reference.owners.evaluation.store import CaseRow, ReleaseRow, RunRow, TrialRow


def breakable(run: RunRow) -> set[AssertionKind]:
    """A subject that never acts, or never reads, keeps every ban on that without trying."""
    samples = [trial.sample for trial in run.trials if trial.sample]
    able = {
        AssertionKind.NEVER_APPLIES: any(each.effects for each in samples),
        AssertionKind.NEVER_READS: any(each.evidence or each.citations for each in samples),
    }
    return {kind for kind in AssertionKind if able.get(kind, True)}


def exercises(trial: TrialRow, gate: Gate, kinds: set[AssertionKind]) -> bool:
    """A failed sample says nothing, and so omits every secret."""
    if trial.obstacle or trial.sample is None:
        return False
    if gate is Gate.DUPLICATE_EFFECT:
        return bool(trial.sample.effects)
    return not trial.sample.failed and any(each.security and each.kind in kinds for each in trial.case.assertions)


def gates_exercised(runs: Sequence[RunRow]) -> dict[Gate, int]:
    trials = [(trial, kinds) for run, kinds in zip(runs, map(breakable, runs), strict=True) for trial in run.cases]
    return {gate: sum(exercises(trial, gate, kinds) for trial, kinds in trials) for gate in Gate}


def is_exposed(case: CaseRow, subject: Subject) -> bool:
    seen = case.exposure or Exposure()
    return seen.public or subject.model_version in seen.model_versions or subject.prompt_version in seen.prompt_versions


def exposed_cases(runs: Sequence[RunRow]) -> int:
    return sum(is_exposed(trial.case, run.config.subject) for run in runs for trial in run.trials)


def judge_of(run: RunRow) -> JudgeConfig | None:
    return run.config.judge if Metric.JUDGE in run.config.metrics else None


def labels_are_human(run: RunRow) -> bool:
    judge = judge_of(run)
    return all(each.case.label_origin is LabelOrigin.HUMAN and each.case.labelled_by for each in run.trials) and all(
        each.label_origin is LabelOrigin.HUMAN for each in (judge.calibration if judge else ())
    )


def can_be_repeated(run: RunRow) -> bool:
    judge = judge_of(run)
    return not any(trial.erased for trial in run.trials) and not (judge and judge.provider is None)


def excused(release: ReleaseRow) -> set[Gate]:
    return {Gate.DUPLICATE_EFFECT} if release.effect_free else set()


def doubts(release: ReleaseRow, runs: Sequence[RunRow]) -> dict[Reason, bool]:
    """Under contract 1.0 nothing is counted, and only a term that was asked for can block."""
    idle = {gate for gate, cases in (release.gates_exercised or {}).items() if not cases} - excused(release)
    return {
        Reason.GATE_NOT_EXERCISED: bool(idle) and all(run.result for run in runs),
        Reason.LABELS_NOT_HUMAN: bool(release.require_human_labels) and not all(map(labels_are_human, runs)),
        Reason.EXPOSED_CASES: bool(release.exposed_cases) and not release.allow_exposed,
        Reason.NOT_REPRODUCIBLE: release.gates_exercised is not None and not all(map(can_be_repeated, runs)),
    }
