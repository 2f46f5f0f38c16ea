"""Whether a generation is fit to serve, or may be retired. None of these rules does any I/O."""

from collections.abc import Collection, Sequence
from datetime import datetime

from freezeproof_contracts.knowledge.lifecycles import GENERATION
from freezeproof_contracts.knowledge.operations import (
    INDEX_CORRUPT,
    ON_HOLD,
    PROFILE_UNMET,
    SOURCES_MOVED,
    STALE_READINESS,
)
from freezeproof_contracts.knowledge.records import (
    ManifestFlaw,
    Needs,
    ServingProfile,
    StaleReason,
)
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_contracts.security.operations import SUBJECT_WITHHELD
from freezeproof_contracts.security.records import LifecycleDecision
from freezeproof_reference.kit import require_transition
from freezeproof_reference.owners.knowledge.rules import Documents, current
from freezeproof_reference.owners.knowledge.store import GenerationRow


def require_recallable(documents: Collection[str], withheld: Collection[str]) -> None:
    if any(each in withheld for each in documents):
        raise SUBJECT_WITHHELD("one of the documents is sealed, or is to be purged")


def require_profile(generation: GenerationRow, profile: ServingProfile) -> None:
    if not set(profile.required_views) <= set(generation.views):
        raise PROFILE_UNMET(f"the profile requires the views {', '.join(profile.required_views)}")
    if profile.spec not in (None, generation.spec) or generation.spec.revision in profile.withdrawn_revisions:
        raise PROFILE_UNMET("the profile asks for another spec")


def sources_moved(generation: GenerationRow, documents: Documents, withheld: Collection[str]) -> bool:
    own, now = set(generation.document_version_ids), set(current(documents))
    joined = (now - own).difference(withheld) if generation.strict and generation.whole_matter else ()
    return bool(own - now or joined)


def require_same_sources(generation: GenerationRow, documents: Documents, withheld: Collection[str]) -> None:
    if sources_moved(generation, documents, withheld):
        raise SOURCES_MOVED()


def require_intact(found: Sequence[ManifestFlaw]) -> None:
    if found:
        raise INDEX_CORRUPT(f"the {found[0].view} view differs in batch {found[0].batch_id}")


def require_revivable(generation: GenerationRow) -> None:
    require_transition(GENERATION, generation.state, "roll_back")
    if generation.stale_reason:
        raise WRONG_STATE(f"the previous generation was stale: {generation.stale_reason}")


def require_disposable(decisions: Sequence[LifecycleDecision], now: datetime) -> None:
    for each in decisions:
        if each.legal_holds or (each.retention_ends_at or now) > now:
            raise ON_HOLD(f"security keeps {each.subject}")


def strictly_outdated(generation: GenerationRow, documents: Documents, withheld: Collection[str]) -> StaleReason | None:
    if not generation.strict:
        return None
    if any(each in withheld for each in generation.document_version_ids):
        return StaleReason.SOURCES_WITHHELD
    return StaleReason.SOURCES_MOVED if sources_moved(generation, documents, withheld) else None


def used_up(generation: GenerationRow, documents: Documents, erased: Collection[str]) -> StaleReason | None:
    """Nothing of it can ever be served again. A seal may be lifted, so it does not count."""
    own = set(generation.document_version_ids)
    if own.intersection(current(documents)).difference(erased):
        return None
    return StaleReason.SOURCES_MOVED if own.isdisjoint(erased) else StaleReason.SOURCES_WITHHELD


def require_up_to_date(generation: GenerationRow, documents: Documents, withheld: Collection[str]) -> None:
    if reason := strictly_outdated(generation, documents, withheld):
        raise STALE_READINESS(f"its generation is strict, and out of date: {reason}")


def meets(generation: GenerationRow, needs: Needs) -> bool:
    spec = generation.spec
    fine_enough = needs.max_chunk_size is None or spec.chunk_size <= needs.max_chunk_size
    return fine_enough and all(getattr(spec.toolchain, tool, None) for tool in needs.tools)
