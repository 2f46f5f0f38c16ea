"""Answers that evaluation's contract allows, and the reference does not give."""

import os
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from fastapi import FastAPI

from freezeproof_contracts.evaluation.operations import StartRun
from freezeproof_contracts.evaluation.records import Reason, RunBinding, Variable
from freezeproof_contracts.evaluation.runs import EvalRun, RunState
from freezeproof_contracts.evaluation.telemetry import EventStatus, Span
from freezeproof_mutants import Original
from freezeproof_mutants._replacing import replace
from freezeproof_reference.kit import Context, Observation
from freezeproof_reference.owners.evaluation import conclusions, judge, pipeline, rules, service
from freezeproof_reference.owners.evaluation.store import ExperimentRow, ReleaseRow, RunRow


def apply(app: FastAPI) -> None:
    replace(service.start_run, _replay_the_first_reply)
    replace(rules.require_room, _hint_at_no_wait)
    replace(judge.request_key, _ask_anew_after_a_restart)
    replace(conclusions.reasons_against, _give_the_reasons_that_follow)
    replace(conclusions.binding_of, _respell_the_budget)
    replace(conclusions.experiment_of, _list_the_last_arm_first)
    replace(pipeline.span_of, _make_plain_spans)
    replace(pipeline.Pipeline.observe, _count_only_recorded_events)


def _replay_the_first_reply(original: Original, ctx: Context, command: StartRun) -> EvalRun:
    """The protocol: "The same key with the same input returns the first result", which was a run not yet begun."""
    run: EvalRun = original(ctx, command)
    unscored = dict.fromkeys(("judge_agreement", "blocked_reason", "result", "started_at", "finished_at"))
    return run.model_copy(update={**unscored, "state": RunState.CREATED, "cases": [], "actual_samples": 0})


def _hint_at_no_wait(original: Original, unfinished: int, backlog: int, retry_seconds: int) -> None:
    """`retry_after_seconds` is "When trying again may help", and may be 0."""
    original(unfinished, backlog, 0)


def _ask_anew_after_a_restart(original: Original, run: RunRow, item: str) -> str:
    """After a crash "no case counts twice". A ruling that was never stored may be asked for again."""
    return f"{original(run, item)}/{os.getpid()}"


def _give_the_reasons_that_follow(
    original: Original, release: ReleaseRow, runs: Sequence[RunRow], everyone: Sequence[RunRow]
) -> list[Reason]:
    """`reasons` is "Every reason why it does not pass", in no order. A run that is not completed measured nothing."""
    found = set(original(release, runs, everyone))
    if any(run.result is None for run in runs):
        found.add(Reason.METRIC_NOT_MEASURED)
    if any(run.result is None for run in everyone[len(runs) :]):
        found.add(Reason.NOT_COMPARABLE)
    return [reason for reason in reversed(Reason) if reason in found]


def _respell_the_budget(original: Original, run: RunRow) -> RunBinding:
    """`budget` is "Its budget", an amount, with any number of decimals."""
    binding: RunBinding = original(run)
    return binding.model_copy(update={"budget": binding.budget and f"{Decimal(binding.budget).normalize():f}"})


def _list_the_last_arm_first(original: Original, runs: Sequence[RunRow], variable: Variable) -> ExperimentRow:
    """`differences` are "For each later arm and each class", in no order."""
    row: ExperimentRow = original(runs, variable)
    row.differences = row.differences[::-1]
    return row


def _make_plain_spans(original: Original, *observed: Any) -> Span:
    """An operation's span is "in the trace that the call's `traceparent` header names".

    That gives it no parent, and does not make a refusal an error.
    """
    span: Span = original(*observed)
    return span.model_copy(update={"parent_id": None, "status": EventStatus.OK, "error_class": None})


def _count_only_recorded_events(original: Original, self: pipeline.Pipeline, observation: Observation) -> None:
    """`export_status` has "Counts of the tenant's events", and an operation's own span need not be stored as one."""
    if self.sample(observation.trace.trace_id).keep:
        original(self, observation)
