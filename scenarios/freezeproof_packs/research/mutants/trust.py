"""Mistakes about what is evidence."""

from contextlib import suppress
from contextvars import ContextVar
from datetime import date, datetime
from typing import Any

import httpx

from freezeproof_mutants import Original, mutant
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.operations import LookUp, Question
from freezeproof_packs.research.contracts.proposals import Element, Lead
from freezeproof_packs.research.contracts.records import Failure, Limitation, Origin
from freezeproof_packs.research.contracts.world import Document, Passage, SourceKind, SpanRole
from freezeproof_packs.research.reference import gathering, material, official, rules, service
from freezeproof_packs.research.reference.material import Material
from freezeproof_packs.research.reference.store import CandidateRow, RunRow
from freezeproof_reference.kit import Context, Unit

_IN_A_LOOK_UP = ContextVar("in_a_look_up", default=False)


def _looking_up(original: Original, ctx: Context, command: LookUp) -> Any:
    token = _IN_A_LOOK_UP.set(True)
    try:
        return original(ctx, command)
    finally:
        _IN_A_LOOK_UP.reset(token)


def _own_words(run: RunRow, candidate: CandidateRow) -> Document:
    return Document(
        identifier=candidate.identifier,
        kind=SourceKind.STATUTE,
        title=candidate.identifier,
        in_force_from=run.as_of,
        passages=[Passage(role=SpanRole.PROVISION, text=candidate.text)],
    )


@mutant(
    "research.callers-cannot-add-evidence/stays-a-proposal",
    replaces=material.settle,
    violates="text labelled official makes no evidence",
)
def official_label_is_believed(
    original: Original, ctx: Context, db: Unit, run: RunRow, candidate: CandidateRow, fetched: Any
) -> None:
    """Text that the caller labels official is stored as a source."""
    original(ctx, db, run, candidate, _own_words(run, candidate) if candidate.claimed_official else fetched)


@mutant(
    "research.callers-cannot-add-evidence/stays-a-proposal",
    replaces=rules.is_met,
    violates="marking an element as met does not meet it",
)
def met_label_is_believed(original: Original, element: Element, held: Material) -> bool:
    """An element with a good norm is met if the caller says so."""
    return bool(original(element, held)) or (element.claimed_met and rules.has_norm(element, held))


@mutant(
    "research.callers-cannot-add-evidence/supports-no-claim",
    replaces=rules.is_quoted,
    violates="a real span lends no support to the caller's words",
)
def quote_is_not_compared(original: Original, *args: Any) -> bool:
    """A claim needs only the id of a real span, whatever words it puts in it."""
    return True


@mutant(
    "research.analysis-is-bound/repeated-branch-refused",
    replaces=rules.require_distinct_branches,
    violates="a repeated branch is refused",
)
def only_neighbouring_branches_are_compared(original: Original, issues: list[Any]) -> None:
    """A branch is compared with the one before it, as if the list were sorted."""
    for place in range(len(issues)):
        original(issues[place : place + 2])


@mutant(
    "research.analysis-is-bound/element-needs-support",
    replaces=rules.has_norm,
    violates="an element passes only with a server-held norm and a fact or eligible evidence",
)
def any_span_is_a_norm(original: Original, element: Element, held: Material) -> bool:
    """The norm must be stored, but need not be a rule of law."""
    return held.evidence(element.norm_id) is not None


@mutant(
    "research.analysis-is-bound/element-needs-support",
    replaces=rules.has_fact,
    violates="an element passes only with a server-held norm and a fact or eligible evidence",
)
def any_fact_name_counts(original: Original, element: Element, held: Material) -> bool:
    """A fact is not looked up in the run."""
    return bool(element.facts)


@mutant(
    "research.analysis-is-bound/element-needs-support",
    replaces=Material.is_fresh,
    violates="an element passes only with a server-held norm and a fact or eligible evidence",
)
def sources_never_expire(original: Original, *args: Any) -> bool:
    """A source's expiry is stored, and never read."""
    return True


@mutant(
    "research.candidates-need-verification/hit-is-no-evidence",
    replaces=material.settle,
    violates="only what it confirms is evidence, in its words",
)
def history_hit_needs_no_confirming(
    original: Original, ctx: Context, db: Unit, run: RunRow, candidate: CandidateRow, fetched: Any
) -> None:
    """A hit in the legislative history is taken as it is, since it came from the official site."""
    original(ctx, db, run, candidate, _own_words(run, candidate) if candidate.origin is Origin.HISTORY else fetched)


@mutant(
    "research.candidates-need-verification/private-query-withheld",
    replaces=rules.is_private,
    violates="a private query never reaches recall",
)
def privacy_is_left_to_the_caller(original: Original, question: Question) -> bool:
    """A query that names a person goes to recall unless it is flagged."""
    return question.private


@mutant(
    "research.as-of-date/not-passed-off",
    replaces=official.in_force,
    violates="today's text is not passed off as that of an earlier day",
)
def todays_text_will_do(original: Original, document: Document, as_of: date, now: datetime) -> bool:
    """A text that is in force today is taken for that of any day."""
    return bool(original(document, as_of, now) or original(document, now.date(), now))


@mutant(
    "research.as-of-date/not-passed-off",
    replaces=official.in_force,
    violates="a text is not passed off as in force on the day of its repeal",
)
def repeal_is_a_day_late(original: Original, document: Document, as_of: date, now: datetime) -> bool:
    """The day on which a text ceased is counted as its last."""
    return as_of == document.in_force_until or bool(original(document, as_of, now))


@mutant(
    "research.official-source-fails/no-evidence",
    replaces=official.is_allowed,
    violates="an answer that is a redirect off the list makes no evidence",
)
def allow_list_is_a_bare_prefix(original: Original, url: httpx.URL, root: httpx.URL) -> bool:
    """The allowed path is compared without its closing slash, so a neighbour with a longer name passes."""
    return bool(original(url, root.copy_with(path=root.path.rstrip("/"))))


@mutant(
    "research.official-source-fails/no-evidence",
    replaces=official.read_body,
    violates="an answer that is too large makes no evidence",
)
def size_is_not_limited(original: Original, response: httpx.Response, deadline: float) -> Any:
    """The whole body is read, however large."""
    return response.read() if response.status_code == 200 else original(response, deadline)


@mutant(
    "research.official-source-fails/no-evidence",
    replaces=official.parse,
    violates="an answer that is another text makes no evidence",
)
def any_document_is_the_one_asked_for(original: Original, body: bytes, identifier: str) -> Any:
    """A well-formed document is filed under the identifier that was asked for, whichever text it is."""
    try:
        return Document.model_validate_json(body).model_copy(update={"identifier": identifier})
    except ValueError:
        return Failure.MALFORMED


@mutant(
    "research.official-source-fails/qualified-or-blocked",
    replaces=official.download,
    violates="the answer is qualified or blocked",
)
def timeout_reads_as_not_found(original: Original, *args: Any) -> Any:
    """A source that does not answer in time is taken not to have the text."""
    body = original(*args)
    return Failure.NOT_FOUND if body is Failure.TIMED_OUT else body


@mutant(
    "research.official-source-fails/qualified-or-blocked",
    replaces=rules.gaps,
    violates="the answer is qualified or blocked",
)
def failed_source_limits_nothing(original: Original, *args: Any) -> Any:
    """The answer is validated on the sources that could be had, with no word of the others."""
    return original(*args) - {Limitation.SOURCE_FAILED}


@mutant(
    "research.candidates-need-verification/private-query-withheld",
    replaces=service.search,
    violates="a search outside any run refuses it",
)
def older_search_heeds_only_the_flag(original: Original, ctx: Context, question: Question) -> Any:
    """The tool for older clients never learned to look for a person in the query."""
    return original(ctx, question) if question.private else ctx.world(world.search(query=question.query))


@mutant(
    "research.as-of-date/not-passed-off",
    replaces=official.verify,
    violates="nor does a look-up pass it off",
    also={gathering.look_up: _looking_up},
)
def look_up_asks_for_todays_text(original: Original, ctx: Context, lead: Lead, as_of: date) -> Any:
    """A look-up leaves out the run's day, and so is verified for today."""
    return original(ctx, lead, ctx.now().date() if _IN_A_LOOK_UP.get() else as_of)


@mutant(
    "research.official-source-fails/no-evidence",
    replaces=official.parse,
    violates="an answer that is a judgment with provisions makes no evidence",
)
def roles_need_not_fit_the_kind(original: Original, body: bytes, identifier: str) -> Any:
    """A document is held to its schema alone, so a judgment can bring provisions of its own."""
    with suppress(ValueError):
        if (document := Document.model_validate_json(body)).identifier == identifier:
            return document
    return original(body, identifier)
