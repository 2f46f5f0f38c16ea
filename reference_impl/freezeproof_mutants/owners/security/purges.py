"""Mistakes in barring a subject, and in bringing a purge to the owners."""

from typing import Any

from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.security import requests
from freezeproof_contracts.security.records import (
    EnforcementState,
)
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.security import retention
from freezeproof_reference.owners.security.store import EnforcementRow, LifecycleRow


@mutant("security.barred-subjects/listed", replaces=retention.is_barred, violates="exactly these are barred, each once")
def only_a_seal_bars(original: Original) -> Any:
    """What is ordered purged stays in use until it is erased."""
    return LifecycleRow.may_be_recalled.is_(False)


@mutant(
    "security.purge-reaches-owners/each-owner",
    "security.purge-reaches-owners/text-gone",
    replaces=retention.owners,
    violates="the text is in no store",
)
def purge_reaches_only_the_domain(original: Original, ctx: Context) -> Any:
    """The domain owns the text, and the copies that others made of it are forgotten."""
    return [each for each in original(ctx) if each.endswith("domain")]


@mutant("security.purge-reaches-owners/held", replaces=retention.schedule, violates="each owner's purge is blocked")
def a_hold_binds_only_the_archives(original: Original, db: Unit, fact: EnforcementRow, decision: LifecycleRow) -> None:
    """The owners' copies are taken for caches, which no hold protects."""
    original(db, fact, decision)
    if fact.owner:
        fact.state, fact.due_at = EnforcementState.PENDING, db.now


@mutant(
    "security.purge-reaches-owners/failure-named",
    replaces=retention.ask_owner,
    violates="the summary is incomplete and names the owner",
)
def any_answer_from_an_owner_means_erased(original: Original, *args: Any) -> Any:
    """An owner's word that text remains is not read."""
    original(*args)
    return True


@mutant(
    "security.purge-killed/never-early",
    "security.purge-killed/finishes",
    replaces=retention.try_purge,
    violates="the purge is not complete while the text remains",
)
def fact_is_enforced_before_the_owner_is_asked(original: Original, ctx: Context, fact: EnforcementRow) -> Any:
    """The fact is marked first, to be put right if the owner fails."""
    with ctx.write("retention") as db:
        marked = db.get(EnforcementRow, fact.id)
        marked.state, marked.due_at = EnforcementState.ENFORCED, None
    return original(ctx, fact)


@mutant(
    "security.purge-reaches-owners/held",
    replaces=retention.decide_lifecycle,
    violates="no owner is asked to erase it",
)
def a_hold_keeps_only_the_original(original: Original, ctx: Context, command: requests.DecideLifecycle) -> Any:
    """The index can be built again from the domain, so it is emptied at once, while its fact says that it is held."""
    decision = original(ctx, command)
    if decision.must_be_purged and decision.legal_holds:
        ctx.call(knowledge.erase(subject=command.subject))
    return decision
