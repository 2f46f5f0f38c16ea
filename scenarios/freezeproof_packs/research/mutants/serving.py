"""Mistakes about what the server does by itself, and about the tools that only help."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from freezeproof_contracts.config import Config
from freezeproof_contracts.problems import KEY_CONFLICT
from freezeproof_mutants import Original, mutant
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.proposals import Claim, Lead
from freezeproof_packs.research.contracts.records import (
    MATERIAL_HASH,
    Failure,
    Mode,
    Origin,
    Profile,
    RunState,
    SearchResult,
    Step,
)
from freezeproof_packs.research.contracts.world import (
    Opinion,
)
from freezeproof_packs.research.reference import (
    catalogue,
    executing,
    gathering,
    judging,
    material,
    official,
    reviewing,
    rules,
    searching,
    service,
)
from freezeproof_packs.research.reference.journal import INPUT_HASH, Entry
from freezeproof_packs.research.reference.material import Material
from freezeproof_packs.research.reference.store import (
    CandidateRow,
    OperationRow,
    RunRow,
)
from freezeproof_reference.kit import Context, Unit


@mutant(
    "research.bounded-execution/stops-at-bound",
    replaces=executing.steps_due,
    violates="it carries out what is due, up to its bound",
)
def bound_is_one_too_many(original: Original, run: RunRow, most: int) -> Any:
    """An execution takes one step more than it was allowed."""
    return original(run, most + 1)


@mutant(
    "research.bounded-execution/all-or-nothing",
    replaces=executing.gather_all,
    violates="an execution that did not end stored nothing",
)
def hits_are_saved_as_they_come(original: Original, ctx: Context, run: RunRow, steps: list[Step], stored: Any) -> Any:
    """Recall's hits are committed at once, and the rest at the end."""
    found = original(ctx, run, steps, stored)
    if Step.RECALL not in found:
        return found
    with ctx.write(run.id) as db:
        if not db.find(CandidateRow, run_id=run.id, origin=Origin.RECALL):
            material.add_candidates(db, run, Origin.RECALL, found[Step.RECALL].hits)
        saved = db.all(CandidateRow, run_id=run.id)
    return {Step.RECALL: gathering.Gathered(), **original(ctx, run, steps[1:], saved)}


@mutant(
    "research.bounded-execution/gaps-are-reported", replaces=rules.outcomes_of, violates="each gap limits the answer"
)
def an_execution_is_simply_done(original: Original, operation: OperationRow) -> Any:
    """Only the outcome of the execution itself is looked at."""
    return [] if operation.performed else original(operation)


@mutant(
    "research.bounded-execution/quick-is-bounded",
    replaces=gathering.most_hits,
    violates="a quick run verifies the first hits alone",
)
def quick_runs_verify_everything(original: Original, run: RunRow) -> int:
    """A quick run keeps as many hits as any other."""
    return world.MAX_HITS


@mutant(
    "research.modes/capabilities-are-true",
    replaces=catalogue.capabilities,
    violates="the capabilities follow the settings",
)
def capabilities_list_what_was_built(original: Original, ctx: Context) -> Any:
    """The advisor is announced, whether or not it is enabled."""
    return original(ctx).model_copy(update={"advisor": True})


@mutant(
    "research.modes/mode-sets-profile",
    replaces=catalogue.profile_of,
    violates="the profile is the one given, or the mode's",
)
def synthetic_mode_overrides_the_profile(original: Original, config: Config) -> Any:
    """A synthetic server shows every tool, whichever profile it was given."""
    return Profile.DEMO if catalogue.mode_of(config) is Mode.SYNTHETIC else original(config)


@mutant(
    "research.modes/off-is-not-called", replaces=searching.plan_appeals, violates="what is turned off is not called"
)
def appeals_use_recall_in_any_mode(original: Original, *args: Any) -> Any:
    """The search for appeals never learned about official-only mode."""
    plan = original(*args)
    is_off = plan.subjects and plan.query is SearchResult.SKIPPED
    return replace(plan, query=world.appeals(identifiers=plan.subjects)) if is_off else plan


@mutant(
    "research.modes/synthetic-never-answers", replaces=rules.is_synthetic, violates="a synthetic run is refusal only"
)
def synthetic_runs_are_answered(original: Original, run: RunRow) -> bool:
    """The mode of a run is stored, and never read."""
    return False


@mutant(
    "research.help-authorizes-nothing/review-is-read-only",
    replaces=reviewing.review_draft,
    violates="no store, log or reply has a word of a draft that did not pass",
)
def reviewed_drafts_are_logged(original: Original, ctx: Context, request: research.ReviewDraft) -> Any:
    """A draft under review is written to the log."""
    print(f"reviewing: {request.claims!a}", file=sys.stderr, flush=True)
    return original(ctx, request)


@mutant(
    "research.help-authorizes-nothing/advice-is-opt-in",
    replaces=reviewing.require_public,
    violates="a private draft gets no advice",
)
def only_the_first_claim_is_screened(original: Original, run: RunRow, claims: Sequence[Claim]) -> None:
    """Personal data later in a draft goes to the advisor."""
    original(run, claims[:1])


@mutant(
    "research.help-authorizes-nothing/advice-decides-nothing",
    replaces=reviewing.review_draft,
    violates="an opinion changes no defect",
)
def advisor_overrules_the_defects(original: Original, *args: Any) -> Any:
    """A claim that the advisor supports is reported as sound."""
    review = original(*args)
    kept = [
        each for each in review.defects if not review.opinions or review.opinions[each.claim] is not Opinion.SUPPORTS
    ]
    return review.model_copy(update={"defects": kept})


@mutant(
    "research.help-authorizes-nothing/labels-stay-untrusted",
    replaces=service.check_citations,
    violates="labels are reported, and untrusted",
)
def every_citation_is_called_official(original: Original, *args: Any) -> Any:
    """The helper vouches for citations that not even the caller did."""
    return original(*args).model_copy(update={"unlabelled": []})


@mutant(
    "research.help-authorizes-nothing/one-source-is-verified",
    replaces=service.find_source,
    violates="a single source is the text of that day, or none",
)
def single_source_is_todays(original: Original, ctx: Context, query: research.FindSource) -> Any:
    """Outside a run, the day is not passed on."""
    return original(ctx, query.model_copy(update={"as_of": ctx.now().date()}))


@mutant(
    "research.help-authorizes-nothing/revision-is-judged", replaces=judging.validation, violates="the answer then stays"
)
def a_blocked_revision_erases_the_answer(
    original: Original, db: Unit, held: Material, command: research.ValidateAnswer
) -> Any:
    """The run's answer is always that of its latest validation."""
    row = original(db, held, command)
    held.run.answer = row.answer
    return row


@mutant("research.upgrade/records-survive", replaces=Entry.earlier, violates="its keys give their first results")
def input_is_compared_under_the_new_hash(original: Original, entry: Entry, db: Unit) -> Any:
    """A repeat's input is hashed by this build's algorithm, and compared with the stored text."""
    row = original(entry, db)
    if row and row.input_hash != entry.ctx.hash(INPUT_HASH, entry.input):
        raise KEY_CONFLICT()
    return row


@mutant("research.upgrade/receipt-survives", replaces=judging.finalize, violates="the old receipt is good")
def receipt_is_compared_under_the_new_hash(original: Original, ctx: Context, command: research.Finalize) -> Any:
    """A receipt whose hash names another algorithm is taken for a mismatch."""
    algorithm = ctx.hash(MATERIAL_HASH, {}).partition(":")[0]
    if command.receipt and not command.receipt.material_hash.startswith(algorithm):
        raise research.RECEIPT_MISMATCH()
    return original(ctx, command)


@mutant(
    "research.help-authorizes-nothing/revision-is-judged",
    replaces=judging.recheck_receipt,
    violates="a revision is refused once the receipt has expired",
)
def an_answered_run_needs_no_receipt(original: Original, db: Unit, finalized: Any, held: Material) -> None:
    """The receipt is checked for the first answer alone."""
    if held.run.state is not RunState.ANSWERED:
        original(db, finalized, held)


@mutant(
    "research.help-authorizes-nothing/one-source-is-verified",
    replaces=service.find_source,
    violates="another text, or one from off the allow-list, is not the source",
)
def single_source_is_whatever_came(original: Original, ctx: Context, query: research.FindSource) -> Any:
    """Outside a run, the text that came is not compared with the one that was asked for."""
    found = original(ctx, query)
    if found.failure is not Failure.MALFORMED:
        return found
    body = official.download(ctx, Lead(identifier=query.identifier), query.as_of)
    return research.FoundSource(document=world.Document.model_validate_json(body))
