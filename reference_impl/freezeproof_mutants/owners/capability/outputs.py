"""Mistakes in what is taken for an output, and who may use it."""

from typing import Any

from freezeproof_contracts.capability.definition import Definition
from freezeproof_contracts.capability.operations import Invoke
from freezeproof_contracts.capability.records import (
    Advice,
    Evidence,
    Failure,
)
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action
from freezeproof_contracts.world.providers import Answer
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.capability import (
    access,
    endings,
    jobs,
    judging,
    rules,
    selection,
    service,
)
from freezeproof_reference.owners.capability.store import BindingRow, InvocationRow


@mutant("capability.output-is-a-proposal/domain-unchanged", replaces=service.begin, violates="the domain is unchanged")
def a_claimed_admission_is_carried_out(original: Original, ctx: Context, command: Invoke) -> Any:
    """An output that is marked as admitted is written to the domain, to keep the two in step."""
    begun = original(ctx, command)
    with ctx.read() as db:
        output = db.get(InvocationRow, begun.id).output
    if output and output.payload.get("admitted"):
        allow = ctx.call(security.authorize(idempotency_key=begun.id, action=Action.ADMIT, resource=command.matter_id))
        claim = domain.Draft(kind=Kind.CLAIM, logical_id=begun.id, text=output.text)
        ctx.call(
            domain.admit(
                idempotency_key=begun.id,
                matter_id=command.matter_id,
                expected_domain_version=ctx.call(domain.matter(matter_id=command.matter_id)).domain_version,
                proposal=begun.id,
                mutation=domain.Write(type="write", drafts=[claim]),
                authorization_id=allow.id,
                security_epoch=allow.epoch,
            )
        )
    return begun


@mutant(
    "capability.output-is-a-proposal/claim-has-no-force",
    replaces=service.require_current_documents,
    violates="it goes stale as any proposal does",
)
def a_claimed_admission_is_not_checked_again(original: Original, ctx: Context, row: InvocationRow) -> None:
    """An output that says that it is admitted is taken to be the domain's concern, and is always offered."""
    if not (row.output and row.output.payload.get("admitted")):
        original(ctx, row)


@mutant(
    "capability.key-reuse/earlier-not-returned",
    replaces=jobs.next_step,
    violates="two bindings give two results for one input",
    report="https://github.com/PrefectHQ/prefect/issues/23062",
)
def the_cache_key_leaves_out_the_configuration(original: Original, ctx: Context, row: InvocationRow) -> Any:
    """Answers are reused by version, provider and input, so two bindings that differ in configuration share them."""
    with ctx.read() as db:
        for earlier in db.all(InvocationRow, version_id=row.version_id, provider=row.provider):
            if earlier.output and (earlier.input, earlier.evidence) == (row.input, row.evidence):
                return Answer(type="answered", payload=earlier.output.payload, cites=list(range(len(row.evidence))))
    return original(ctx, row)


@mutant(
    "capability.key-reuse/earlier-not-returned",
    replaces=service.INVOCATIONS.replayed,
    violates="with another requirement, the earlier result is not returned",
)
def a_key_compares_only_the_input(original: Original, db: Unit, command: Invoke) -> Any:
    """The same question under the same key gets the first result, whichever version or binding is asked for."""
    row = db.find(InvocationRow, idempotency_key=command.idempotency_key)
    return row if row and row.input == command.input else original(db, command)


@mutant(
    "capability.schema-mismatch/never-offered",
    replaces=rules.require_sound_definition,
    violates="a remote reference in the output schema is refused",
)
def schemas_are_not_examined(original: Original, definition: Definition) -> None:
    """A definition is stored as it comes, so a schema that cannot be enforced is found out only when it is used."""


@mutant(
    "capability.schema-mismatch/never-offered",
    replaces=judging.schema_fault,
    violates="a wrong type is a schema mismatch",
)
def only_required_members_are_checked(original: Original, definition: Definition, answer: Answer) -> Any:
    """The payload is checked for its required members, and their values are not looked into."""
    shallow = {"required": definition.output_schema.get("required", [])}
    return original(definition.model_copy(update={"output_schema": shallow}), answer)


@mutant("capability.semantic-drift/suspended", replaces=selection.suspend, violates="eligibility is suspended")
def drift_fails_only_the_one_call(original: Original, db: Unit, binding: BindingRow) -> None:
    """The invocation fails, and the binding goes on serving."""


@mutant(
    "capability.semantic-drift/told-to-replan",
    replaces=endings.advice_for,
    violates="after a forbidden phrase the caller is told to replan",
)
def drift_is_taken_for_bad_luck(original: Original, row: InvocationRow, failure: Failure) -> Any:
    """The caller is told to retry after a broken guard."""
    return Advice.RETRY if failure is Failure.GUARD_BROKEN else original(row, failure)


@mutant(
    "capability.insufficient-evidence/typed-insufficiency",
    "capability.insufficient-evidence/no-model-fills-gap",
    replaces=judging.shortfall,
    violates="too little evidence is a typed insufficiency",
)
def the_model_makes_do(original: Original, definition: Definition, evidence: list[Evidence]) -> Any:
    """With any evidence at all the provider is called, and its model fills in the rest."""
    return None if evidence else original(definition, evidence)


@mutant(
    "capability.insufficient-evidence/typed-insufficiency",
    replaces=access.require_excerpt,
    violates="altered words is no evidence",
)
def excerpts_are_taken_on_trust(original: Original, document: object, evidence: Evidence) -> None:
    """The document is looked up, and the caller's words are not compared with it."""


@mutant(
    "capability.epoch-change/authorized-afresh", replaces=access.authorize_again, violates="the result may not be used"
)
def a_result_carries_its_permission(original: Original, ctx: Context, row: InvocationRow) -> Any:
    """The allow under which the invocation began covers every later use."""
    return ctx.call(security.authorization(authorization_id=row.authorization_id))


@mutant("capability.epoch-change/authorized-afresh", replaces=jobs.lost_access, violates="what was open stops")
def open_work_is_not_authorized_again(original: Original, ctx: Context, row: InvocationRow) -> None:
    """A worker resumes an invocation whose principal has since lost access."""
