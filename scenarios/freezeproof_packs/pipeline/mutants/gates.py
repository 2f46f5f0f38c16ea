"""Mistakes in waiting for a person."""

from typing import Any

from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_mutants import Original, mutant
from freezeproof_packs.pipeline.contracts.lifecycles import GATE
from freezeproof_packs.pipeline.contracts.records import ArtifactType, GateKind, Status
from freezeproof_packs.pipeline.reference import jobs, service, steps
from freezeproof_packs.pipeline.reference.ledger import Ledger
from freezeproof_packs.pipeline.reference.planning import Facts, Plan, Question
from freezeproof_packs.pipeline.reference.runs import RunState
from freezeproof_packs.pipeline.reference.store import ArtifactRow, GateRow, StepRow
from freezeproof_reference.kit import require_transition


@mutant(
    "pipeline.approval-opens-one-gate/next-still-waits",
    replaces=service.pass_gate,
    violates="the next gate, and the other chapter's, still wait",
)
def approval_opens_every_gate(original: Original, state: RunState, gate: GateRow) -> None:
    """An approval is taken to be of the run."""
    for each in state.open_gates().values():
        original(state, each)


@mutant(
    "pipeline.approval-opens-one-gate/passes-once",
    replaces=require_transition,
    violates="the gate cannot be approved again",
)
def a_gate_is_approved_twice(original: Original, lifecycle: Lifecycle, state: str, event: str) -> None:
    """A second approval is stored as another command."""
    if lifecycle is not GATE:
        original(lifecycle, state, event)


@mutant(
    "pipeline.approval-opens-one-gate/waiting-not-running",
    replaces=RunState.status,
    violates="waiting is not shown as running",
)
def waiting_shows_as_running(original: Original, state: RunState) -> Any:
    """A run that has neither ended nor been stopped is called running."""
    status = original(state)
    return Status.RUNNING if status is Status.WAITING else status


@mutant(
    "pipeline.failure-is-local/one-repair", replaces=steps.may_repair, violates="a chapter is repaired once at most"
)
def repairs_never_end(original: Original, facts: Facts, chapter: int) -> bool:
    """Every failed review gets a repair."""
    return True


@mutant("pipeline.failure-is-local/others-go-on", replaces=steps.plan, violates="other chapters go on")
def one_failure_stops_the_book(original: Original, facts: Facts) -> Plan:
    """While one chapter needs a person, no other goes on."""
    plan: Plan = original(facts)
    return Plan([], plan.questions) if any(each.kind is GateKind.FAILED_REVIEW for each in plan.questions) else plan


@mutant(
    "pipeline.user-text-is-protected/stops-at-gate",
    replaces=steps.questions,
    violates="a new draft stops at a gate before a stale one that a person edited",
)
def stale_text_loses_its_protection(
    original: Original, facts: Facts, sources: list[ArtifactRow], replaces: ArtifactRow | None
) -> Any:
    """What is stale is made again, whoever wrote it."""
    return original(facts, sources, None if replaces and replaces.stale else replaces)


@mutant(
    "pipeline.user-text-is-protected/stops-at-gate",
    replaces=jobs.is_still_wanted,
    violates="a step under way does not overwrite an edit",
)
def protection_is_checked_only_at_the_start(original: Original, state: RunState, step: StepRow) -> bool:
    """A step saves its result over an edit that was made while the model was at work."""
    return True


@mutant(
    "pipeline.failure-is-local/repair-ticket",
    replaces=Ledger.note_failed_review,
    violates="the chapter that failed has one ticket, which names its repair",
)
def a_ticket_is_written_once(original: Original, ledger: Ledger, review: ArtifactRow) -> None:
    """A review that fails after the repair leaves the ticket saying that the chapter is repaired."""
    if review.chapter not in ledger.tickets:
        original(ledger, review)


@mutant(
    "pipeline.failure-is-local/then-a-person",
    replaces=Facts.allows,
    violates="a chapter that fails again is not committed",
)
def the_repair_is_the_last_word(original: Original, facts: Facts, question: Question) -> Any:
    """Once its one repair is spent, a chapter is committed whatever the review says."""
    spent = {row.id for slot, row in facts.heads.items() if slot.chapter in facts.repaired}
    return original(facts, question) or (question.kind is GateKind.FAILED_REVIEW and question.artifact_id in spent)


@mutant(
    "pipeline.user-text-is-protected/stops-at-gate",
    replaces=steps.questions,
    violates="planning stops at a gate before a task sheet that a person edited",
)
def only_prose_is_protected(
    original: Original, facts: Facts, sources: list[ArtifactRow], replaces: ArtifactRow | None
) -> Any:
    """A task sheet is taken for the machine's own, whoever wrote it."""
    return original(facts, sources, None if replaces and replaces.type is ArtifactType.TASK_SHEET else replaces)


@mutant(
    "pipeline.user-text-is-protected/stops-at-gate",
    replaces=steps.questions,
    violates="planning stops at a gate before characters that a person wrote",
)
def settings_are_not_protected(
    original: Original, facts: Facts, sources: list[ArtifactRow], replaces: ArtifactRow | None
) -> Any:
    """Only a chapter's own places are kept from being overwritten."""
    return original(facts, sources, replaces if replaces and replaces.chapter else None)
