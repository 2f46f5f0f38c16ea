"""Mistakes in what a human decision is good for."""

from typing import Any

from freezeproof_contracts.domain.operations import AdmissionCommand
from freezeproof_mutants import Original, mutant
from freezeproof_reference.owners.domain import rules
from freezeproof_reference.owners.domain.store import DecisionRow


@mutant(
    "domain.decision-is-bound/only-what-was-judged",
    replaces=rules.require_judged_content,
    violates="an acceptance does not admit other text",
)
def a_decision_binds_only_a_name(original: Original, command: AdmissionCommand, decision: DecisionRow) -> None:
    """The hash is stored with the decision, and never compared."""


@mutant(
    "domain.decision-is-bound/only-what-was-judged",
    replaces=rules.require_judged_content,
    violates="an acceptance with no hash admits nothing",
)
def a_missing_hash_matches_anything(original: Original, command: AdmissionCommand, decision: DecisionRow) -> None:
    """For the sake of old clients, the hash is compared only if there is one."""
    if decision.content_hash:
        original(command, decision)


@mutant(
    "domain.decision-is-bound/spent-once",
    replaces=rules.require_unspent,
    violates="a spent decision admits nothing more",
)
def a_decision_is_never_spent(original: Original, decision: DecisionRow, earlier: Any) -> None:
    """A decision stays in force until a later one replaces it, however often it is used."""


@mutant(
    "domain.decision-is-bound/knows-each-invalidation",
    replaces=rules.require_informed,
    violates="a decision from before the latest evidence does not revalidate",
)
def a_confirmation_covers_later_evidence(original: Original, decision: DecisionRow, last_invalidation: Any) -> None:
    """The hash of a revalidation names only the version, and nothing else ties it to what the reviewer knew."""
