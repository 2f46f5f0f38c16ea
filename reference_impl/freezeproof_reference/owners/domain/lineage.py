"""Which text draws on which. A seal, a purge and a scope all follow these links."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from freezeproof_contracts.domain.operations import Mutation, Write
from freezeproof_contracts.domain.records import Withheld
from freezeproof_reference.kit import Unit
from freezeproof_reference.owners.domain.store import DecisionRow, DependencyRow, ReceiptRow, VersionRow


def named_by(mutation: Mutation) -> set[str]:
    """The versions that it cites, rests on or revalidates."""
    if not isinstance(mutation, Write):
        return {mutation.version_id} if mutation.type == "revalidate" else set()
    named: set[str] = {link.version_id for draft in mutation.drafts for link in draft.rests_on}
    for citation in (each for draft in mutation.drafts for each in draft.citations):
        named.update(filter(None, (citation.document_version_id, citation.evidence_version_id)))
    return named


def links(db: Unit, matter_id: str) -> list[tuple[str, str]]:
    """From source to dependent, those that the dependent's own draft made. Added evidence has another receipt."""
    own = (DependencyRow.dependent_version_id == VersionRow.id, DependencyRow.receipt_id == VersionRow.receipt_id)
    chosen = db.select(VersionRow, *own, matter_id=matter_id)
    ends = chosen.with_only_columns(DependencyRow.source_version_id, VersionRow.id)
    return [(source, dependent) for source, dependent in db.session.execute(ends)]


def reach(start: Iterable[str], steps: Iterable[tuple[str, str]]) -> set[str]:
    onward: defaultdict[str, list[str]] = defaultdict(list)
    for here, there in steps:
        onward[here].append(there)
    found, waiting = set(), list(start)
    while waiting:
        if (here := waiting.pop()) not in found:
            found.add(here)
            waiting += onward[here]
    return found


def drawing_on(db: Unit, matter_id: str, version_ids: Collection[str]) -> set[str]:
    """These, and all that draws on them."""
    return reach(version_ids, links(db, matter_id)) if version_ids else set()


def drawn_on_by(db: Unit, matter_id: str, version_ids: Collection[str]) -> set[str]:
    """These, and all that they draw on."""
    return reach(version_ids, ((dependent, source) for source, dependent in links(db, matter_id)))


def withheld(db: Unit, matter_id: str, barred: Collection[str]) -> set[str]:
    erased = db.all(VersionRow, matter_id=matter_id, withheld=Withheld.ERASED)
    return drawing_on(db, matter_id, {*barred, *(each.id for each in erased)})


def decisions_on(db: Unit, matter_id: str, version_ids: set[str]) -> list[DecisionRow]:
    """Those that draw on these versions, and have a note."""
    if not version_ids:
        return []
    receipts = db.all(ReceiptRow, matter_id=matter_id)
    spent = {id for each in receipts if not version_ids.isdisjoint(each.version_ids) for id in each.human_decision_ids}
    decisions = db.all(DecisionRow, matter_id=matter_id)
    last = {each.proposal: each.number for each in decisions if each.id in spent}
    return [
        each
        for each in decisions
        if each.note and (each.number <= last.get(each.proposal, 0) or not version_ids.isdisjoint(each.sources or ()))
    ]
