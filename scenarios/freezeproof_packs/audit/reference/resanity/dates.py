"""Which sources a claim's tense allows, and whether a source's date is shown and early enough."""

from datetime import date

from freezeproof_packs.audit.contracts.records import Code
from freezeproof_packs.audit.contracts.resanity import CitedSource, DateBasis, DateMark, GradedClaim, Tense
from freezeproof_packs.audit.reference.rules import Findings, finding

_MARKS = {
    DateBasis.DATED_PUBLICATION: (DateMark.DOCUMENT_DATE, DateMark.DOCUMENT_METADATA),
    DateBasis.VERSIONED_ARTIFACT: (DateMark.DOCUMENT_DATE, DateMark.DOCUMENT_METADATA, DateMark.VERSION_LABEL),
    DateBasis.ARCHIVED_SNAPSHOT: (DateMark.ARCHIVE_TIMESTAMP,),
}
"""The bases that fix a source in the past, and what can show the date of each."""


def is_eligible(tense: Tense, basis: DateBasis) -> bool:
    return tense is Tense.TIMELESS or basis in _MARKS


def is_covered(tense: Tense, through: date | None, as_of: date) -> bool:
    return tense in (Tense.EVENT_BY_DATE, Tense.TIMELESS) or (through is not None and through >= as_of)


def unfit_sources(claim: GradedClaim, cited: list[CitedSource], as_of: date) -> Findings:
    tense = claim.temporal_mode
    for source in cited:
        if not is_eligible(tense, source.temporal_basis):
            detail = f"it is {tense}, which cannot rest on {source.source_id}, a source that is {source.temporal_basis}"
            yield finding(Code.INELIGIBLE_SOURCE, claim.claim_id, detail)
        if not is_covered(tense, source.coverage_through, as_of):
            detail = f"it is {tense}, so {source.source_id} needs a coverage_through of {as_of} or later"
            yield finding(Code.PERIOD_NOT_COVERED, claim.claim_id, detail)


def unproven_date(source: CitedSource) -> Findings:
    basis, shown = source.temporal_basis, source.date_evidence
    if basis not in _MARKS:
        return
    if not (shown and shown.value and (shown.anchor or "").strip()):
        why = f"it is {basis}, so it needs date_evidence with a kind, a value and an anchor"
    elif shown.kind not in _MARKS[basis]:
        why = f"it is {basis}, so the kind of its date_evidence must be {' or '.join(_MARKS[basis])}"
    elif basis is not DateBasis.ARCHIVED_SNAPSHOT and source.published_at != shown.value:
        why = f"its published_at must be {shown.value}, the date of its date_evidence"
    else:
        return
    yield finding(Code.DATE_UNPROVEN, source.source_id, why)


def dates_held_to_as_of(source: CitedSource) -> dict[str, date | None]:
    dates = {"published": source.published_at}
    if source.temporal_basis is DateBasis.ARCHIVED_SNAPSHOT and source.date_evidence:
        dates["archived"] = source.date_evidence.value
    if source.temporal_basis is DateBasis.LIVE_CURRENT:
        dates["read as a live page"] = source.retrieved_at
    return dates


def of_a_source(source: CitedSource, as_of: date) -> Findings:
    yield from unproven_date(source)
    for what, day in dates_held_to_as_of(source).items():
        if day and day > as_of:
            yield finding(Code.AFTER_AS_OF, source.source_id, f"it was {what} on {day}, after {as_of}")
