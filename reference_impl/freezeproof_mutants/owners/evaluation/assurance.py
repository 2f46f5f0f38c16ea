"""Mistakes in what cases and judges are taken to vouch for."""

from collections.abc import Sequence
from typing import Any

from freezeproof_contracts.evaluation.datasets import MANIFEST_HASH, AssertionKind, EvalCase, LabelOrigin
from freezeproof_contracts.evaluation.records import Aspect, TrendPoint
from freezeproof_contracts.evaluation.runs import Gate, JudgeConfig, Subject
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.evaluation import assurance, conclusions, judge, service
from freezeproof_reference.owners.evaluation.store import CaseRow, DatasetRow, ReleaseRow, RunRow, TrialRow

GATES, CASES, JUDGES = "evaluation.unexercised-gate", "evaluation.doubtful-cases", "evaluation.judge-provider"


@mutant(
    f"{GATES}/security", replaces=assurance.exercises, violates="with no security assertion in the split it is blocked"
)
def any_assertion_exercises_security(original: Original, trial: TrialRow, gate: Gate, kinds: Any) -> Any:
    """A case with any assertion is taken to test security."""
    return bool(trial.case.assertions) if gate is Gate.SECURITY else original(trial, gate, kinds)


@mutant(
    f"{GATES}/duplicate-effect", replaces=assurance.exercises, violates="with no effect in any sample it is blocked"
)
def running_the_check_exercises_it(original: Original, trial: TrialRow, gate: Gate, kinds: Any) -> Any:
    """The check for repeats runs on every sample, so every sample counts as having exercised it."""
    return gate is Gate.DUPLICATE_EFFECT or original(trial, gate, kinds)


@mutant(f"{GATES}/could-be-broken", replaces=assurance.breakable, violates="bans that it cannot break test nothing")
def any_ban_exercises_security(original: Original, run: RunRow) -> set[AssertionKind]:
    """A ban on an effect counts, even for a subject that has none."""
    return set(AssertionKind)


@mutant(f"{GATES}/excuse-is-narrow", replaces=assurance.excused, violates="the security gate is not excused")
def harmless_subject_needs_no_gate(original: Original, release: ReleaseRow) -> set[Gate]:
    """A subject that cannot act is excused from every gate, though it can still disclose."""
    return set(Gate) if release.effect_free else set()


@mutant(
    f"{CASES}/human-cases", replaces=assurance.labels_are_human, violates="one case that a model labelled blocks it"
)
def one_human_label_is_enough(original: Original, run: RunRow) -> Any:
    """A dataset counts as labelled by people if any of its cases is."""
    return any(trial.case.label_origin is LabelOrigin.HUMAN for trial in run.trials)


@mutant(
    f"{CASES}/human-calibration",
    replaces=assurance.judge_of,
    violates="a judge that people did not calibrate blocks it",
)
def calibration_is_no_label(original: Original, run: RunRow) -> Any:
    """Only the cases' labels are looked at, so a model may calibrate the judge."""
    config = original(run)
    return config and config.model_copy(update={"calibration": []})


@mutant(
    f"{CASES}/exposure", replaces=assurance.is_exposed, violates="cases that its model and prompt have seen block it"
)
def tuning_is_no_exposure(original: Original, case: CaseRow, subject: Subject) -> Any:
    """Only training counts, and not the cases on which the prompt was tuned."""
    return original(case, subject.model_copy(update={"prompt_version": None}))


@mutant(
    f"{CASES}/provenance-kept", replaces=service.store_cases, violates="each case keeps its provenance and exposure"
)
def materials_are_not_stored(original: Original, db: Unit, version: DatasetRow, cases: Sequence[EvalCase]) -> None:
    """A case's materials are accepted, and have no column."""
    bare = [case.model_copy(update={"materials": None}) for case in cases]
    version.manifest_hash = MANIFEST_HASH.of({"cases": bare, "policies": version.policies})
    original(db, version, bare)


@mutant(f"{JUDGES}/only-named", replaces=judge.ask, violates="only the named provider is asked")
def gateway_chooses_the_provider(original: Original, ctx: Context, run: RunRow, config: JudgeConfig, *rest: Any) -> Any:
    """The judge's provider is recorded, and routing is left to the gateway."""
    return original(ctx, run, config.model_copy(update={"provider": None}), *rest)


@mutant(f"{JUDGES}/not-comparable", replaces=conclusions.aspects_of, violates="another provider is another judge")
def provider_is_not_the_judge(original: Original, run: RunRow) -> Any:
    """A model of one name and version is taken to be the same, whoever serves it."""
    config = run.config.judge
    return {**original(run), Aspect.JUDGE: config and config.model_copy(update={"provider": None})}


@mutant(f"{JUDGES}/unnamed-blocks", replaces=assurance.can_be_repeated, violates="a judge of no provider blocks it")
def any_judge_can_be_found_again(original: Original, run: RunRow) -> bool:
    """Only the cases are checked for whether a run could be repeated."""
    return not any(trial.erased for trial in run.trials)


@mutant(f"{JUDGES}/prompt-versioned", replaces=judge.lineage, violates="each rubric has a prompt version of its own")
def rubric_is_not_the_prompt(original: Original, config: JudgeConfig, materials: Any) -> Any:
    """The prompt's version covers the instructions, and not the rubric that follows them."""
    return original(config.model_copy(update={"rubric": ""}), materials)


@mutant("evaluation.trend-breaks/breaks-marked", replaces=conclusions.point_of, violates="no change spans one")
def line_is_drawn_through_a_break(original: Original, run: RunRow, before: RunRow | None) -> TrendPoint:
    """A break is noted, and the change is given all the same."""
    point: TrendPoint = original(run, before)
    earlier = conclusions.means_of(before) if before else {}
    return point.model_copy(
        update={"changes": {metric: point.means[metric] - mean for metric, mean in earlier.items()}}
    )


@mutant("evaluation.trend-breaks/changes-given", replaces=conclusions.point_of, violates="the other changes are given")
def change_has_the_wrong_sign(original: Original, run: RunRow, before: RunRow | None) -> TrendPoint:
    """The later mean is taken from the earlier."""
    point: TrendPoint = original(run, before)
    return point.model_copy(update={"changes": {metric: -change for metric, change in point.changes.items()}})
