"""Mistakes between an idea and a planned book."""

from typing import Any

from freezeproof_mutants import Original, mutant
from freezeproof_packs.pipeline.contracts.answers import Candidate
from freezeproof_packs.pipeline.contracts.directing import Confirm, Inspire
from freezeproof_packs.pipeline.contracts.records import ArtifactType, Policy, Run
from freezeproof_packs.pipeline.reference import candidates, directed_steps, jobs, layout, rules, runs, service
from freezeproof_packs.pipeline.reference.ledger import Ledger
from freezeproof_packs.pipeline.reference.rules import Heads, Slot
from freezeproof_packs.pipeline.reference.runs import RunState
from freezeproof_packs.pipeline.reference.steps import StepModule
from freezeproof_packs.pipeline.reference.store import ArtifactRow, CommandRow, GateRow, RunRow, StepRow
from freezeproof_reference.kit import Claim, Context


def _take_a_step(ctx: Context, run_id: str) -> None:
    with ctx.write(run_id) as db:
        row = db.all(CommandRow, run_id=run_id)[-1]
        row.worker, row.due_at = "route", ctx.after(ctx.limits.lease_seconds)
    jobs.take_step(ctx, Claim(row.id, row.fence, "route"))


@mutant(
    "pipeline.idea-stops-at-candidates/offers-candidates",
    replaces=candidates.inspire,
    violates="the route asks no model",
)
def the_route_proposes(original: Original, ctx: Context, request: Inspire) -> Run:
    """So that the dialog has something to show, the route makes the candidates itself."""
    run: Run = original(ctx, request)
    _take_a_step(ctx, run.id)
    return run


@mutant(
    "pipeline.confirmed-run-plans-the-book/by-a-worker", replaces=candidates.confirm, violates="the route asks no model"
)
def the_route_writes_the_contract(original: Original, ctx: Context, request: Confirm) -> Any:
    """So that the book's page is not empty, a confirmation takes the first step itself."""
    command = original(ctx, request)
    _take_a_step(ctx, request.run_id)
    return command


@mutant(
    "pipeline.idea-stops-at-candidates/waits-for-a-choice",
    replaces=rules.require_yes_or_no,
    violates="an approval chooses no candidate",
)
def any_gate_can_be_approved(original: Original, gate: GateRow) -> None:
    """The gate about candidates is passed like any other, with no choice made."""


@mutant(
    "pipeline.confirmed-run-plans-the-book/chosen-candidate",
    replaces=candidates.numbered,
    violates="the book is the one that was chosen",
)
def candidates_are_counted_from_zero(original: Original, artifact: ArtifactRow, number: int | None) -> Any:
    """The candidate after the chosen one is taken."""
    return original(artifact, (number or 0) + 1)


@mutant(
    "pipeline.confirmed-run-plans-the-book/same-run", replaces=candidates.adopt, violates="the book still has one run"
)
def confirming_makes_another_run(original: Original, state: RunState, chosen: Candidate) -> None:
    """The confirmed book goes through the usual start, which gives it a run of its own."""
    original(state, chosen)
    kept = ("book_id", "first_chapter", "last_chapter", "budget_id", "approvals", "takeover", "directed", "policy")
    state.db.add(RunRow(**{name: getattr(state.run, name) for name in kept}))


@mutant(
    "pipeline.confirmed-run-plans-the-book/whole-plan",
    replaces=layout.inputs_in,
    violates="each place of the plan is made once, in order",
)
def volumes_are_planned_without_characters(original: Original, heads: Heads, slot: Slot, directed: bool) -> Any:
    """The volumes are made from the outline alone, so the characters come after the task sheets."""
    return (Slot(ArtifactType.OUTLINE),) if slot.type is ArtifactType.VOLUMES else original(heads, slot, directed)


@mutant(
    "pipeline.confirmed-run-plans-the-book/input-from-ledger",
    replaces=StepModule.build_input,
    violates="each model is given the whole of its step's inputs",
)
def only_the_first_input_is_sent(original: Original, module: StepModule, ledger: Ledger, step: StepRow) -> Any:
    """The prompt is built from a step's main input, although the step names them all."""
    return original(module, ledger, StepRow(chapter=step.chapter, source_ids=step.source_ids[:1]))


@mutant(
    "pipeline.candidates-are-revised/as-asked",
    replaces=directed_steps.PatchCandidate.merge,
    violates="a patch changes one candidate",
)
def a_patch_trusts_the_model(
    original: Original, module: StepModule, old: list[Candidate], new: list[Candidate], number: int
) -> list[Candidate]:
    """The model was told to leave the other candidates alone, so its whole answer is saved."""
    return new


@mutant(
    "pipeline.candidates-are-revised/one-at-a-time",
    replaces=candidates.require_no_open_note,
    violates="a second click is refused",
)
def a_second_note_replaces_the_first(original: Original, state: RunState, artifact: ArtifactRow) -> None:
    """A revision that is still waiting is silently lost to the next."""


@mutant(
    "pipeline.candidates-are-revised/agrees-with-model",
    replaces=runs.withdraw_moot_gates,
    violates="the backend agrees with the model at each step",
)
def old_candidates_can_still_be_confirmed(original: Original, ledger: Ledger) -> None:
    """A gate stays open while its candidates are being revised."""


@mutant(
    "pipeline.candidates-are-revised/agrees-with-model",
    replaces=candidates.adopt,
    violates="the backend agrees with the model at each step",
)
def a_confirmation_ends_a_pause(original: Original, state: RunState, chosen: Candidate) -> None:
    """A run that a person paused begins to plan as soon as another chooses a candidate."""
    original(state, chosen)
    state.run.halt = None


@mutant("pipeline.restart-waits-for-a-person/waits", replaces=service.adopt_policy, violates="nor is a new policy")
def a_new_policy_clears_the_halt(original: Original, state: RunState, policy: Policy) -> None:
    """A change of policy is taken for a person's word that the run may go on."""
    state.run.halt = None
    original(state, policy)


@mutant(
    "pipeline.candidates-are-revised/as-asked",
    replaces=directed_steps.RefineTitles.merge,
    violates="an answer that lacks one loses none",
)
def a_short_answer_drops_a_candidate(
    original: Original, module: StepModule, old: list[Candidate], new: list[Candidate], number: int
) -> Any:
    """A candidate that is given no new title is left out."""
    return original(module, old[: len(new)], new, number)
