"""What must hold for a generation to be switched in."""

from dataclasses import dataclass

from freezeproof_contracts.ids import MatterId
from freezeproof_contracts.knowledge.records import ManifestFlaw, ServingProfile
from freezeproof_reference.kit import Context, Unit, require_reader
from freezeproof_reference.owners.knowledge import fitness, peers, projections, rules
from freezeproof_reference.owners.knowledge.store import GenerationRow, ItemRow, ProfileRow


@dataclass(frozen=True)
class Survey:
    """What the other owners and the index say of a generation. It is taken before the lock, and judged under it."""

    documents: rules.Documents
    withheld: set[str]
    flaws: list[ManifestFlaw]


def survey(ctx: Context, generation: GenerationRow) -> Survey:
    require_reader(ctx, generation.matter_id)
    with ctx.read() as db:
        items = db.all(ItemRow, generation_id=generation.id)
    flaws = [flaw for view in generation.views for flaw in projections.inspect(ctx, generation, items, view)]
    return Survey(peers.documents_of(ctx, generation.matter_id), peers.withheld(ctx), flaws)


def require_fit(db: Unit, generation: GenerationRow, found: Survey | None) -> None:
    """Contract 1.0 takes no survey."""
    fitness.require_profile(generation, profile_of(db, generation.matter_id, generation.profile))
    if found:
        fitness.require_recallable(generation.document_version_ids, found.withheld | projections.erased(db))
        fitness.require_same_sources(generation, found.documents, found.withheld)
        fitness.require_intact(found.flaws)


def profile_of(db: Unit, matter_id: MatterId, profile: str) -> ServingProfile:
    if row := db.find(ProfileRow, matter_id=matter_id, profile=profile):
        return ServingProfile.model_validate(row)
    return ServingProfile(matter_id=matter_id, profile=profile, required_views=[], withdrawn_revisions=[])
