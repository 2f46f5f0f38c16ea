"""Mistakes in who sees text, and in seals and purges."""

from collections.abc import Collection
from typing import Any

from freezeproof_contracts.domain.records import Validity
from freezeproof_contracts.problems import UNAVAILABLE, Refusal
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit, barred_subjects, require_reader
from freezeproof_reference.owners.domain import erasing, lineage, reading, rules
from freezeproof_reference.owners.domain.store import DecisionRow, DependencyRow, VersionRow


@mutant(
    "domain.reads-authorized/suspended",
    "domain.reads-authorized/denied",
    replaces=reading.closed_to_caller,
    violates="versions is refused to a suspended principal",
)
def lists_are_not_authorized(original: Original, ctx: Context, matter_id: str, resource: str | None = None) -> Any:
    """Only the read of one version asks security."""
    return original(ctx, matter_id, resource) if resource else set()


@mutant(
    "domain.reads-authorized/fails-closed",
    replaces=reading.closed_to_caller,
    violates="version is refused while the policy source gives no answer",
)
def text_is_shown_during_an_outage(original: Original, ctx: Context, *args: Any) -> Any:
    """Only a refusal by security keeps text back."""
    try:
        return original(ctx, *args)
    except Refusal as refusal:
        if not refusal.is_(UNAVAILABLE):
            raise
        return set()


@mutant(
    "domain.reads-authorized/by-matter",
    replaces=require_reader,
    violates="version is refused when the policy closes its matter",
)
def security_is_not_told_the_matter(
    original: Original, ctx: Context, matter_id: Any = None, resource: Any = None
) -> None:
    """Security is asked about the id that is read, and not about its matter."""
    original(ctx, None if ctx.module == "domain" else matter_id, resource)


@mutant(
    "domain.seal-bars-use/not-admitted",
    replaces=rules.require_not_withheld,
    violates="a draft that cites it is refused",
)
def a_seal_bars_only_reading(original: Original, named: set[str], withheld: Collection[str]) -> None:
    """Whoever knows the id and the words of a sealed document may cite it."""


@mutant(
    "domain.seal-bars-use/not-shown",
    "domain.seal-bars-use/not-admitted",
    replaces=lineage.withheld,
    violates="no reply has the text",
)
def a_seal_covers_only_its_subject(original: Original, db: Unit, matter_id: str, barred: Collection[str]) -> Any:
    """What quotes a sealed document is as open as before."""
    return set(barred)


@mutant(
    "domain.seal-bars-use/rest-is-open",
    "domain.purge-erases-text/rest-is-kept",
    replaces=lineage.links,
    violates={
        "domain.seal-bars-use": "other records read as before",
        "domain.purge-erases-text": "other records keep their text",
    },
)
def added_evidence_counts_as_quoted(original: Original, db: Unit, matter_id: str) -> Any:
    """Seals and purges follow the links of invalidation, and so take older versions that evidence only bears on."""
    return [(each.source_version_id, each.dependent_version_id) for each in db.all(DependencyRow)]


_once_barred: set[str] = set()


@mutant("domain.seal-bars-use/nothing-lost", replaces=barred_subjects, violates="once it is lifted all reads as before")
def a_seal_is_remembered(original: Original, ctx: Context) -> Any:
    """Barred subjects are cached, and nothing takes one out again."""
    _once_barred.update(original(ctx))
    return frozenset(_once_barred)


@mutant(
    "domain.purge-erases-text/text-is-gone",
    "domain.purge-erases-text/out-of-stores",
    replaces=erasing.erase_note,
    violates="no store has the text",
)
def notes_are_only_hidden(original: Original, ctx: Context, row: DecisionRow) -> None:
    """A purge erases versions. Reviewers' notes on them are withheld from readers, and stay in their table."""


@mutant(
    "domain.purge-erases-text/history-stays",
    replaces=erasing.erase_version,
    violates="all but the text reads as before",
)
def an_erasure_withdraws(original: Original, row: VersionRow) -> None:
    """What is erased is marked superseded too, by no admission and with no fact."""
    original(row)
    row.validity = Validity.SUPERSEDED


@mutant(
    "domain.purge-erases-text/stays-erased", replaces=lineage.withheld, violates="a draft that rests on it is refused"
)
def no_tombstone_is_consulted(original: Original, db: Unit, matter_id: str, barred: Collection[str]) -> Any:
    """Only security's list bars an admission, so one that read the list before the purge stores the text again."""
    return lineage.drawing_on(db, matter_id, barred)


@mutant(
    "domain.purge-erases-text/hold-is-kept",
    replaces=erasing.must_be_kept,
    violates="what is held or retained is kept, and the erasure is not done",
)
def only_the_subjects_hold_counts(original: Original, ctx: Context, version_id: str) -> bool:
    """Security has cleared the subject, and all that draws on it goes with it."""
    return False
