"""Mistakes in the capability owner."""

import uuid
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from alembic import op

from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.definition import ConformanceCase, Definition
from freezeproof_contracts.capability.operations import DecideEligibility, Invoke
from freezeproof_contracts.capability.records import (
    Advice,
    CapabilityRequirement,
    CaseResult,
    Evidence,
    Failure,
    InvocationState,
    VersionState,
)
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.evaluation.records import ReleaseEvidence
from freezeproof_contracts.ids import ActionId
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action
from freezeproof_contracts.world.providers import Answer, Turn, TurnReply
from freezeproof_mutants import mutant
from freezeproof_reference.kit import Claim, Context, Unit
from freezeproof_reference.owners.capability import (
    access,
    children,
    endings,
    jobs,
    judging,
    provider,
    registry,
    rules,
    selection,
    service,
)
from freezeproof_reference.owners.capability.children import Progress
from freezeproof_reference.owners.capability.judging import Fault
from freezeproof_reference.owners.capability.store import BindingRow, ChildRow, InvocationRow, VersionRow
from freezeproof_reference.rehearsal.staged import AlgorithmColumn

Original = Callable[..., Any]


@mutant("capability.version-immutable", replaces=rules.require_draft, violates="an active version cannot be edited")
def only_a_retired_version_is_frozen(original: Original, version: VersionRow) -> None:
    """An active version can be corrected in place."""
    if version.state is VersionState.RETIRED:
        original(version)


@mutant(
    "capability.version-immutable",
    replaces=rules.require_sound_definition,
    violates="a remote reference in the output schema is refused",
)
def schemas_are_not_examined(original: Original, definition: Definition) -> None:
    """A definition is stored as it comes, so a schema that cannot be enforced is found out only when it is used."""


@mutant("capability.conformance-is-run", replaces=provider.run_case, violates="it was called with one case")
def conformance_is_a_health_check(original: Original, ctx: Context, binding: BindingRow, case: ConformanceCase) -> Any:
    """A provider that says that it runs the bound version passes, and no case is sent."""
    if provider.running_version(ctx, binding) == binding.provider_version:
        return CaseResult(name=case.name)
    return original(ctx, binding, case)


@mutant("capability.conformance-is-run", replaces=provider.judge_ending, violates="and finds what is wrong")
def any_ending_passes_a_case(original: Original, case: ConformanceCase, step: object) -> CaseResult:
    """A well-formed answer passes, even where the provider should have declined."""
    return CaseResult(name=case.name)


@mutant(
    "capability.eligibility-guard",
    replaces=rules.is_about,
    violates="with evidence on another version of the provider it is not eligible",
)
def evidence_follows_the_providers_name(original: Original, evidence: ReleaseEvidence, binding: BindingRow) -> bool:
    """Evidence on one version of a provider counts for every other."""
    return (evidence.subject.provider, evidence.subject.capability_version) == (binding.provider, binding.version_id)


@mutant("capability.eligibility-guard", replaces=judging.fault_in, violates="the new version's reply is not taken")
def a_silent_upgrade_goes_unseen(original: Original, binding: BindingRow, turn: Turn, reply: TurnReply) -> Any:
    """The provider's version is compared when it is examined, and not when it serves."""
    trusted = reply.model_copy(update={"provider_version": binding.provider_version})
    return original(binding, turn, trusted if turn.invocation_id else reply)


@mutant("capability.output-is-a-proposal", replaces=service.begin, violates="the domain is unchanged")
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
    "capability.no-eligible-provider",
    replaces=rules.offers,
    violates="an unmet allowed_side_effects has a typed answer",
)
def side_effects_are_not_matched(original: Original, definition: Definition, requirement: CapabilityRequirement) -> Any:
    """A version that uses tools serves a caller who allows none."""
    return original(definition.model_copy(update={"side_effects": []}), requirement)


@mutant("capability.cancel-keeps-children", replaces=endings.end, violates="the invocation names both children")
def a_cancel_forgets_the_children(original: Original, row: InvocationRow, state: InvocationState, *rest: Any) -> None:
    """Cancelling clears the invocation's partial work, and with it the trail to what was spent and done."""
    if state is InvocationState.CANCELLED:
        for child in row.children:
            child.model_request_id = child.action_id = None
    original(row, state, *rest)


@mutant("capability.cancel-keeps-children", replaces=children.stop, violates="no more work starts")
def a_cancel_is_not_passed_on(original: Original, ctx: Context, child: ChildRow) -> Progress:
    """The invocation is cancelled, and its model request goes on retrying."""
    return Progress()


@mutant("capability.crash-mid-invocation", replaces=children.key_of, violates="the model was called once")
def child_keys_are_made_on_the_spot(original: Original, child: ChildRow) -> str:
    """Each call to a child gets a new key, so one that is resumed is made again."""
    return uuid.uuid4().hex


@mutant("capability.crash-mid-invocation", replaces=jobs.resume, violates="it resumes unprompted")
def work_is_scheduled_only_after_a_failure(original: Original, ctx: Context, claim: Claim) -> None:
    """Workers take up only what has failed or has a child under way, so nobody takes over when the caller dies."""
    with ctx.write(claim.id) as db:
        row = db.claimed(InvocationRow, claim)
        if not (row.failed_attempts or row.unfinished_child):
            row.due_at = None
            return
    original(ctx, claim)


@mutant("capability.late-result", replaces=service.require_current_documents, violates="it is refused for current use")
def documents_are_checked_only_at_the_start(original: Original, ctx: Context, row: InvocationRow) -> None:
    """A result is usable because its documents were current when it was asked for."""


@mutant(
    "capability.key-reuse",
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
    "capability.key-reuse",
    replaces=service.INVOCATIONS.replayed,
    violates="with another requirement, the earlier result is not returned",
)
def a_key_compares_only_the_input(original: Original, db: Unit, command: Invoke) -> Any:
    """The same question under the same key gets the first result, whichever version or binding is asked for."""
    row = db.find(InvocationRow, idempotency_key=command.idempotency_key)
    return row if row and row.input == command.input else original(db, command)


@mutant(
    "capability.upgrade-while-paused",
    replaces=rules.stands_in_for,
    violates="only a compatible version serves the old plan",
)
def the_latest_version_always_serves(original: Original, successor: VersionRow, earlier: VersionRow) -> bool:
    """Any later version stands in for the one that was planned for."""
    return successor.capability == earlier.capability and successor.number > earlier.number


@mutant("capability.provider-rollback", replaces=registry.add_binding, violates="an open invocation is not moved")
def a_rollback_repoints_history(
    original: Original, ctx: Context, db: Unit, version: VersionRow, command: capability.Bind
) -> Any:
    """What referred to the replaced binding is moved to the new one, past invocations included."""
    binding = original(ctx, db, version, command)
    for row in db.all(InvocationRow, binding_id=command.supersedes_id):
        row.binding_id, row.provider_version = binding.id, binding.provider_version
    return binding


def _migrating(original: Original, staged: AlgorithmColumn, statement: str) -> None:
    if staged.table == "capability_invocations":
        op.execute(sa.text(statement))
    original(staged)


@mutant(
    "capability.upgrade",
    replaces=AlgorithmColumn.backfill,
    violates="all reads as before, with nothing rehashed or invented",
)
def history_is_rehashed(original: Original, staged: AlgorithmColumn) -> None:
    """The migration moves old invocations to the new hash algorithm."""
    _migrating(original, staged, "UPDATE capability_invocations SET input_hash = replace(input_hash, 'jcs-1', 'jcs-2')")


@mutant("capability.upgrade", replaces=AlgorithmColumn.backfill, violates="the open one finishes, or is closed")
def pending_work_is_dropped(original: Original, staged: AlgorithmColumn) -> None:
    """The migration clears the work queue, so open invocations stay open for ever."""
    _migrating(original, staged, "UPDATE capability_invocations SET due_at = NULL")


@mutant("capability.transient-failure", replaces=jobs.retry_or_fail, violates="a lasting one is reported")
def attempts_are_not_counted(original: Original, ctx: Context, db: Unit, row: InvocationRow, fault: Fault) -> None:
    """Each resumption counts from nothing, so retries never end."""
    row.failed_attempts = 0
    original(ctx, db, row, fault)


@mutant(
    "capability.transient-failure",
    replaces=jobs.next_step,
    violates="each is the same call",
    report="https://github.com/n8n-io/n8n/pull/27196",
)
def the_error_path_runs_the_draft(original: Original, ctx: Context, row: InvocationRow) -> Any:
    """A retry looks the capability up again by name, and gets its latest version, which is a draft."""
    with ctx.read() as db:
        latest = db.find(VersionRow, capability=row.requirement.capability)
    if row.failed_attempts and latest:
        row.binding.version_id = latest.id
    return original(ctx, row)


@mutant("capability.schema-mismatch", replaces=judging.schema_fault, violates="a wrong type is a schema mismatch")
def only_required_members_are_checked(original: Original, definition: Definition, answer: Answer) -> Any:
    """The payload is checked for its required members, and their values are not looked into."""
    shallow = {"required": definition.output_schema.get("required", [])}
    return original(definition.model_copy(update={"output_schema": shallow}), answer)


@mutant("capability.semantic-drift", replaces=selection.suspend, violates="eligibility is suspended")
def drift_fails_only_the_one_call(original: Original, db: Unit, binding: BindingRow) -> None:
    """The invocation fails, and the binding goes on serving."""


@mutant(
    "capability.semantic-drift",
    replaces=endings.advice_for,
    violates="after a forbidden phrase the caller is told to replan",
)
def drift_is_taken_for_bad_luck(original: Original, row: InvocationRow, failure: Failure) -> Any:
    """The caller is told to retry after a broken guard."""
    return Advice.RETRY if failure is Failure.GUARD_BROKEN else original(row, failure)


@mutant(
    "capability.unequal-fallback",
    replaces=selection.serving,
    violates="with only the weaker left, the requirement is reported unmet",
)
def a_weaker_provider_is_better_than_none(
    original: Original, db: Unit, version_id: str, requirement: CapabilityRequirement
) -> Any:
    """When nothing meets the quality floor, the floor is dropped."""
    lenient = requirement.model_copy(update={"quality_floor": 0})
    return original(db, version_id, requirement) or original(db, version_id, lenient)


@mutant(
    "capability.insufficient-evidence",
    replaces=judging.shortfall,
    violates="too little evidence is a typed insufficiency",
)
def the_model_makes_do(original: Original, definition: Definition, evidence: list[Evidence]) -> Any:
    """With any evidence at all the provider is called, and its model fills in the rest."""
    return None if evidence else original(definition, evidence)


@mutant("capability.insufficient-evidence", replaces=access.require_excerpt, violates="altered words is no evidence")
def excerpts_are_taken_on_trust(original: Original, document: object, evidence: Evidence) -> None:
    """The document is looked up, and the caller's words are not compared with it."""


@mutant("capability.epoch-change", replaces=access.authorize_again, violates="the result may not be used")
def a_result_carries_its_permission(original: Original, ctx: Context, row: InvocationRow) -> Any:
    """The allow under which the invocation began covers every later use."""
    return ctx.call(security.authorization(authorization_id=row.authorization_id))


@mutant("capability.epoch-change", replaces=jobs.lost_access, violates="what was open stops")
def open_work_is_not_authorized_again(original: Original, ctx: Context, row: InvocationRow) -> None:
    """A worker resumes an invocation whose principal has since lost access."""


@mutant(
    "capability.inner-tool-unknown",
    replaces=jobs.store_progress,
    violates="it is taken for neither success nor failure",
)
def an_unknown_action_is_made_again(original: Original, ctx: Context, claim: Claim, progress: Progress) -> Any:
    """With no word that the tool acted, the child is discarded, and the provider asks for it afresh."""
    if progress.wait is not Advice.RECONCILE:
        return original(ctx, claim, progress)
    with jobs.holding(ctx, claim, claim.id) as (db, row):
        db.session.delete(row.children[-1])
    return True


@mutant(
    "capability.inner-tool-unknown", replaces=children.dispatch, violates="it is taken for neither success nor failure"
)
def unknown_is_taken_for_failed(original: Original, ctx: Context, action_id: ActionId) -> Any:
    """An action whose outcome is unknown fails the invocation, whose caller then plans it again."""
    progress = original(ctx, action_id)
    failed = Progress(fault=Fault(Failure.CHILD_FAILED, "the tool did not answer"))
    return failed if progress.wait is Advice.RECONCILE else progress


@mutant(
    "capability.quality-regression",
    replaces=rules.eligibility_reason,
    violates="it is not lifted without newer evidence",
)
def a_regression_is_forgotten(
    original: Original, binding: BindingRow, command: DecideEligibility, running: str, evidence: Any, regressed_at: Any
) -> Any:
    """Each decision looks only at the evidence that it is handed, so older evidence lifts a restriction."""
    just_failed = evidence and evidence.created_at == regressed_at
    return original(binding, command, running, evidence, regressed_at if just_failed else None)


@mutant(
    "capability.model", replaces=rules.state_after, violates="each operation is allowed or refused as the model says"
)
def a_retired_version_comes_back(original: Original, version: VersionRow, event: str) -> Any:
    """Any version past its draft can be activated."""
    if event == "activate" and version.state is not VersionState.DRAFT:
        return VersionState.ACTIVE
    return original(version, event)


@mutant("capability.model", replaces=service.cancel, violates="the backend agrees with the model at each step")
def a_cancel_overwrites_a_failure(original: Original, ctx: Context, command: capability.InvocationRef) -> Any:
    """Whatever has no output is marked as cancelled, even after it has ended for another reason."""
    with ctx.write(command.invocation_id) as db:
        row = db.get(InvocationRow, command.invocation_id)
        if row.output is None:
            row.state, row.failure = InvocationState.RUNNING, None
    return original(ctx, command)
