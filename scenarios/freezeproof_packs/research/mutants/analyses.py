"""Mistakes about branches, burdens and issues."""

from collections.abc import Sequence
from typing import Any

from freezeproof_mutants import Original, mutant
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts.findings import Flaw
from freezeproof_packs.research.contracts.proposals import Branch, Burden, Claim
from freezeproof_packs.research.contracts.records import (
    ClaimDefect,
    JudgedElement,
    RunState,
    Step,
)
from freezeproof_packs.research.contracts.topics import Topic
from freezeproof_packs.research.reference import (
    branches,
    judging,
    rules,
    service,
    sufficiency,
)
from freezeproof_packs.research.reference.material import Material
from freezeproof_packs.research.reference.store import (
    CandidateRow,
    RunRow,
)
from freezeproof_reference.kit import Context


@mutant(
    "research.branch-rules/own-topics",
    replaces=branches.require_own_topics,
    violates="another branch's topic is refused",
)
def all_branches_share_their_topics(original: Original, *args: Any) -> None:
    """Any known topic is taken in any branch."""


@mutant(
    "research.branch-rules/needed-topics",
    replaces=branches.missing_topics,
    violates="each branch is told which topics it lacks, whatever the others have",
)
def a_topic_counts_for_every_branch(
    original: Original, branch: Branch, elements: Sequence[JudgedElement]
) -> list[Topic]:
    """Jurisdiction in the criminal procedure passes for jurisdiction in the civil."""
    return [topic for topic in original(branch, elements) if all(each.topic is not topic for each in elements)]


@mutant(
    "research.branch-rules/two-tracks",
    replaces=branches.track_of,
    violates="each administrative element is on its topic's track, and no other on any",
)
def track_ignores_the_branch(original: Original, branch: Branch, topic: Topic | None) -> Any:
    """Standing in a civil case is put on the administrative remedy track."""
    return original(Branch.ADMINISTRATIVE, topic)


@mutant("research.burden-of-proof/kept", replaces=judging.analysis, violates="each element keeps its burden")
def one_burden_for_the_whole_case(original: Original, *args: Any) -> Any:
    """The first element's burden is stored for all that have one."""
    row = original(*args)
    first = row.elements[0].burden
    row.elements = [each.model_copy(update={"burden": each.burden and first}) for each in row.elements]
    return row


@mutant(
    "research.burden-of-proof/civil-needs-one",
    replaces=branches.flaws_of,
    violates="a civil element with no burden is reported",
)
def defences_need_no_burden(original: Original, element: JudgedElement, held: Material) -> list[Flaw]:
    """Only what the claimant must show is asked for a burden."""
    excused = Flaw.BURDEN_MISSING if element.topic is Topic.DEFENCE else None
    return [each for each in original(element, held) if each is not excused]


@mutant(
    "research.burden-of-proof/rests-on-a-norm", replaces=branches.is_bound, violates="a burden with no norm is reported"
)
def a_shift_needs_no_rule(original: Original, burden: Burden, held: Material) -> bool:
    """The rule that allots a burden is checked, and the one that shifts it is not."""
    return rules.is_norm(burden.norm_id, held)


@mutant(
    "research.core-issues/plan-is-a-proposal",
    replaces=service.start_run,
    violates="the plan is kept whole, as a proposal",
)
def side_issues_are_dropped(original: Original, ctx: Context, command: research.StartRun) -> Any:
    """Only the core issues of a plan are stored."""
    plan = command.plan and {name: issue for name, issue in command.plan.items() if issue.core}
    return original(ctx, command.model_copy(update={"plan": plan}))


@mutant(
    "research.core-issues/uncovered-blocks",
    replaces=sufficiency.uncovered_issues,
    violates="a draft that leaves out a core issue is blocked",
)
def one_issue_covers_the_plan(
    original: Original, run: RunRow, claims: Sequence[Claim], defects: Sequence[ClaimDefect]
) -> Any:
    """A draft is complete once it names any issue."""
    return [] if any(each.issues for each in claims) else original(run, claims, defects)


@mutant(
    "research.core-issues/unknown-blocks",
    replaces=rules.names_an_unknown_issue,
    violates="an issue outside the plan is blocked",
)
def unknown_issues_are_passed_over(original: Original, *args: Any) -> bool:
    """A misspelt issue is ignored."""
    return False


@mutant(
    "research.structured-refusal/coverage",
    replaces=sufficiency.coverage,
    violates="the finalization says what was covered",
)
def coverage_lists_only_successes(original: Original, held: Material, candidates: Sequence[CandidateRow]) -> Any:
    """What could not be verified is left out of the coverage."""
    return original(held, [each for each in candidates if each.source_id])


@mutant(
    "research.structured-refusal/says-why",
    replaces=sufficiency.refusal_of_draft,
    violates="a validation gives each reason for a block, and no other",
)
def only_the_first_reason_is_given(original: Original, *args: Any) -> Any:
    """The agent learns of one obstacle at a time."""
    return original(*args)[:1]


@mutant(
    "research.branch-rules/two-tracks",
    replaces=branches.missing_topics,
    violates="one track is whole without the other",
)
def both_tracks_are_always_due(original: Original, branch: Branch, elements: Sequence[JudgedElement]) -> list[Topic]:
    """A question about the remedy alone is asked for the topics of legality too."""
    present = {each.topic for each in elements if each.branch is branch}
    return [topic for each in branches.checklists_of(branch) for topic in each.needs if topic not in present]


@mutant(
    "research.branch-rules/may-be-waived",
    replaces=rules.require_due,
    violates="an analysis that was made cannot be waived",
)
def a_waiver_is_one_more_analysis(original: Original, run: RunRow, step: Step) -> None:
    """An analysis with an unmet element can be put aside."""
    original(run, Step.ANALYSE if step is Step.WAIVE_ANALYSIS else step)


@mutant(
    "research.core-issues/uncovered-blocks",
    replaces=sufficiency.uncovered_issues,
    violates="a revision must cover them too",
)
def issues_stay_covered_once_answered(original: Original, run: RunRow, *args: Any) -> Any:
    """A revision may drop what the first answer said."""
    return [] if run.state is RunState.ANSWERED else original(run, *args)
