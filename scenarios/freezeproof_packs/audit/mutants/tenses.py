"""Sources that are let into a claim about another time."""

from datetime import date
from typing import Any

from freezeproof_mutants import Original, mutant
from freezeproof_packs.audit.contracts.resanity import CitedSource, DateBasis, DateMark, GradedClaim, Tense
from freezeproof_packs.audit.reference.resanity import dates

_ROW = "audit.tense-fits-date-basis"


@mutant(f"{_ROW}/event", replaces=dates.is_eligible, violates="EVENT_BY_DATE on UNKNOWN fails")
def any_source_but_a_live_one_dates_an_event(original: Original, tense: Tense, basis: DateBasis) -> Any:
    """A source of unknown basis is believed about its own date."""
    return basis is not DateBasis.LIVE_CURRENT if tense is Tense.EVENT_BY_DATE else original(tense, basis)


@mutant(f"{_ROW}/state", replaces=dates.is_eligible, violates="STATE_AT_AS_OF on LIVE_CURRENT fails")
def a_live_page_shows_a_state(original: Original, tense: Tense, basis: DateBasis) -> Any:
    """What a page shows now is taken for what was so on the as-of date."""
    return (tense, basis) == (Tense.STATE_AT_AS_OF, DateBasis.LIVE_CURRENT) or original(tense, basis)


@mutant(f"{_ROW}/absence", replaces=dates.is_eligible, violates="ABSENCE_BY_AS_OF on LIVE_CURRENT fails")
def an_absence_has_no_date(original: Original, tense: Tense, basis: DateBasis) -> Any:
    """What never happened is treated as timeless."""
    return original(Tense.TIMELESS if tense is Tense.ABSENCE_BY_AS_OF else tense, basis)


@mutant(f"{_ROW}/timeless", replaces=dates.is_eligible, violates="TIMELESS on UNKNOWN passes")
def an_undated_source_is_never_enough(original: Original, tense: Tense, basis: DateBasis) -> Any:
    """It is refused before the tense is looked at."""
    return basis is not DateBasis.UNKNOWN and original(tense, basis)


@mutant(
    f"{_ROW}/covers-as-of",
    replaces=dates.is_covered,
    violates="STATE_AT_AS_OF on DATED_PUBLICATION whose coverage is not stated fails",
)
def unstated_coverage_is_endless(original: Original, tense: Tense, through: date | None, as_of: date) -> Any:
    """Coverage is compared only if it is given."""
    return original(tense, through or as_of, as_of)


@mutant(f"{_ROW}/every-source", replaces=dates.unfit_sources, violates="a live page between two good sources fails")
def one_fit_source_is_enough(original: Original, claim: GradedClaim, cited: list[CitedSource], as_of: date) -> Any:
    """A claim passes if any of its sources suits its tense."""
    return min((list(original(claim, [each], as_of)) for each in cited), key=len, default=[])


@mutant(f"{_ROW}/date-proven", replaces=dates.unproven_date, violates="DATED_PUBLICATION dated by VERSION_LABEL fails")
def a_version_label_dates_anything(original: Original, source: CitedSource) -> Any:
    """A version's label is accepted whatever the basis."""
    return () if source.date_evidence and source.date_evidence.kind is DateMark.VERSION_LABEL else original(source)


@mutant(
    f"{_ROW}/not-after-as-of",
    replaces=dates.dates_held_to_as_of,
    violates="LIVE_CURRENT that was read a day late fails",
)
def only_publication_is_dated(original: Original, source: CitedSource) -> Any:
    """A live page that was read later passes on the date that it prints."""
    return {"published": source.published_at}
