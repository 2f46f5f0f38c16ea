"""What versions in the domain draw on. A version's own links never change, so the domain is asked once."""

from collections.abc import Sequence

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.effects.operations import MAX_SOURCES
from freezeproof_contracts.ids import VersionId
from freezeproof_contracts.problems import INVALID_REQUEST, NOT_FOUND, Refusal
from freezeproof_reference.kit.context import Context


def with_all_they_draw_on(ctx: Context, sources: Sequence[VersionId] | None) -> list[VersionId] | None:
    found: set[VersionId] = set()
    waiting = set(sources or ())
    while waiting:
        found |= waiting
        if len(found) > MAX_SOURCES:
            raise INVALID_REQUEST(f"the sources draw on more than {MAX_SOURCES} versions")
        waiting = {source for each in sorted(waiting) for source in own_sources(ctx, each)} - found
    return sorted(found) or None


def own_sources(ctx: Context, version_id: VersionId) -> list[VersionId]:
    """Those that its draft named. Evidence that was added later has another receipt."""
    try:
        version = ctx.call(domain.version(version_id=version_id))
    except Refusal as refusal:
        if not refusal.is_(NOT_FOUND):
            raise
        return []
    return [each.source_version_id for each in version.dependencies if each.receipt_id == version.receipt_id]
