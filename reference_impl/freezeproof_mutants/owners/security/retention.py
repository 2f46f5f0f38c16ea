"""Mistakes in holds, recall and purges."""

from typing import Any

from freezeproof_contracts.security.records import (
    EnforcementState,
)
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.security import (
    retention,
    rules,
)
from freezeproof_reference.owners.security.store import (
    EnforcementRow,
    LifecycleRow,
)


@mutant(
    "security.partial-purge/incomplete",
    replaces=retention.incomplete_stores,
    violates="the summary is incomplete and names it",
)
def purge_is_complete_when_nothing_is_pending(original: Original, facts: list[EnforcementRow]) -> list[str]:
    """The summary counts what is left to try, and so forgets what has failed."""
    return [fact.store for fact in facts if fact.state is EnforcementState.PENDING]


@mutant(
    "security.partial-purge/incomplete", replaces=retention.try_purge, violates="the summary is incomplete and names it"
)
def any_answer_means_purged(original: Original, ctx: Context, fact: EnforcementRow) -> Any:
    """Only a broken connection counts as a failure. What the store said is not read."""
    failure = original(ctx, fact)
    return failure if failure == "unreachable" else None


@mutant("security.partial-purge/retry-finishes", replaces=retention.schedule, violates="a retry finishes the job")
def retried_purge_is_never_queued(original: Original, db: Unit, fact: EnforcementRow, decision: LifecycleRow) -> None:
    """A retry makes the purge pending again, and does not give it to a worker."""
    original(db, fact, decision)
    if fact.attempt:
        fact.due_at = None


@mutant(
    "security.hold-and-no-recall/bytes-kept",
    replaces=rules.holds_after,
    violates="while a hold lasts, the bytes are kept",
)
def later_decision_drops_the_holds(original: Original, earlier: LifecycleRow | None, command: Any) -> Any:
    """Each decision replaces the last one whole, and with it the holds that it did not repeat."""
    return original(None, command)


@mutant(
    "security.hold-and-no-recall/retrieval-omits",
    replaces=retention.new_decision,
    violates="and the subject is withheld, once",
)
def hold_implies_recall(original: Original, *args: Any) -> Any:
    """What is under hold must be kept, so it is left open to retrieval as well."""
    decision = original(*args)
    decision.may_be_recalled = decision.may_be_recalled or bool(decision.legal_holds)
    return decision
