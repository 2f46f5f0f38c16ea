"""Mistakes in judging whether a generation may be switched in, go on serving, or be read."""

from dataclasses import replace
from typing import Any

from freezeproof_contracts.knowledge.operations import (
    Declare,
)
from freezeproof_contracts.knowledge.records import (
    ServingProfile,
    StaleReason,
)
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security import operations as security
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit, require_reader
from freezeproof_reference.owners.knowledge import (
    fitness,
    generations,
    guards,
    peers,
    profiles,
    readiness,
    rules,
    service,
)
from freezeproof_reference.owners.knowledge.store import (
    GenerationRow,
    ManifestRow,
)


@mutant(
    "knowledge.activation-guards/sources-moved",
    "knowledge.rollback/guarded",
    replaces=fitness.require_same_sources,
    violates={
        "knowledge.activation-guards": "it is not switched in once a document is replaced",
        "knowledge.rollback": "there is no rollback to a replaced document",
    },
)
def the_sources_are_as_they_were_built(original: Original, *_: object) -> None:
    """A valid manifest is taken to show that the documents are still the current ones."""


@mutant(
    "knowledge.activation-guards/sources-barred",
    replaces=guards.survey,
    violates="it is not switched in while a document is sealed",
)
def a_seal_is_left_to_retrieval(original: Original, *arguments: object) -> Any:
    """Activation leaves seals to be enforced by each retrieval."""
    return replace(original(*arguments), withheld=set())


@mutant(
    "knowledge.activation-guards/views-required",
    replaces=fitness.require_profile,
    violates="it is not switched in without a view that the profile requires",
)
def any_view_meets_the_profile(original: Original, generation: GenerationRow, profile: ServingProfile) -> None:
    """One of the required views is taken to be enough."""
    shared = [each for each in profile.required_views if each in generation.views]
    original(generation, profile.model_copy(update={"required_views": shared or profile.required_views}))


@mutant(
    "knowledge.activation-guards/spec-drifted",
    replaces=fitness.require_profile,
    violates="it is not switched in while the profile asks for another spec",
)
def only_the_revision_is_compared(original: Original, generation: GenerationRow, profile: ServingProfile) -> None:
    """Two specs of one revision are taken to be the same."""
    same = profile.spec and profile.spec.revision == generation.spec.revision
    original(generation, profile.model_copy(update={"spec": None}) if same else profile)


@mutant(
    "knowledge.activation-guards/authorized",
    "knowledge.reads-are-authorized/suspended",
    "knowledge.reads-are-authorized/fails-closed",
    replaces=require_reader,
    violates={
        "knowledge.activation-guards": "it is not switched in for a suspended principal",
        "knowledge.reads-are-authorized": "retrieval is refused to a suspended principal",
    },
)
def a_token_is_enough_for_knowledge(original: Original, ctx: Context, *what: Any, **more: Any) -> None:
    """Knowledge trusts any token of the tenant."""
    if ctx.module != "knowledge":
        original(ctx, *what, **more)


@mutant(
    "knowledge.activation-guards/dated",
    replaces=generations.switch_in,
    violates="the activation is dated, after the build",
)
def an_activation_has_no_time(original: Original, *arguments: object) -> Any:
    """The time of an activation is never filled in."""
    activation = original(*arguments)
    activation.activated_at = None
    return activation


@mutant(
    "knowledge.crash-after-manifest/checked-again",
    replaces=fitness.require_intact,
    violates="it is not switched in while the index lacks a batch",
)
def a_manifest_is_valid_for_ever(original: Original, *_: object) -> None:
    """What validation once found is never checked again."""


@mutant(
    "knowledge.crash-after-manifest/then-fails",
    replaces=generations.have_looked_at,
    violates="the damaged generation fails",
)
def a_damaged_generation_stays_staged(original: Original, *_: object) -> None:
    """The activation is refused, and nobody follows up what it found."""


@mutant(
    "knowledge.crash-after-manifest/unseen", replaces=readiness.generation_for, violates="it serves all its documents"
)
def the_newest_manifest_is_served(original: Original, db: Unit, command: Any) -> Any:
    """The serving generation is worked out from the newest valid manifest, and not from the pointer."""
    newest = db.find(ManifestRow, valid=True)
    return db.get(GenerationRow, newest.generation_id) if newest else original(db, command)


@mutant("knowledge.goes-stale/rest-serves", replaces=fitness.used_up, violates="what is still current is served")
def one_replaced_document_stops_all(
    original: Original, generation: GenerationRow, documents: rules.Documents, erased: Any
) -> Any:
    """Every generation is treated as strict."""
    return StaleReason.SOURCES_MOVED if fitness.sources_moved(generation, documents, ()) else None


@mutant("knowledge.goes-stale/sources-gone", replaces=fitness.used_up, violates="it is stale when no document is left")
def only_corruption_makes_it_stale(original: Original, *_: object) -> None:
    """A generation stays in service although every document of it has been replaced."""


@mutant(
    "knowledge.goes-stale/strict",
    replaces=fitness.require_up_to_date,
    violates="an earlier decision finds nothing more",
)
def strictness_is_only_for_new_decisions(original: Original, *_: object) -> None:
    """A decision from before the change goes on being served."""


@mutant(
    "knowledge.goes-stale/revision-withdrawn",
    replaces=profiles.withdraw,
    violates="it is stale when its revision is withdrawn",
)
def a_withdrawal_is_only_for_the_next_build(original: Original, *_: object) -> None:
    """A withdrawn revision bars activations, and what is serving stays."""


@mutant(
    "knowledge.goes-stale/corruption-named",
    replaces=generations.mark_stale,
    violates="it is stale when its index is corrupt",
)
def corruption_gives_no_reason(original: Original, ctx: Context, seen: GenerationRow, *reason: StaleReason) -> Any:
    """The path that finds corruption was never taught to say so."""
    generation = original(ctx, seen, *reason)
    if not reason:
        with ctx.write(seen.matter_id) as db:
            db.get(GenerationRow, seen.id).stale_reason = None
    return generation


@mutant(
    "knowledge.barred-source/not-declared",
    replaces=generations.documents_for,
    violates="a build cannot name a barred document",
)
def a_build_takes_whatever_the_domain_lists(original: Original, ctx: Context, command: Declare) -> Any:
    """A declaration does not ask security what is barred."""
    return peers.documents_of(ctx, command.matter_id)


@mutant("knowledge.barred-source/not-sent", replaces=peers.is_withheld, violates="only the other document is written")
def a_build_asks_only_when_it_is_declared(original: Original, *_: object) -> bool:
    """Workers go on with a document that was barred after the declaration."""
    return False


@mutant("knowledge.barred-source/not-retrieved", replaces=peers.withheld, violates="retrieval omits them")
def only_a_seal_bars_recall(original: Original, ctx: Context) -> Any:
    """A document that is ordered purged is served until its bytes are gone."""
    return {each.subject for each in ctx.items(security.withheld())}


@mutant(
    "knowledge.activation-guards/authorized",
    "knowledge.reads-are-authorized/by-matter",
    replaces=require_reader,
    violates={
        "knowledge.activation-guards": "nor for one to whom its matter is closed",
        "knowledge.reads-are-authorized": "retrieval is refused when the policy closes its matter",
    },
)
def knowledge_names_no_matter(original: Original, ctx: Context, *what: Any, **more: Any) -> None:
    """Security is asked whether the principal may read at all."""
    original(ctx, *(() if ctx.module == "knowledge" else what), **more)


@mutant(
    "knowledge.reads-are-authorized/headings",
    replaces=service.closed_documents,
    violates="a sealed document's headings are left out",
)
def a_heading_is_only_metadata(original: Original, *_: object) -> set[str]:
    """A candidate's location is shown whole, although its heading is the document's own words."""
    return set()


@mutant(
    "knowledge.reads-are-authorized/denied",
    replaces=require_reader,
    violates="retrieval is refused to a principal whom the policy denies reading",
)
def a_denial_only_hides_headings(original: Original, ctx: Context, matter_id: Any = None, resource: Any = None) -> None:
    """A reader who is denied the matter still gets its retrievals, without their headings."""
    try:
        original(ctx, matter_id, resource)
    except Refusal as refusal:
        if ctx.module != "knowledge" or resource or not refusal.is_(security.NOT_AUTHORIZED):
            raise
