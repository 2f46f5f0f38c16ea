"""Holds each branch of an analysis to its own checklist, and each burden of proof to a rule."""

from collections.abc import Iterator, Sequence

from freezeproof_packs.research.contracts.findings import Finding, Flaw
from freezeproof_packs.research.contracts.operations import MISPLACED_TOPIC
from freezeproof_packs.research.contracts.proposals import Branch, Burden, Issue
from freezeproof_packs.research.contracts.records import JudgedElement
from freezeproof_packs.research.contracts.topics import CHECKLISTS, Checklist, Topic, Track
from freezeproof_packs.research.reference import rules
from freezeproof_packs.research.reference.material import Material


def checklists_of(branch: Branch) -> list[Checklist]:
    return [each for each in CHECKLISTS if each.branch == branch]


def require_own_topics(issues: Sequence[Issue]) -> None:
    for issue in issues:
        own = [topic for each in checklists_of(issue.branch) for topic in each.topics]
        if stray := sorted({each.topic for each in issue.elements if each.topic and each.topic not in own}):
            raise MISPLACED_TOPIC(f"{issue.branch} has no {', '.join(stray)}; its topics are {', '.join(own)}")


def track_of(branch: Branch, topic: Topic | None) -> Track | None:
    return next((each.track for each in checklists_of(branch) if topic in each.topics), None)


def findings(elements: Sequence[JudgedElement], material: Material) -> list[Finding]:
    missing = (
        Finding(branch=branch, flaw=Flaw.TOPIC_MISSING, topic=topic)
        for branch in dict.fromkeys(each.branch for each in elements)
        for topic in missing_topics(branch, elements)
    )
    flawed = (
        Finding(branch=element.branch, flaw=flaw, element=place)
        for place, element in enumerate(elements)
        for flaw in flaws_of(element, material)
    )
    return [*missing, *flawed]


def missing_topics(branch: Branch, elements: Sequence[JudgedElement]) -> list[Topic]:
    present = {each.topic for each in elements if each.branch is branch}
    due = (each for each in checklists_of(branch) if each.track is None or present.intersection(each.topics))
    return [topic for each in due for topic in each.needs if topic not in present]


def flaws_of(element: JudgedElement, material: Material) -> Iterator[Flaw]:
    if element.topic is None:
        yield Flaw.NO_TOPIC
    if element.burden is None and element.branch is Branch.CIVIL:
        yield Flaw.BURDEN_MISSING
    if element.burden and not is_bound(element.burden, material):
        yield Flaw.BURDEN_UNBOUND


def is_bound(burden: Burden, material: Material) -> bool:
    return all(rules.is_norm(id, material) for id in (burden.norm_id, burden.shifted_by) if id)
