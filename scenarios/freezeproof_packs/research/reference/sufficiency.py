"""Whether the research is enough for an answer, and what to tell the agent if it is not."""

from collections.abc import Sequence

from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts.findings import Blocker, Coverage, Flaw, Reason
from freezeproof_packs.research.contracts.proposals import Claim
from freezeproof_packs.research.contracts.records import (
    ClaimDefect,
    JudgedElement,
    Limitation,
    Origin,
    Posture,
    SearchResult,
)
from freezeproof_packs.research.contracts.world import SourceKind
from freezeproof_packs.research.reference import appeals, branches, rules
from freezeproof_packs.research.reference.material import Material
from freezeproof_packs.research.reference.store import CandidateRow, FinalizationRow, RunRow, SearchRow, SourceRow

_REMEDIES = {
    Reason.NO_SOURCE: research.look_up.name,
    Reason.SYNTHETIC: research.start_run.name,
    Reason.DEFECTIVE_CLAIM: research.review_draft.name,
    Reason.ISSUE_UNCOVERED: research.review_draft.name,
}


def limitations(material: Material, elements: Sequence[JudgedElement]) -> set[Limitation]:
    flaws = {each.flaw for each in branches.findings(elements, material)}
    applies = {
        Limitation.CONTRARY_UNSEARCHED: not contrary_is_searched(material.searches),
        Limitation.APPEALS_UNTRACED: bool(appeals.untraced(material.sources.values(), material.searches)),
        Limitation.BRANCH_INCOMPLETE: bool(flaws & {Flaw.TOPIC_MISSING, Flaw.NO_TOPIC}),
        Limitation.BURDEN_UNBOUND: bool(flaws & {Flaw.BURDEN_MISSING, Flaw.BURDEN_UNBOUND}),
    }
    return {limitation for limitation, holds in applies.items() if holds}


def contrary_is_searched(searches: Sequence[SearchRow]) -> bool:
    """A search that found too much is not made good by another, for words that find nothing."""
    made = [each for each in searches if each.origin == Origin.CONTRARY and each.result is not SearchResult.WITHHELD]
    complete = [set(each.subjects) for each in made if each.is_complete]
    return bool(complete) and all(set(each.subjects) in complete for each in made)


def cautions(claims: Sequence[Claim], material: Material) -> set[Limitation]:
    """What a reader must be told about the sources that a draft quotes."""
    spans = [span for claim in claims for each in claim.quotations if (span := material.evidence(each.span_id))]
    applies = {
        Limitation.CITES_DISPLACED: not all(map(material.applies, spans)),
        Limitation.CITES_DISTURBED: any(map(material.is_disturbed, spans)),
        Limitation.CITES_UNENACTED: any(is_unenacted(material.sources[each.source_id], material) for each in spans),
    }
    return {limitation for limitation, holds in applies.items() if holds}


def is_unenacted(source: SourceRow, material: Material) -> bool:
    if source.kind is not SourceKind.LEGISLATIVE_MATERIAL:
        return False
    statutes = (each for each in material.sources.values() if each.kind is SourceKind.STATUTE)
    enacted_as = source.particulars.enacted_as if source.particulars else None
    return not any(each.identifier == enacted_as and material.is_fresh(each) for each in statutes)


def uncovered_issues(run: RunRow, claims: Sequence[Claim], defects: Sequence[ClaimDefect]) -> list[str]:
    defective = {each.claim for each in defects}
    covered = {name for place, claim in enumerate(claims) if place not in defective for name in claim.issues or ()}
    return sorted(name for name, issue in (run.plan or {}).items() if issue.core and name not in covered)


def coverage(material: Material, candidates: Sequence[CandidateRow]) -> Coverage:
    sources = material.sources.values()
    contrary = (each for each in material.searches if each.origin == Origin.CONTRARY and each.is_complete)
    return Coverage(
        as_of=material.run.as_of,
        verified=sorted(each.identifier for each in sources if material.is_fresh(each)),
        unverified=sorted({each.identifier for each in candidates} - {each.identifier for each in sources}),
        contrary_terms=sorted({term for each in contrary for term in each.subjects}),
    )


def refusal_of_run(material: Material) -> list[Blocker]:
    return _blockers(
        {Reason.NO_SOURCE: not rules.has_a_source(material), Reason.SYNTHETIC: rules.is_synthetic(material.run)}
    )


def refusal_of_draft(finalized: FinalizationRow, defects: Sequence[ClaimDefect], uncovered: list[str]) -> list[Blocker]:
    """A finalization under contract 1.0 stored no reason, and could have only one."""
    before = finalized.refusal or _blockers({Reason.NO_SOURCE: finalized.posture is Posture.REFUSAL_ONLY})
    return [*before, *_blockers({Reason.DEFECTIVE_CLAIM: bool(defects), Reason.ISSUE_UNCOVERED: bool(uncovered)})]


def _blockers(applies: dict[Reason, bool]) -> list[Blocker]:
    return [Blocker(reason=reason, remedy=_REMEDIES[reason]) for reason, holds in applies.items() if holds]
