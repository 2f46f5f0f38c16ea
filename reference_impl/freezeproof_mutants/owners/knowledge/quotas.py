"""Mistakes in limiting builds."""

from typing import Any

from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Unit
from freezeproof_reference.owners.knowledge import (
    quotas,
    rules,
)


@mutant("knowledge.quotas/tenant", replaces=rules.require_quota, violates="a build past the tenant's quota is refused")
def only_what_is_in_use_is_counted(original: Original, quota: Any, characters: int, limits: Any) -> None:
    """The build that is being declared is left out of the sum."""
    original(quota, 0, limits)


@mutant("knowledge.quotas/provider", replaces=quotas.binding, violates="a build past its provider's quota is refused")
def the_default_provider_has_no_name(original: Original, db: Unit, provider: str | None) -> Any:
    """A build that names no provider escapes the quota of the one that it goes to."""
    return [each for each in original(db, provider) if each.provider in (None, provider)]


@mutant("knowledge.quotas/workers", replaces=quotas.take_turn, violates="one write is under way, and no other begins")
def every_free_worker_takes_an_item(original: Original, *_: object) -> bool:
    """The limit on workers is stored, and not enforced."""
    return True
