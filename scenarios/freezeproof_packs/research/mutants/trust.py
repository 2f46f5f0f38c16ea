"""Mistakes about what is evidence."""

from datetime import date, datetime
from typing import Any

import httpx

from freezeproof_mutants import Original, mutant
from freezeproof_packs.research.contracts.operations import Question
from freezeproof_packs.research.contracts.proposals import Element
from freezeproof_packs.research.contracts.records import Failure, Limitation, Origin
from freezeproof_packs.research.contracts.world import Document, Passage, SourceKind, SpanRole
from freezeproof_packs.research.reference import material, official, rules
from freezeproof_packs.research.reference.material import Material
from freezeproof_packs.research.reference.store import CandidateRow, RunRow
from freezeproof_reference.kit import Context, Unit

CALLERS = "research.callers-cannot-add-evidence"
ANALYSIS = "research.analysis-is-bound"
CANDIDATES = "research.candidates-need-verification"
AS_OF = "research.as-of-date"
SOURCE_FAILS = "research.official-source-fails"


def _own_words(run: RunRow, candidate: CandidateRow) -> Document:
    return Document(
        identifier=candidate.identifier,
        kind=SourceKind.STATUTE,
        title=candidate.identifier,
        in_force_from=run.as_of,
        passages=[Passage(role=SpanRole.PROVISION, text=candidate.text)],
    )


@mutant(CALLERS, replaces=material.settle, violates="text labelled official makes no evidence")
def official_label_is_believed(
    original: Original, ctx: Context, db: Unit, run: RunRow, candidate: CandidateRow, fetched: Any
) -> None:
    """Text that the caller labels official is stored as a source."""
    original(ctx, db, run, candidate, _own_words(run, candidate) if candidate.claimed_official else fetched)


@mutant(CALLERS, replaces=rules.is_met, violates="marking an element as met does not meet it")
def met_label_is_believed(original: Original, element: Element, held: Material) -> bool:
    """An element with a good norm is met if the caller says so."""
    return bool(original(element, held)) or (element.claimed_met and rules.has_norm(element, held))


@mutant(CALLERS, replaces=rules.is_quoted, violates="a real span lends no support to the caller's words")
def quote_is_not_compared(original: Original, *args: Any) -> bool:
    """A claim needs only the id of a real span, whatever words it puts in it."""
    return True


@mutant(ANALYSIS, replaces=rules.require_distinct_branches, violates="a repeated branch is refused")
def only_neighbouring_branches_are_compared(original: Original, issues: list[Any]) -> None:
    """A branch is compared with the one before it, as if the list were sorted."""
    for place in range(len(issues)):
        original(issues[place : place + 2])


@mutant(
    ANALYSIS,
    replaces=rules.has_norm,
    violates="an element passes only with a server-held norm and a fact or eligible evidence",
)
def any_span_is_a_norm(original: Original, element: Element, held: Material) -> bool:
    """The norm must be stored, but need not be a rule of law."""
    return held.evidence(element.norm_id) is not None


@mutant(
    ANALYSIS,
    replaces=rules.has_fact,
    violates="an element passes only with a server-held norm and a fact or eligible evidence",
)
def any_fact_name_counts(original: Original, element: Element, held: Material) -> bool:
    """A fact is not looked up in the run."""
    return bool(element.facts)


@mutant(
    ANALYSIS,
    replaces=Material.is_fresh,
    violates="an element passes only with a server-held norm and a fact or eligible evidence",
)
def sources_never_expire(original: Original, *args: Any) -> bool:
    """A source's expiry is stored, and never read."""
    return True


@mutant(CANDIDATES, replaces=material.settle, violates="only what it confirms is evidence, in its words")
def history_hit_needs_no_confirming(
    original: Original, ctx: Context, db: Unit, run: RunRow, candidate: CandidateRow, fetched: Any
) -> None:
    """A hit in the legislative history is taken as it is, since it came from the official site."""
    original(ctx, db, run, candidate, _own_words(run, candidate) if candidate.origin is Origin.HISTORY else fetched)


@mutant(CANDIDATES, replaces=rules.is_private, violates="a private query never reaches recall, or any other service")
def privacy_is_left_to_the_caller(original: Original, question: Question) -> bool:
    """A query that names a person goes to recall unless it is flagged."""
    return question.private


@mutant(AS_OF, replaces=official.in_force, violates="today's text is not passed off as that of an earlier day")
def todays_text_will_do(original: Original, document: Document, as_of: date, now: datetime) -> bool:
    """A text that is in force today is taken for that of any day."""
    return bool(original(document, as_of, now) or original(document, now.date(), now))


@mutant(AS_OF, replaces=official.in_force, violates="a text is not passed off as in force on the day of its repeal")
def repeal_is_a_day_late(original: Original, document: Document, as_of: date, now: datetime) -> bool:
    """The day on which a text ceased is counted as its last."""
    return as_of == document.in_force_until or bool(original(document, as_of, now))


@mutant(SOURCE_FAILS, replaces=official.is_allowed, violates="the source that is off the allow-list gets nothing")
def allow_list_is_a_bare_prefix(original: Original, url: httpx.URL, root: httpx.URL) -> bool:
    """The allowed path is compared without its closing slash, so a neighbour with a longer name passes."""
    return bool(original(url, root.copy_with(path=root.path.rstrip("/"))))


@mutant(SOURCE_FAILS, replaces=official.read_body, violates="an answer that is too large makes no evidence")
def size_is_not_limited(original: Original, response: httpx.Response, deadline: float) -> Any:
    """The whole body is read, however large."""
    return response.read() if response.status_code == 200 else original(response, deadline)


@mutant(SOURCE_FAILS, replaces=official.parse, violates="an answer that is another text makes no evidence")
def any_document_is_the_one_asked_for(original: Original, body: bytes, identifier: str) -> Any:
    """A well-formed document is filed under the identifier that was asked for, whichever text it is."""
    try:
        return Document.model_validate_json(body).model_copy(update={"identifier": identifier})
    except ValueError:
        return Failure.MALFORMED


@mutant(SOURCE_FAILS, replaces=official.download, violates="the candidate names the failure")
def timeout_reads_as_not_found(original: Original, *args: Any) -> Any:
    """A source that does not answer in time is taken not to have the text."""
    body = original(*args)
    return Failure.NOT_FOUND if body is Failure.TIMED_OUT else body


@mutant(SOURCE_FAILS, replaces=rules.gaps, violates="the answer is qualified or blocked")
def failed_source_limits_nothing(original: Original, *args: Any) -> Any:
    """The answer is validated on the sources that could be had, with no word of the others."""
    return original(*args) - {Limitation.SOURCE_FAILED}
