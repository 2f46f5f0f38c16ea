"""Mistakes in reviewing and repairing a directed book, and in limiting what a run may spend."""

from typing import Any

from freezeproof_mutants import Original, mutant
from freezeproof_packs.pipeline.contracts.records import ArtifactType, GateKind, Policy, StepKind, StepState
from freezeproof_packs.pipeline.reference import directed_steps, director, policy, service, steps
from freezeproof_packs.pipeline.reference.ledger import Ledger
from freezeproof_packs.pipeline.reference.model_calls import Outcome
from freezeproof_packs.pipeline.reference.planning import Facts, Plan, Task
from freezeproof_packs.pipeline.reference.policy import Gatekeeper
from freezeproof_packs.pipeline.reference.rules import Slot
from freezeproof_packs.pipeline.reference.runs import RunState
from freezeproof_packs.pipeline.reference.steps import StepModule
from freezeproof_packs.pipeline.reference.store import ArtifactRow, GateRow, RunRow, StepRow
from freezeproof_reference.kit import Context


@mutant(
    "pipeline.failed-review-gets-a-ticket/ticket",
    replaces=Ledger.scope_of,
    violates="the ticket gives the review, its scope and the remedy",
)
def a_ticket_ignores_other_chapters(original: Original, ledger: Ledger, review: ArtifactRow) -> list[int]:
    """What the reviewer says of other chapters is dropped."""
    return [review.chapter]


@mutant(
    "pipeline.failed-review-gets-a-ticket/book-goes-on",
    replaces=director.plan,
    violates="chapter 5 needs repair, and chapter 6 is finished",
)
def chapters_go_strictly_in_turn(original: Original, facts: Facts) -> Plan:
    """No chapter goes on while an earlier one waits for a person."""
    plan: Plan = original(facts)
    return Plan([], plan.questions) if plan.questions else plan


@mutant(
    "pipeline.second-failure-needs-a-person/waits",
    replaces=steps.may_repair,
    violates="a chapter is repaired once at most",
)
def a_directed_book_is_repaired_until_it_passes(original: Original, facts: Facts, chapter: int) -> Any:
    """The limit of one repair is kept only for books of the first kind."""
    return facts.directed or original(facts, chapter)


@mutant(
    "pipeline.second-failure-needs-a-person/repair-by-hand",
    replaces=directed_steps.Rewrite.sources,
    violates="it is made from the draft and the note",
)
def a_quality_repair_is_not_told_what_to_mend(
    original: Original, module: StepModule, facts: Facts, chapter: int
) -> Any:
    """The note only triggers the step, and is not among its inputs."""
    return original(module, facts, chapter)[:1]


@mutant(
    "pipeline.second-failure-needs-a-person/accept-the-risk",
    replaces=Ledger.note_risk,
    violates="only that chapter's ticket records a risk",
)
def an_accepted_risk_leaves_no_trace(original: Original, ledger: Ledger, chapter: int) -> None:
    """A failed draft that a person let through looks like one that was mended."""


@mutant(
    "pipeline.quality-steps/in-the-ledger",
    replaces=directed_steps.WriteContext.background,
    violates="and reads its background too",
)
def a_chapter_forgets_the_one_before(original: Original, module: StepModule, chapter: int) -> tuple[Slot, ...]:
    """The continuity is recorded, and never read."""
    return ()


@mutant("pipeline.quality-steps/titles-repaired", replaces=director.asked_by_note, violates="one step mends the titles")
def notes_are_read_only_in_chapters(original: Original, facts: Facts, chapter: int) -> Any:
    """Once a book is confirmed, a note about its titles is stored and never acted on."""
    return original(facts, chapter) if chapter or Slot(ArtifactType.PREMISE) not in facts.heads else None


@mutant(
    "pipeline.costly-work-is-gated/wide-range",
    replaces=Gatekeeper.wide_range,
    violates="by default, eleven chapters are not begun unasked",
)
def any_range_is_written(original: Original, keeper: Gatekeeper, task: Task) -> None:
    """The size of a run is left to the screen that starts it."""


@mutant(
    "pipeline.costly-work-is-gated/model-calls",
    replaces=Gatekeeper.model_calls,
    violates="an approval allows as many again",
)
def one_approval_allows_all_calls(original: Original, keeper: Gatekeeper, task: Task) -> Any:
    """The gate is remembered as passed, so it never closes again."""
    question = original(keeper, task)
    return None if question and keeper.facts.allows(question) else question


@mutant(
    "pipeline.costly-work-is-gated/recompute",
    replaces=Gatekeeper.recompute,
    violates="nothing is redone unasked after a big one",
)
def one_approval_allows_every_recompute(original: Original, keeper: Gatekeeper, edit_id: str | None) -> Any:
    """The approval is taken to be of recomputing, and not of one edit."""
    return None if any(each.kind is GateKind.RECOMPUTE for each in keeper.facts.approved) else original(keeper, edit_id)


@mutant(
    "pipeline.costly-work-is-gated/policy-by-command",
    replaces=service.pass_gate,
    violates="an approval leaves the policy as it was",
)
def an_approval_loosens_the_policy(original: Original, state: RunState, gate: GateRow) -> None:
    """Passing a gate also lifts the run's limit on recomputing."""
    original(state, gate)
    if state.run.policy:
        state.run.policy = state.run.policy.model_copy(update={"max_recomputed": 10_000})


@mutant(
    "pipeline.costly-work-is-gated/routes", replaces=policy.routed_role, violates="the draft alone goes to its own role"
)
def routes_are_only_stored(original: Original, chosen: Policy | None, kind: StepKind) -> None:
    """Every step asks its usual role."""


@mutant(
    "pipeline.quality-steps/in-the-ledger",
    replaces=steps.perform,
    violates="each is what its role answered when shown them",
)
def the_rolling_review_is_a_stub(original: Original, ctx: Context, run: RunRow, step: StepRow, given: str) -> Any:
    """The step and its artifact are recorded, and no model reads the chapters."""
    return Outcome("Nothing to report.") if step.kind is StepKind.ROLLING_REVIEW else original(ctx, run, step, given)


@mutant(
    "pipeline.costly-work-is-gated/model-calls",
    replaces=RunState.end_step,
    violates="a step that failed counts, and an analysis does not",
)
def failed_calls_are_free(original: Original, owner: RunState, step: StepRow, state: StepState) -> None:
    """Only the steps that succeed are counted, so retries can spend without limit."""
    counted = owner.run.model_calls
    original(owner, step, state)
    if state is StepState.FAILED:
        owner.run.model_calls = counted


@mutant(
    "pipeline.second-failure-needs-a-person/repair-by-hand",
    replaces=steps.StepModule.commit,
    violates="it is not taken for the automatic repair",
)
def both_repairs_are_one(original: Original, module: StepModule, ledger: Ledger, step: StepRow, text: str) -> Any:
    """A quality repair is entered in the ticket as the automatic one."""
    draft = original(module, ledger, step, text)
    if step.kind is StepKind.QUALITY_REPAIR and step.chapter in ledger.tickets:
        ledger.note_repair(draft)
    return draft
