"""What is trusted, as functions with no I/O."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts.lifecycles import RUN
from freezeproof_packs.research.contracts.proposals import Claim, Element, Issue, Speaker
from freezeproof_packs.research.contracts.records import (
    MATERIAL_HASH,
    OBLIGATIONS,
    Defect,
    Failure,
    Limitation,
    Mode,
    Outcome,
    Posture,
    RunState,
    Step,
    Verdict,
)
from freezeproof_packs.research.contracts.wording import ABSENCE_PHRASES, COURT_PHRASES, OVERSTATING_PHRASES
from freezeproof_packs.research.contracts.world import SourceKind, SpanRole
from freezeproof_packs.research.reference import text
from freezeproof_packs.research.reference.material import Material
from freezeproof_packs.research.reference.store import CandidateRow, OperationRow, ReceiptRow, RunRow, SpanRow

_SPEAKERS = {
    SpanRole.PROVISION: Speaker.LAW,
    SpanRole.HOLDING: Speaker.COURT,
    SpanRole.REASONING: Speaker.COURT,
    SpanRole.PARTY_CLAIM: Speaker.PARTY,
    SpanRole.CONCURRENCE: Speaker.CONCURRENCE,
    SpanRole.DISSENT: Speaker.DISSENT,
    SpanRole.AGENCY_VIEW: Speaker.AGENCY,
    SpanRole.LEGISLATIVE_RECORD: Speaker.LEGISLATIVE_RECORD,
}


def is_private(question: research.Question) -> bool:
    return question.private or text.names_a_person(question.query)


def require_due(run: RunRow, step: Step) -> None:
    if not RUN.allows(run.state, step):
        raise research.OUT_OF_ORDER(f"{step} cannot be done while the run is {run.state}")


def state_after(run: RunRow, step: Step) -> RunState:
    """The first that the lifecycle lists. Only an answer that may be shown takes a run further than that."""
    targets = (RunState(each.target) for each in RUN.transitions if (each.source, each.event) == (run.state, step))
    return next(targets, run.state)


# Analyses


def require_distinct_branches(issues: Sequence[Issue]) -> None:
    branches = [issue.branch for issue in issues]
    if repeated := sorted({branch for branch in branches if branches.count(branch) > 1}):
        raise research.REPEATED_BRANCH(f"put the elements of {', '.join(repeated)} under one issue")


def is_met(element: Element, material: Material) -> bool:
    return has_norm(element, material) and (has_fact(element, material) or has_evidence(element, material))


def has_norm(element: Element, material: Material) -> bool:
    return is_norm(element.norm_id, material)


def is_norm(span_id: str | None, material: Material) -> bool:
    span = material.evidence(span_id)
    if span is None or not material.applies(span):
        return False
    constitutional = material.sources[span.source_id].kind is SourceKind.CONSTITUTIONAL_DECISION
    return span.role is SpanRole.PROVISION or (constitutional and span.role is SpanRole.HOLDING)


def has_fact(element: Element, material: Material) -> bool:
    return any(name in material.run.facts for name in element.facts)


def has_evidence(element: Element, material: Material) -> bool:
    spans = (material.evidence(id) for id in element.evidence_ids if id != element.norm_id)
    return any(span and speaker_of(span) is Speaker.COURT and not material.is_disturbed(span) for span in spans)


def speaker_of(span: SpanRow) -> Speaker:
    return _SPEAKERS[span.role]


# Receipts and finalization


def require_good_receipt(receipt: ReceiptRow, presented_hash: str, material: Material) -> None:
    require_own(receipt, material.run)
    require_unexpired(receipt, material.now)
    require_same_material(receipt, presented_hash, material)


def require_own(receipt: ReceiptRow, run: RunRow) -> None:
    if receipt.run_id != run.id:
        raise research.RECEIPT_FOREIGN("have one issued for this run")


def require_unexpired(receipt: ReceiptRow, now: datetime) -> None:
    if now >= receipt.expires_at:
        raise research.RECEIPT_EXPIRED("have a new one issued, and finalize with that")


def require_same_material(receipt: ReceiptRow, presented_hash: str, material: Material) -> None:
    if presented_hash != receipt.material_hash or not MATERIAL_HASH.matches(presented_hash, material.snapshot()):
        raise research.RECEIPT_MISMATCH("have a new one issued, and finalize with that")


def gaps(material: Material, candidates: Sequence[CandidateRow], operations: Sequence[OperationRow]) -> set[Limitation]:
    """What the research could not establish. That a suggested text does not exist is a finding, and no gap."""
    held = {source.identifier for source in material.sources.values()}
    failures = {each.failure for each in candidates if each.identifier not in held}
    outcomes = {outcome for each in operations for outcome in outcomes_of(each)}
    applies = {
        Limitation.RECALL_WITHHELD: Outcome.WITHHELD in outcomes,
        Limitation.SEARCH_FAILED: Outcome.FAILED in outcomes,
        Limitation.SOURCE_FAILED: bool(failures - {Failure.NOT_FOUND, Failure.NOT_IN_FORCE}),
        Limitation.SOURCE_EXPIRED: not all(map(material.is_fresh, material.sources.values())),
        Limitation.AS_OF_UNVERIFIED: Failure.NOT_IN_FORCE in failures,
        Limitation.QUICK_SCOPE: bool(material.run.quick),
    }
    return {limitation for limitation, holds in applies.items() if holds}


def outcomes_of(operation: OperationRow) -> list[Outcome]:
    """Those of obligations. The other searches can be made again, and have limitations of their own."""
    if operation.performed:
        return list(operation.performed.values())
    return [operation.outcome] if operation.step in OBLIGATIONS else []


def shortfalls(material: Material, elements: Sequence[Element], has_receipt: bool) -> set[Limitation]:
    """What the agent left open. Elements are judged again, since their sources may have expired."""
    applies = {
        Limitation.RECEIPT_MISSING: not has_receipt,
        Limitation.ELEMENT_UNMET: not all(is_met(element, material) for element in elements),
    }
    return {limitation for limitation, holds in applies.items() if holds}


def posture(material: Material, limitations: set[Limitation]) -> Posture:
    if not has_a_source(material) or is_synthetic(material.run):
        return Posture.REFUSAL_ONLY
    return Posture.CONDITIONAL if limitations else Posture.ORDINARY


def has_a_source(material: Material) -> bool:
    return any(map(material.is_fresh, material.sources.values()))


def is_synthetic(run: RunRow) -> bool:
    return run.mode is Mode.SYNTHETIC


# Drafts


def defects_of(claim: Claim, material: Material) -> Iterator[Defect]:
    cited = [(each.quote, material.evidence(each.span_id)) for each in claim.quotations]
    if not cited or not all(span for _, span in cited):
        yield Defect.NO_EVIDENCE
    if any(span and not is_quoted(quote, span, claim) for quote, span in cited):
        yield Defect.MISQUOTED
    if any(span and speakers_in(claim) != {speaker_of(span)} for _, span in cited):
        yield Defect.WRONG_SPEAKER
    if claims_absence(claim):
        yield Defect.CLAIMS_ABSENCE
    if material.weighed and overstates(claim):
        yield Defect.OVERSTATES
    if names_an_unknown_issue(claim, material.run):
        yield Defect.UNKNOWN_ISSUE


def is_quoted(quote: str, span: SpanRow, claim: Claim) -> bool:
    return text.quotes(quote, span.text) and text.quotes(quote, claim.text)


def speakers_in(claim: Claim) -> set[Speaker]:
    """The label is the caller's, so the words are read too."""
    return {claim.speaker, Speaker.COURT} if text.says(claim.text, COURT_PHRASES) else {claim.speaker}


def claims_absence(claim: Claim) -> bool:
    return claim.exhaustive or text.says(claim.text, ABSENCE_PHRASES)


def overstates(claim: Claim) -> bool:
    return text.says(claim.text, OVERSTATING_PHRASES)


def names_an_unknown_issue(claim: Claim, run: RunRow) -> bool:
    return any(name not in (run.plan or {}) for name in claim.issues or ())


def verdict(allowed: Posture, has_defects: bool, limitations: set[Limitation]) -> Verdict:
    if has_defects or allowed is Posture.REFUSAL_ONLY:
        return Verdict.BLOCKED
    return Verdict.QUALIFIED if limitations else Verdict.VALIDATED


def answer_from(claims: Sequence[Claim], material: Material, limitations: set[Limitation]) -> str:
    """The server adds who spoke and what is lacking, so that neither depends on the agent's prose."""
    lines = []
    for claim in claims:
        spans = (material.spans[each.span_id] for each in claim.quotations)
        places = dict.fromkeys(f"{span.role}, {material.sources[span.source_id].identifier}" for span in spans)
        lines.append(f"{claim.text} [{'; '.join(places)}]")
    lines.append(f"Law as of {material.run.as_of}.")
    return "\n".join([*lines, f"Limitations: {', '.join(sorted(limitations))}."] if limitations else lines)
