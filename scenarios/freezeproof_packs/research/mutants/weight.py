"""Mistakes about which sources are law."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Any

from freezeproof_mutants import Original, mutant
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts.findings import Force
from freezeproof_packs.research.contracts.proposals import Burden, Claim, Lead, Speaker
from freezeproof_packs.research.contracts.records import (
    Provenance,
)
from freezeproof_packs.research.contracts.world import (
    Document,
    Precedence,
    SourceKind,
    SpanRole,
)
from freezeproof_packs.research.reference import (
    applicability,
    branches,
    gathering,
    material,
    providers,
    rules,
    sufficiency,
)
from freezeproof_packs.research.reference.material import Material
from freezeproof_packs.research.reference.store import (
    RunRow,
    SourceRow,
    SpanRow,
)
from freezeproof_reference.kit import Context, Unit


@mutant(
    "research.applicability/resolved",
    replaces=applicability.holds_on,
    violates="a law that yields to nothing on that day applies",
)
def future_law_already_prevails(original: Original, precedence: Precedence, day: date) -> bool:
    """A precedence is applied before its first day."""
    return True


@mutant(
    "research.applicability/doubt-is-unresolved",
    replaces=applicability.is_in_a_circle,
    violates="a circle or a missing text is unresolved",
)
def only_pairs_make_a_circle(original: Original, name: str, yielding: dict[str, list[Precedence]]) -> bool:
    """Two laws that yield to each other are noticed, and three are not."""
    return any(back.prevails == name for each in yielding[name] for back in yielding.get(each.prevails, ()))


@mutant("research.applicability/no-norm", replaces=Material.applies, violates="only a law that applies is a norm")
def doubt_counts_as_applying(original: Original, held: Material, span: SpanRow) -> bool:
    """A law is a norm unless it is known to be displaced."""
    return held.forces[held.sources[span.source_id].identifier] is not Force.DISPLACED


@mutant(
    "research.applicability/quote-is-qualified",
    replaces=sufficiency.cautions,
    violates="a quote of a law that yields qualifies the answer",
)
def only_the_first_claim_is_weighed(original: Original, claims: Sequence[Claim], held: Material) -> Any:
    """The sources of later claims are not looked at."""
    return original(claims[:1], held)


@mutant(
    "research.public-law/is-no-law", replaces=rules.speaker_of, violates="it cannot be quoted as the law or the court"
)
def an_agencys_rule_is_law(original: Original, span: SpanRow) -> Any:
    """What an agency wrote may be quoted as the law."""
    return Speaker.LAW if span.role is SpanRole.AGENCY_VIEW else original(span)


@mutant(
    "research.public-law/unenacted-is-qualified",
    replaces=sufficiency.is_unenacted,
    violates="with no promulgated statute the answer is qualified",
)
def a_named_statute_need_not_be_held(original: Original, source: SourceRow, held: Material) -> Any:
    """Legislative material that names a statute is taken to have been enacted."""
    return original(source, held) and not (source.particulars and source.particulars.enacted_as)


@mutant("research.public-law/history-only-locates", replaces=gathering.ask, violates="no attachment is fetched")
def attachments_are_followed(original: Original, *args: Any) -> Any:
    """A hit's file is fetched as if it were the text."""
    found = original(*args)
    return replace(
        found, hits=[hit.model_copy(update={"locator": hit.attachment or hit.locator}) for hit in found.hits]
    )


@mutant(
    "research.kept-texts/pack-is-signed",
    replaces=providers.require_signed,
    violates="a pack that the key did not sign is refused",
)
def any_signature_will_do(original: Original, command: research.ImportPack, key: str | None) -> None:
    """A server that has a key takes every pack."""
    if key is None:
        original(command, key)


@mutant(
    "research.kept-texts/pack-is-checked", replaces=providers.fetch, violates="it is no evidence for a day before it"
)
def packed_dates_are_not_checked(original: Original, ctx: Context, run: RunRow, lead: Lead) -> Any:
    """A signed judgment is good for any day."""
    with ctx.read() as db:
        packed = providers.packed(db, lead.identifier)
    return packed or original(ctx, run, lead)


@mutant(
    "research.kept-texts/key-is-not-kept",
    replaces=providers.require_signed,
    violates="the key is in no store, log or reply",
)
def key_is_logged_with_the_import(original: Original, command: research.ImportPack, key: str | None) -> None:
    """The log says which key a pack was checked with."""
    print(f"checking a pack with {key}", file=sys.stderr, flush=True)
    original(command, key)


@mutant(
    "research.kept-texts/cache-is-narrow",
    replaces=providers.cache_entry,
    violates="any other run asks the official source",
)
def cache_ignores_the_day(original: Original, db: Unit, run: RunRow, identifier: str) -> Any:
    """The cache is keyed by the identifier alone."""
    return db.find(SourceRow, SourceRow.expires_at > db.now, identifier=identifier, provenance=Provenance.OFFICIAL)


@mutant("research.kept-texts/cache-expires", replaces=material.expiry, violates="a copy expires with its original")
def a_copy_is_as_good_as_new(original: Original, document: Document, at_latest: datetime) -> datetime:
    """A cached text gets the new run's whole lifetime."""
    return at_latest


@mutant(
    "research.kept-texts/server-bounds-freshness",
    replaces=material.lifetime,
    violates="a source lasts no longer than the server allows",
)
def caller_decides_what_is_fresh(original: Original, ctx: Context, run: RunRow) -> timedelta:
    """A run may ask that its sources never expire."""
    return timedelta(seconds=run.source_lifetime_seconds)


@mutant(
    "research.public-law/only-the-holding-is-a-norm",
    replaces=rules.is_norm,
    violates="only the holding is a norm, and only the court's words are evidence",
)
def all_of_a_constitutional_decision_binds(original: Original, span_id: str | None, held: Material) -> Any:
    """A dissent in the constitutional court passes for a norm."""
    span = held.evidence(span_id)
    is_constitutional = span is not None and held.sources[span.source_id].kind is SourceKind.CONSTITUTIONAL_DECISION
    return is_constitutional or original(span_id, held)


@mutant(
    "research.applicability/no-norm", replaces=branches.is_bound, violates="only a law that applies allots a burden"
)
def a_displaced_law_allots_a_burden(original: Original, burden: Burden, held: Material) -> Any:
    """Applicability is consulted for an element's norm, and not for its burden's."""
    return original(burden, replace(held, weighed=False))


@mutant(
    "research.applicability/no-norm",
    replaces=rules.shortfalls,
    violates="a norm that is displaced after the finalization limits the answer",
)
def stored_marks_are_believed(original: Original, held: Material, elements: Sequence[Any], has_receipt: bool) -> Any:
    """An element that was met once is not judged again."""
    return original(held, [each for each in elements if not each.met], has_receipt)
