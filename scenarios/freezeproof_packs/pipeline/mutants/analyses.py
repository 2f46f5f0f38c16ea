"""Mistakes in what an analyst is shown, and in what is kept of its advice."""

from collections.abc import Iterable
from typing import Any

from freezeproof_mutants import Original, mutant
from freezeproof_packs.pipeline.contracts.analysis import Advice, Analysis, Workspace
from freezeproof_packs.pipeline.contracts.answers import Payoff
from freezeproof_packs.pipeline.contracts.directing import Analyze
from freezeproof_packs.pipeline.contracts.records import ArtifactType, NextAction
from freezeproof_packs.pipeline.reference import advice, analyses, director, jobs, layout, steps
from freezeproof_packs.pipeline.reference.model_calls import Outcome
from freezeproof_packs.pipeline.reference.planning import Facts, Task
from freezeproof_packs.pipeline.reference.rules import Heads, Slot
from freezeproof_packs.pipeline.reference.runs import RunState
from freezeproof_packs.pipeline.reference.store import AnalysisRow, ArtifactRow, CommandRow
from freezeproof_reference.kit import Claim, Context


@mutant(
    "pipeline.takeover-is-analysed/analysis-first",
    replaces=jobs.take_inventory,
    violates="the takeover has one analysis",
)
def a_takeover_only_counts(original: Original, state: RunState) -> None:
    """A directed book is taken over as any other, with an inventory and no analysis."""
    state.run.directed = False
    original(state)
    state.run.directed = True


@mutant(
    "pipeline.takeover-is-analysed/inventory",
    replaces=director.still_to_make,
    violates="it lists what is missing, stale and protected",
)
def all_that_is_absent_is_missing(original: Original, facts: Facts) -> Any:
    """A chapter that was written elsewhere is said to lack its draft."""
    return [*original(facts), *(Slot(ArtifactType.DRAFT, chapter) for chapter in facts.chapters)]


@mutant(
    "pipeline.takeover-is-analysed/smallest-step",
    replaces=steps.urgency,
    violates="the possible steps are listed smallest first",
)
def planning_always_comes_first(original: Original, task: Task) -> tuple[float, int]:
    """The plan is completed before any chapter is, however little the chapter lacks."""
    nearness, chapter = original(task)
    return -nearness, chapter


@mutant(
    "pipeline.motive-edit-impact/affected-named",
    replaces=advice.made_stale,
    violates="all that rests on the motive is named",
)
def the_model_alone_says_what_is_affected(original: Original, heads: Heads, edited: Slot) -> set[Slot]:
    """The ledger's dependencies are not consulted."""
    return set()


@mutant(
    "pipeline.motive-edit-impact/smallest-repair", replaces=advice.repair_path, violates="each comes after its inputs"
)
def the_path_is_sorted_by_name(original: Original, facts: Facts, affected: set[Slot]) -> list[Slot]:
    """The repair path is tidied, and loses its order."""
    return sorted(original(facts, affected))


@mutant(
    "pipeline.motive-edit-impact/written-chapters-stay",
    replaces=layout.is_spared,
    violates="the written chapter is left alone",
)
def a_new_plan_rewrites_the_book(original: Original, heads: Heads, changed: Slot, dependent: Slot) -> bool:
    """A change of plan makes the written chapters stale too."""
    return False


@mutant(
    "pipeline.polish-keeps-the-plan/no-planning",
    replaces=advice.within_reach,
    violates="no part of the plan is called affected",
)
def the_model_may_reopen_the_plan(original: Original, heads: Heads, edited: Slot, named: Slot) -> bool:
    """Whatever the model names is affected, so long as it exists."""
    return named in heads


@mutant(
    "pipeline.polish-keeps-the-plan/review-or-sync",
    replaces=advice.meets_a_gate,
    violates="replacing the polished chapter needs an approval",
)
def the_model_says_what_is_safe(original: Original, facts: Facts, edit: ArtifactRow, path: list[Slot]) -> bool:
    """A path that replaces a person's text is called safe, since the model said so."""
    return False


@mutant(
    "pipeline.lost-foreshadowing/model-sees-the-edit",
    replaces=analyses.prompt_for,
    violates="the model is shown both texts and the payoffs",
)
def only_the_new_text_is_shown(original: Original, state: RunState, row: AnalysisRow) -> str:
    """The model is not shown the version before, so it cannot see what was deleted."""
    return "\n\n# ".join(each for each in original(state, row).split("\n\n# ") if "before the edit" not in each)


@mutant(
    "pipeline.lost-foreshadowing/payoffs-named",
    replaces=advice.resting_on,
    violates="the payoff and its chapter's task sheet are named, with what else the model found",
)
def the_planting_chapter_is_named(original: Original, lost: Iterable[Payoff], chapters: int) -> Any:
    """The task sheet that is named is that of the chapter which was edited."""
    return original([each.model_copy(update={"paid_in": each.planted_in}) for each in lost], chapters)


_prompts: dict[str, str] = {}


@mutant(
    "pipeline.what-next/from-the-facts",
    replaces=analyses.prompt_for,
    violates="the model is shown the run as it stands",
)
def the_workspace_is_remembered(original: Original, state: RunState, row: AnalysisRow) -> str:
    """The facts are gathered once for a run, and shown for every later question."""
    return _prompts.setdefault(state.run.id, original(state, row))


@mutant(
    "pipeline.what-next/model-decides", replaces=analyses.conclude, violates="no advice is made up when the model fails"
)
def a_rule_stands_in_for_the_model(original: Original, state: RunState, row: AnalysisRow, outcome: Outcome) -> None:
    """If the model fails, the planner's next step is passed off as its advice."""
    original(state, row, outcome if outcome.text else Outcome(Advice(explanation="Go on.").model_dump_json()))


@mutant(
    "pipeline.what-next/unsafe-is-overruled",
    replaces=advice.can_be_followed,
    violates="advice that the run cannot follow is overruled",
)
def only_the_command_is_vetted(original: Original, advised: Advice, facts: Workspace, usual: NextAction) -> Any:
    """A step whose inputs do not exist is recommended."""
    return original(advised.model_copy(update={"step": None}), facts, usual)


@mutant("pipeline.what-next/one-step", replaces=jobs.go_on, violates="one step is taken alone")
def the_chosen_step_is_only_the_first(original: Original, state: RunState, command: CommandRow) -> None:
    """A step that was chosen out of turn is followed by all the others."""
    if command.only_step and command.only_step.chapter != state.run.first_chapter:
        command.only_step = None
    original(state, command)


@mutant("pipeline.what-next/by-a-worker", replaces=analyses.analyze, violates="the route asks no model")
def the_route_asks_the_analyst(original: Original, ctx: Context, request: Analyze) -> Analysis:
    """An analysis is one call, so the route makes it."""
    queued: Analysis = original(ctx, request)
    with ctx.write(request.run_id) as db:
        row = db.get(AnalysisRow, queued.id)
        row.worker, row.due_at = "route", ctx.after(ctx.limits.lease_seconds)
    analyses.answer(ctx, Claim(row.id, row.fence, "route"))
    return queued


@mutant(
    "pipeline.takeover-is-analysed/smallest-step",
    replaces=analyses.conclude,
    violates="an analyst that picks another is followed too",
)
def a_takeover_ignores_its_analyst(original: Original, state: RunState, row: AnalysisRow, outcome: Outcome) -> None:
    """The model is asked, and the planner's next step is recommended whatever it says."""
    original(state, row, outcome)
    if row.findings and row.idempotency_key is None:
        row.findings = row.findings.model_copy(update={"recommended": state.next_action()})


@mutant(
    "pipeline.lost-foreshadowing/payoffs-named",
    replaces=advice.impact,
    violates="what the model calls unsafe is not called safe",
)
def a_warning_is_dropped(original: Original, state: RunState, advised: Advice, edit: ArtifactRow) -> Any:
    """Going on is called safe unless a payoff is lost or an approval is needed."""
    return original(state, advised.model_copy(update={"safe_to_continue": True}), edit)
