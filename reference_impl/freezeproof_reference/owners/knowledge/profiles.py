"""What each serving profile asks of a generation."""

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.records import GenerationState, ServingProfile, StaleReason
from freezeproof_reference.kit import Context, Handlers, Unit
from freezeproof_reference.owners.knowledge import guards
from freezeproof_reference.owners.knowledge.store import GenerationRow, ProfileRow

handles = Handlers()


@handles(knowledge.set_profile)
def set_profile(ctx: Context, command: knowledge.SetProfile) -> ServingProfile:
    ctx.call(domain.matter(matter_id=command.matter_id))
    with ctx.write(command.matter_id) as db:
        row = db.find(ProfileRow, matter_id=command.matter_id, profile=command.profile)
        row = row or db.add(ProfileRow(**dict(command)))
        row.required_views, row.spec = command.required_views, command.spec
        row.withdrawn_revisions = command.withdrawn_revisions
        withdraw(db, row)
    return ServingProfile.model_validate(row)


def withdraw(db: Unit, row: ProfileRow) -> None:
    serving = db.find(GenerationRow, matter_id=row.matter_id, profile=row.profile, state=GenerationState.SERVING)
    if serving and serving.spec.revision in row.withdrawn_revisions:
        serving.state, serving.stale_reason = GenerationState.STALE, StaleReason.REVISION_WITHDRAWN


@handles(knowledge.profile)
def profile(ctx: Context, query: knowledge.PointerRef) -> ServingProfile:
    with ctx.read() as db:
        return guards.profile_of(db, query.matter_id, query.profile)
