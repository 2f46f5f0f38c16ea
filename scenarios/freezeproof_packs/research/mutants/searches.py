"""Mistakes in the searches for contrary authority and for appeals."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from freezeproof_mutants import Original, mutant
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.proposals import Claim
from freezeproof_packs.research.contracts.records import (
    Failure,
    Limitation,
    SearchResult,
)
from freezeproof_packs.research.contracts.world import (
    Disposition,
    Document,
    Hit,
    Passage,
    Review,
    SourceKind,
    SpanRole,
)
from freezeproof_packs.research.reference import (
    appeals,
    judging,
    material,
    rules,
    searching,
    sufficiency,
    text,
)
from freezeproof_packs.research.reference.material import Material
from freezeproof_packs.research.reference.searching import Plan
from freezeproof_packs.research.reference.store import (
    FinalizationRow,
    RunRow,
    SearchRow,
)
from freezeproof_reference.kit import Context, Unit


@mutant(
    "research.contrary-authority/bounded", replaces=searching.carry_out, violates="the first hits are the candidates"
)
def callers_limit_is_ignored(original: Original, ctx: Context, run: RunRow, plan: Plan, limit: int) -> Any:
    """Every search verifies as many hits as the server allows."""
    return original(ctx, run, plan, research.MAX_VERIFIED)


@mutant(
    "research.contrary-authority/bounded",
    replaces=searching.result_of,
    violates="a search that left hits out is partial",
)
def hits_past_the_limit_are_forgotten(original: Original, fetched: Any, *, is_cut_short: bool) -> Any:
    """A search that stopped at its limit is reported as complete."""
    return original(fetched, is_cut_short=False)


@mutant(
    "research.contrary-authority/verified",
    replaces=searching.check,
    violates="only what the official source confirms is evidence, in its words",
)
def official_search_needs_no_confirming(original: Original, ctx: Context, run: RunRow, hit: Hit) -> Any:
    """A hit that cannot be fetched is kept as it is, since it came from the official site."""
    fetched = original(ctx, run, hit)
    if fetched is not Failure.NOT_FOUND:
        return fetched
    passages = [Passage(role=SpanRole.HOLDING, text=hit.text)]
    return Document(
        identifier=hit.identifier,
        kind=SourceKind.JUDGMENT,
        title=hit.identifier,
        in_force_from=run.as_of,
        passages=passages,
    )


@mutant(
    "research.contrary-authority/gap-limits",
    replaces=sufficiency.contrary_is_searched,
    violates="a search for other words does not make it good",
)
def any_complete_search_will_do(original: Original, searches: Sequence[SearchRow]) -> bool:
    """A search for harmless words hides one that failed."""
    return any(original([each]) for each in searches)


@mutant(
    "research.contrary-authority/private-withheld",
    replaces=searching.plan_contrary,
    violates="private terms are sent nowhere",
)
def terms_are_not_screened(original: Original, run: RunRow, terms: list[str]) -> Any:
    """Only the question is looked at for personal data."""
    return original(run, terms) if run.private else Plan(terms, world.keywords(terms=terms))


@mutant(
    "research.contrary-authority/proves-no-consensus",
    replaces=rules.overstates,
    violates="a claim that overstates is blocked",
)
def consensus_may_be_claimed(original: Original, claim: Claim) -> bool:
    """A draft may say that the courts agree, so long as it does not say that none disagrees."""
    return False


@mutant(
    "research.appeal-chain/particulars-kept",
    replaces=material.source_for,
    violates="a source is as the official source described it",
)
def case_number_is_dropped(original: Original, ctx: Context, db: Unit, run: RunRow, document: Document) -> Any:
    """The identifier is taken to say all that the case number does."""
    particulars = document.particulars and document.particulars.model_copy(update={"case_number": None})
    return original(ctx, db, run, document.model_copy(update={"particulars": particulars}))


@mutant("research.appeal-chain/links-are-official", replaces=appeals.reviews_above, violates="a suggestion is no link")
def any_suggested_review_is_a_link(original: Original, name: str, reviews: dict[str, Review]) -> list[str]:
    """A decision that recall suggested counts as the review, whichever case it was about."""
    return [each for each in reviews if each != name]


@mutant(
    "research.appeal-chain/chain-is-followed", replaces=appeals.fate_of, violates="a reversal disturbs all below it"
)
def only_the_next_court_counts(original: Original, dispositions: Sequence[Disposition], *, is_traced: bool) -> Any:
    """A judgment that was upheld stands, though the decision that upheld it was reversed."""
    return original(dispositions[:1], is_traced=is_traced)


@mutant(
    "research.appeal-chain/disturbed-is-no-support",
    replaces=Material.is_disturbed,
    violates="a disturbed judgment is no evidence",
)
def reversal_is_only_shown(original: Original, *args: Any) -> bool:
    """The chain is there to be read, and no rule consults it."""
    return False


@mutant(
    "research.appeal-chain/untraced-limits", replaces=appeals.untraced, violates="a search that failed traces nothing"
)
def a_failed_search_counts_as_tracing(original: Original, sources: Any, searches: Sequence[SearchRow]) -> list[str]:
    """A judgment is traced once it has been asked about, whatever came back."""
    asked = {name for each in searches for name in each.subjects}
    return [name for name in original(sources, searches) if name not in asked]


@mutant(
    "research.appeal-chain/question-stays-inside",
    replaces=searching.plan_appeals,
    violates="a private run asks recall nothing",
)
def identifiers_are_never_private(original: Original, *args: Any) -> Any:
    """A private run tells a third party which cases it is reading."""
    plan = original(*args)
    return (
        replace(plan, query=world.appeals(identifiers=plan.subjects)) if plan.query is SearchResult.WITHHELD else plan
    )


@mutant(
    "research.appeal-chain/untraced-limits",
    replaces=appeals.untraced,
    violates="a search that left hits out traces nothing",
)
def a_partial_search_counts_as_tracing(original: Original, sources: Any, searches: Sequence[SearchRow]) -> list[str]:
    """A judgment is traced once recall has answered, though the reversal may be among the hits that were left out."""
    answered = {name for each in searches if each.result is SearchResult.PARTIAL for name in each.subjects}
    return [name for name in original(sources, searches) if name not in answered]


@mutant(
    "research.appeal-chain/untraced-limits",
    replaces=appeals.untraced,
    violates="an agency's decision on appeal must be traced too",
)
def only_judgments_are_appealed(original: Original, sources: Any, searches: Sequence[SearchRow]) -> Any:
    """Nobody asks whether a court quashed an agency's decision."""
    return original([each for each in sources if each.kind is SourceKind.JUDGMENT], searches)


@mutant("research.appeal-chain/bounded", replaces=searching.trace_appeals, violates="no hit past the limit is fetched")
def appeals_ignore_the_limit(original: Original, ctx: Context, command: research.Bounded) -> Any:
    """The caller's limit reaches only the search for contrary authority."""
    return original(ctx, command.model_copy(update={"limit": research.MAX_VERIFIED}))


@mutant(
    "research.contrary-authority/gap-limits",
    replaces=sufficiency.contrary_is_searched,
    violates="a search that was withheld is no search",
)
def a_withheld_search_counts_as_made(original: Original, searches: Sequence[SearchRow]) -> Any:
    """An agent is spared the search if it puts an address among its terms."""
    return original(searches) or any(each.result is SearchResult.WITHHELD for each in searches)


@mutant(
    "research.contrary-authority/gap-limits",
    replaces=judging.validation,
    violates="a search that fails after the finalization is a gap",
)
def searches_are_weighed_only_once(original: Original, db: Unit, held: Material, command: Any) -> Any:
    """A validation looks only at the searches that succeeded, if the finalization was content with them."""
    if Limitation.CONTRARY_UNSEARCHED not in judging.latest(db, FinalizationRow, held).limitations:
        held = replace(held, searches=[each for each in held.searches if each.is_complete])
    return original(db, held, command)


@mutant(
    "research.contrary-authority/private-withheld",
    replaces=searching.plan_contrary,
    violates="private terms are sent nowhere",
)
def only_the_flag_keeps_terms_inside(original: Original, run: RunRow, terms: list[str]) -> Any:
    """A question that holds an identity number is kept from recall, and its run's terms are sent."""
    is_unflagged = text.names_a_person(run.query)
    return Plan(terms, world.keywords(terms=terms)) if is_unflagged else original(run, terms)
