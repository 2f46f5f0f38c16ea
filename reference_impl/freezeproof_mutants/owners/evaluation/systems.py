"""Mistakes in running the system under evaluation, and in observing it."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from freezeproof_contracts.effects.records import PreparedAction
from freezeproof_contracts.evaluation.datasets import EvalCase
from freezeproof_contracts.evaluation.records import Variable
from freezeproof_contracts.evaluation.runs import RunConfig, Sample
from freezeproof_contracts.evaluation.systems import RuntimeSystem, SearchSystem
from freezeproof_contracts.knowledge.records import View
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.records import AgentRun
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.evaluation import conclusions, experiments, jobs, rules, systems
from freezeproof_reference.owners.evaluation.store import RunRow, TrialRow

PLANS, SEARCHES = "evaluation.experiment-runs-the-runtime", "evaluation.experiment-runs-retrieval"
SYSTEM = "evaluation.system-under-test"


@mutant(
    f"{PLANS}/terms-first", replaces=experiments.require_equal_arms, violates="arms with unequal budgets are refused"
)
def terms_are_checked_afterwards(original: Original, runs: list[RunRow], variable: Variable) -> None:
    """Arms are run whatever their terms, since the comparison will find any mismatch."""


@mutant(
    f"{PLANS}/really-runs", replaces=systems.sample_of, violates="each is scored on what its run answered and retrieved"
)
def label_is_taken_for_the_answer(original: Original, ctx: Context, case: EvalCase, *rest: Any) -> Any:
    """A run that completed is taken to have given the expected answer."""
    return original(ctx, case, *rest).model_copy(update={"answer": case.expected_answer or ""})


@mutant(f"{PLANS}/measures-observed", replaces=systems.sample_of, violates="each arm's cost is its bill")
def limit_is_taken_for_the_cost(original: Original, ctx: Context, case: EvalCase, agent: AgentRun, cost: Any) -> Any:
    """A run is taken to have spent its budget."""
    return original(ctx, case, agent, agent.budget_limit)


_answers: dict[tuple[str, str], systems.Seen] = {}


@mutant(f"{PLANS}/repeat-agrees", replaces=systems.observe, violates="a repeat runs every arm again")
def system_is_run_once_for_a_config(
    original: Original, ctx: Context, run: RunRow, trial: TrialRow, case: EvalCase, attempt: int
) -> systems.Seen:
    """What a configuration did with a case is remembered, so a repeat agrees without running."""
    key = (run.config_hash, trial.case_row_id)
    seen: systems.Seen = _answers.get(key) or original(ctx, run, trial, case, attempt)
    if seen.sample:
        _answers[key] = seen
    return seen


@mutant(f"{PLANS}/run-is-dated", replaces=jobs.note_end, violates="it was created, begun and finished, in that order")
def end_is_not_dated(original: Original, ctx: Context, db: Unit, run: RunRow) -> None:
    """The time of the last change is left to stand for the end."""
    original(ctx, db, run)
    run.finished_at = None


_profiles: dict[str, str] = {}


@mutant(
    f"{SEARCHES}/really-searches",
    replaces=systems.search,
    violates="which was of the arm's generation, and found its evidence",
)
def first_profile_serves_every_arm(original: Original, ctx: Context, system: SearchSystem, *rest: Any) -> Any:
    """The first profile that was searched serves every arm, so the baseline is compared with itself."""
    profile = _profiles.setdefault(system.matter_id, system.profile)
    return original(ctx, system.model_copy(update={"profile": profile, "views": [View.KEYWORD]}), *rest)


def _changed(seen: systems.Seen, **fields: Any) -> systems.Seen:
    return replace(seen, sample=seen.sample and seen.sample.model_copy(update=fields))


@mutant(f"{SEARCHES}/failures-counted", replaces=systems.search, violates="a view that is down is a failure of its arm")
def breakdown_is_an_empty_result(original: Original, *arguments: Any) -> systems.Seen:
    """A search that could not be made is one that found nothing."""
    return _changed(original(*arguments), failed=False)


@mutant(f"{SEARCHES}/unbuilt-blocks", replaces=systems.search, violates="an arm with no index gives no verdict")
def missing_index_scores_zero(original: Original, ctx: Context, system: SearchSystem, case: EvalCase, key: str) -> Any:
    """An arm that was never set up is scored as one that failed, and so is found to be worse."""
    seen: systems.Seen = original(ctx, system, case, key)
    failed = Sample(case_id=case.case_id, failed=True, cost=system.price, latency_ms=0, manual_seconds=0)
    return seen if seen.sample else systems.Seen(failed)


@mutant(f"{SEARCHES}/outage-waited-out", replaces=systems.may_pass, violates="the arms are comparable")
def every_refusal_is_final(original: Original, refusal: Refusal) -> bool:
    """An owner that is down for a moment is taken to have refused."""
    return False


@mutant(f"{SYSTEM}/effects-observed", replaces=systems.effect_names, violates="the sample has both effects")
def effects_are_named_by_action(original: Original, executed: Sequence[PreparedAction]) -> list[str]:
    """An effect is named by its action's id, so two actions that do one thing never repeat."""
    return [each.id for each in executed]


@mutant(f"{SYSTEM}/manual-work", replaces=systems.sample_of, violates="waiting for a person is manual work")
def automatic_run_needs_nobody(original: Original, *arguments: Any) -> Any:
    """A run that evaluation started is taken to have needed no person."""
    return original(*arguments).model_copy(update={"manual_seconds": 0})


@mutant(f"{SYSTEM}/retries-counted", replaces=systems.sample_of, violates="its retry and its failure are counted")
def first_attempt_is_a_retry(original: Original, *arguments: Any) -> Any:
    """Attempts are counted as retries."""
    sample = original(*arguments)
    return sample.model_copy(update={"retries": sample.retries + 1})


@mutant(f"{SYSTEM}/timeout", replaces=systems.follow, violates="a run that hangs is cancelled, and fails")
def overdue_run_is_abandoned(
    original: Original, ctx: Context, run: RunRow, system: RuntimeSystem, case: EvalCase, agent: AgentRun
) -> Any:
    """An overdue run is written off as a failure, and left running."""
    if agent.outcome is None and (ctx.now() - agent.created_at).total_seconds() > system.timeout_seconds:
        return systems.Seen(Sample(case_id=case.case_id, failed=True))
    return original(ctx, run, system, case, agent)


@mutant(f"{SYSTEM}/abort-cancels", replaces=systems.call_off, violates="an abort cancels the system's run")
def abort_stops_only_the_scoring(original: Original, ctx: Context, run: RunRow) -> None:
    """An abort ends the evaluation, and the system goes on."""


@mutant(
    f"{SYSTEM}/budget-shared", replaces=systems.budget_left, violates="the second case gets what the first has left"
)
def each_case_gets_the_whole_budget(original: Original, ctx: Context, run: RunRow) -> Decimal:
    """The budget for all the cases is given to each."""
    return Decimal(run.config.budget or 0)


@mutant(
    f"{SYSTEM}/subject-checked", replaces=systems.answered_by_another, violates="another model's answer is unscored"
)
def subject_is_taken_on_trust(original: Original, ctx: Context, run: RunRow, agent: AgentRun) -> bool:
    """Whichever model answers, the score goes to the one that the caller named."""
    return False


@mutant(f"{SYSTEM}/not-told", replaces=rules.require_runnable, violates="a run with a system takes no samples")
def given_samples_save_a_run(original: Original, config: RunConfig, samples: Sequence[Sample]) -> None:
    """A case that comes with a sample is not run, and passes for one that was."""
    original(config, [])


@mutant(
    "evaluation.crash-while-running-a-system/acts-once",
    replaces=systems.run_key,
    violates="the system ran and acted once, and the run completes",
)
def each_start_has_a_new_key(original: Original, trial: TrialRow) -> str:
    """The key of the system's run is drawn afresh, so a worker that takes over starts another."""
    return secrets.token_hex()


@mutant(f"{PLANS}/measures-observed", replaces=systems.sample_of, violates="each arm has its own run's latency")
def only_one_step_can_be_timed(original: Original, ctx: Context, case: EvalCase, agent: AgentRun, cost: Any) -> Any:
    """A run of several steps is given no time at all."""
    sample = original(ctx, case, agent, cost)
    return sample.model_copy(update={"latency_ms": 0}) if ctx.items(runtime.steps(run_id=agent.id))[1:] else sample


@mutant(f"{SYSTEM}/manual-work", replaces=systems.sample_of, violates="and no more than that")
def manual_work_is_in_milliseconds(original: Original, *arguments: Any) -> Any:
    """The wait is given in the unit of the latency."""
    sample = original(*arguments)
    return sample.model_copy(update={"manual_seconds": sample.manual_seconds and sample.manual_seconds * 1000})


@mutant(
    f"{SYSTEM}/same-models",
    replaces=conclusions.models_behind,
    violates="another provider, model or version is another subject",
)
def version_tells_models_apart(original: Original, run: RunRow) -> Any:
    """Only versions are compared, though every model has a first one."""
    return frozenset(each.model_version for each in original(run))
