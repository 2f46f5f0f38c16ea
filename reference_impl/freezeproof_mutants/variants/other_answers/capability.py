"""Other answers that capability may give."""

from types import SimpleNamespace
from typing import Any

from fastapi import FastAPI

from freezeproof_contracts.capability.definition import ConformanceCase
from freezeproof_contracts.capability.operations import MAX_CHILDREN, NO_ELIGIBLE_PROVIDER, Invoke
from freezeproof_contracts.capability.records import Aspect, CapabilityRequirement, ChildKind, Evidence, Failure
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import ActionState
from freezeproof_contracts.ids import ActionId, MatterId
from freezeproof_contracts.problems import NOT_FOUND
from freezeproof_contracts.world.providers import Decline
from freezeproof_mutants import Original
from freezeproof_mutants._replacing import replace
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.capability import access, children, jobs, judging, provider, rules, service
from freezeproof_reference.owners.capability.children import Progress
from freezeproof_reference.owners.capability.judging import Fault
from freezeproof_reference.owners.capability.store import BindingRow, ChildRow, InvocationRow, VersionRow


def apply(app: FastAPI) -> None:
    replace(rules.require_meaning, _another_meaning_is_an_unmet_requirement)
    replace(rules.require_replaceable, _a_binding_is_sought_within_its_version)
    replace(access.check_evidence, _an_absent_document_is_not_found)
    replace(service.check_references, _a_budget_is_found_out_when_it_is_spent)
    replace(provider.run_case, _endless_asking_is_failure_behaviour)
    replace(jobs.retry_or_fail, _an_unusable_answer_is_asked_for_again)
    replace(jobs.decline, _a_reason_is_quoted)
    replace(children.call_model, _a_child_is_given_no_deadline)
    replace(children.outcome_so_far, _an_outcome_is_asked_for_by_dispatch)
    replace(children.dispatch, _an_unsent_action_has_failed)
    replace(children.stop, _a_prepared_action_is_left)


def _another_meaning_is_an_unmet_requirement(
    original: Original, version: VersionRow, requirement: CapabilityRequirement
) -> None:
    """`meaning` is part of the requirement, and "no eligible binding meets the requirement"."""
    if requirement.meaning not in (None, version.definition.meaning):
        raise NO_ELIGIBLE_PROVIDER()


def _a_binding_is_sought_within_its_version(original: Original, binding: BindingRow, version: VersionRow) -> None:
    """`supersedes_id` is "a binding of this version", and there is none of that id."""
    if binding.version_id != version.id:
        raise NOT_FOUND()
    original(binding, version)


def _an_absent_document_is_not_found(
    original: Original, ctx: Context, matter_id: MatterId, evidence: list[Evidence]
) -> None:
    """An absent record is `not_found`, as every operation declares."""
    for document_id in access.documents_of(evidence):
        ctx.call(domain.version(version_id=document_id))
    original(ctx, matter_id, evidence)


def _a_budget_is_found_out_when_it_is_spent(original: Original, ctx: Context, command: Invoke) -> None:
    """`child_failed` is for a model request that "failed or had no budget"."""
    original(ctx, command.model_copy(update={"budget_id": None}))


def _endless_asking_is_failure_behaviour(
    original: Original, ctx: Context, binding: BindingRow, case: ConformanceCase
) -> Any:
    """Nothing says which aspect a provider breaks when it never ends a case, or leaves the protocol."""
    result = original(ctx, binding, case)
    unended = result.detail == judging.UNREADABLE.detail or f"{MAX_CHILDREN} children" in result.detail
    return result.model_copy(update={"broke": Aspect.FAILURE_BEHAVIOUR}) if unended else result


def _an_unusable_answer_is_asked_for_again(
    original: Original, ctx: Context, db: Unit, row: InvocationRow, fault: Fault
) -> None:
    """A provider "that gives no usable answer is tried `max_attempts` times in all"."""
    if fault is judging.UNREADABLE:
        fault = Fault(Failure.PROVIDER_UNAVAILABLE, fault.detail)
    if fault.failure is Failure.SCHEMA_MISMATCH:
        row.failed_attempts += 1
        if row.failed_attempts < ctx.limits.max_attempts:
            row.due_at = ctx.after(ctx.limits.retry_seconds)
            return
    original(ctx, db, row, fault)


def _a_reason_is_quoted(original: Original, ctx: Context, db: Unit, row: InvocationRow, step: Decline) -> None:
    """`detail` is "why it ended so, in words", which need not be the provider's alone."""
    original(ctx, db, row, step.model_copy(update={"reason": f"The provider says: {step.reason}"}))


def _a_child_is_given_no_deadline(original: Original, ctx: Context, *args: Any) -> Any:
    """After a deadline "no more work starts", and cancelling the model request then sees to that."""
    return original(SimpleNamespace(call=lambda call: ctx.call(call.but(deadline_seconds=None))), *args)


def _an_outcome_is_asked_for_by_dispatch(original: Original, ctx: Context, child: ChildRow) -> Any:
    """From `dispatch`, "a finished action comes back as it is, and so does an attempting one"."""
    progress = original(ctx, child)
    return children.dispatch(ctx, child.action_id) if progress and child.action_id else progress


def _an_unsent_action_has_failed(original: Original, ctx: Context, action_id: ActionId) -> Any:
    """`child_failed` is for an action that "was refused, blocked or not executed"."""
    progress = original(ctx, action_id)
    if ctx.call(effects.action(action_id=action_id)).action.state is ActionState.READY:
        return Progress(fault=Fault(Failure.CHILD_FAILED, "the tool could not be reached"))
    return progress


def _a_prepared_action_is_left(original: Original, ctx: Context, child: ChildRow) -> Any:
    """A cancel is to "start no more work", and "only `dispatch` ever sends"."""
    return Progress() if child.kind is ChildKind.TOOL and child.action_id else original(ctx, child)
