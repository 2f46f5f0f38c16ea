"""Versions of the method that are credited with trials which they have not passed."""

from collections.abc import Sequence
from typing import Any

from freezeproof_mutants import Original, mutant
from freezeproof_packs.audit.contracts.records import AuditResult, MethodIdentity
from freezeproof_packs.audit.contracts.trials import Trial
from freezeproof_packs.audit.reference import releasing
from freezeproof_packs.audit.reference.store import TrialRow
from freezeproof_reference.kit import Unit

_ROW = "audit.release-gate"


@mutant(
    f"{_ROW}/only-formal-passes",
    replaces=releasing.identity_of,
    violates="a run that has only a manifest cannot be scored",
)
def any_pass_can_be_scored(original: Original, result: AuditResult) -> Any:
    """A manifest has no tenses, so a run escapes the matrix by choosing that format."""
    return result.method if result.passed else original(result)


@mutant(
    f"{_ROW}/same-identity",
    replaces=releasing.counts,
    violates="trials with another reference of its own profile count for nothing",
)
def a_version_is_its_skill_md(original: Original, tried: MethodIdentity, offered: MethodIdentity, hash_now: Any) -> Any:
    """A trial outlives a change to the reference that it tested."""
    return (tried.host, tried.canonical_hash) == (offered.host, offered.canonical_hash)


@mutant(
    f"{_ROW}/same-identity", replaces=releasing.trials_of, violates="trials with another checkout count for nothing"
)
def a_checkout_is_matched_by_its_start(original: Original, db: Unit, checkout: str) -> Any:
    """To allow short names of commits, another checkout is let in."""
    return [Trial.model_validate(each) for each in db.all(TrialRow) if each.checkout.startswith(checkout)]


@mutant(
    f"{_ROW}/engineering-needed", replaces=releasing.standing_of, violates="a passing audit alone allows no release"
)
def what_is_not_tried_has_not_failed(original: Original, counted: Sequence[Trial]) -> Any:
    """With no trial at all, nothing blocks."""
    standing = original(counted)
    return standing.model_copy(update={"releasable": not standing.blocking})


@mutant(
    f"{_ROW}/minor-flaws-noted", replaces=releasing.standing_of, violates="minor flaws are listed, and block nothing"
)
def a_pass_has_no_flaws(original: Original, counted: Sequence[Trial]) -> Any:
    """Only those of failed trials are shown."""
    return original([each.model_copy(update={"minor_flaws": []}) if each.passed else each for each in counted])


@mutant(f"{_ROW}/no-benchmark-claim", replaces=releasing.standing_of, violates="nor is a comparison by the makers")
def one_independent_trial_vouches_for_all(original: Original, counted: Sequence[Trial]) -> Any:
    """It need not be the comparison."""
    independent = any(each.independent for each in counted)
    return original([each.model_copy(update={"independent": independent}) for each in counted])


@mutant(f"{_ROW}/failure-blocks", replaces=releasing.standing_of, violates="a later pass does not undo a failure")
def the_newest_trial_of_a_layer_wins(original: Original, counted: Sequence[Trial]) -> Any:
    """A trial can be repeated until it passes."""
    return original(list({each.layer: each for each in counted}.values()))
