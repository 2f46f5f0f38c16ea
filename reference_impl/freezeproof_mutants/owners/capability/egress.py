"""Mistakes in where an invocation's text goes, and in who serves when the first choice cannot."""

from collections.abc import Sequence
from typing import Any

from freezeproof_contracts.capability.operations import Invoke
from freezeproof_contracts.security.records import Destination
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.capability import children, egress, selection, service
from freezeproof_reference.owners.capability.store import BindingRow, InvocationRow


@mutant(
    "capability.egress-decided/denied-not-called", replaces=egress.destination_of, violates="it is refused by region"
)
def only_the_providers_name_is_asked_about(original: Original, binding: BindingRow) -> Destination:
    """Security is not told where the provider runs, so rules on regions never match."""
    return Destination(provider=binding.provider)


@mutant(
    "capability.egress-decided/denied-not-called",
    replaces=egress.first_allowed,
    violates="it is refused for a classified source",
)
def egress_is_told_only_of_documents(
    original: Original, ctx: Context, bindings: Sequence[BindingRow], work: Any
) -> Any:
    """Security hears of the evidence, and not of the other sources."""
    return original(ctx, bindings, work.model_copy(update={"sources": None}) if isinstance(work, Invoke) else work)


@mutant(
    "capability.egress-decided/allowed-chosen", replaces=egress.first_allowed, violates="one that is allowed serves"
)
def egress_is_asked_only_of_the_best(
    original: Original, ctx: Context, bindings: Sequence[BindingRow], work: Any
) -> Any:
    """The binding is chosen first, and a denial of it ends the matter."""
    return original(ctx, bindings[:1], work)


@mutant(
    "capability.egress-decided/rechecked", replaces=egress.still_holds, violates="the provider gets no further turn"
)
def the_first_egress_decision_lasts(original: Original, ctx: Context, row: InvocationRow) -> bool:
    """Egress is decided once for the whole invocation."""
    return True


@mutant(
    "capability.equal-fallback/falls-back", replaces=selection.earlier_tries, violates="an equal serves the next try"
)
def only_the_same_step_counts_as_a_try(original: Original, db: Unit, command: Invoke, version_id: str) -> Any:
    """A retry is recognised by its step, though each try of a step has a new id."""
    return [each for each in original(db, command, version_id) if each.step_run_id == command.step_run_id]


@mutant(
    "capability.equal-fallback/only-an-equal",
    replaces=service.begin,
    violates="with no equal left, the same is tried again",
)
def any_provider_will_do_for_a_retry(original: Original, ctx: Context, command: Invoke) -> Any:
    """Once a try has failed, the floor is dropped."""
    with ctx.read() as db:
        version = selection.active_version(db, command.requirement.capability)
        retried = version and selection.earlier_tries(db, command, version.id)
    lenient = command.requirement.model_copy(update={"quality_floor": 0})
    return original(ctx, command.model_copy(update={"requirement": lenient}) if retried else command)


@mutant(
    "capability.equal-fallback/then-replan",
    replaces=selection.was_last_resort,
    violates="if it fails again, the caller replans",
)
def an_outage_is_always_worth_a_retry(original: Original, db: Unit, invocation: InvocationRow) -> bool:
    """The caller is told to retry for as long as the only provider is down."""
    return False


@mutant(
    "capability.children-labelled/floor",
    replaces=children.model_labels,
    violates="a model below the floor is not called",
)
def the_floor_stops_at_the_capability(original: Original, row: InvocationRow) -> Any:
    """The floor chooses the binding, and the gateway may then use any model."""
    return {**original(row), "quality_floor": 0}


@mutant(
    "capability.children-labelled/prompt-version",
    replaces=children.model_labels,
    violates="the model call names the binding",
)
def the_prompt_version_is_the_capabilitys(original: Original, row: InvocationRow) -> Any:
    """All bindings of a version share one prompt version, though each writes its own prompts."""
    return {**original(row), "prompt_template_version": row.version_id}


@mutant(
    "capability.children-labelled/sources",
    replaces=children.model_labels,
    violates="each child names the document and the source",
)
def only_evidence_is_lineage(original: Original, row: InvocationRow) -> Any:
    """Text that came in the input reaches the gateway with no source, and so escapes a purge."""
    return {**original(row), "sources": [each.document_version_id for each in row.evidence]}
