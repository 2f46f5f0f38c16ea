"""Mistakes in requests, scopes, agent versions and routes."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any
from uuid import uuid4

import sqlalchemy as sa

from freezeproof_contracts.application.hosts import CURRENT_HOST_CONTRACT, HOST_CONTRACTS, Payload
from freezeproof_contracts.application.operations import Submit
from freezeproof_contracts.application.records import InvocationState, NormalisedInput
from freezeproof_contracts.knowledge.records import Readiness
from freezeproof_contracts.problems import KEY_CONFLICT
from freezeproof_contracts.security.records import Action, AuthorizationDecision
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.application import agents, gates, rules, service, work
from freezeproof_reference.owners.application.store import AgentRow, InvocationRow, RequestRow, ScopeRow


@mutant(
    "application.scope-never-widens/first-unchanged", replaces=service.new_scope, violates="the first reads as before"
)
def added_documents_reach_the_first_scope(original: Original, db: Unit, command: Submit, *args: Any) -> Any:
    """The earlier scope's list is extended in place, and then copied."""
    scope = original(db, command, *args)
    if command.widens:
        db.get(InvocationRow, command.widens).scope.document_version_ids = scope.document_version_ids
    return scope


@mutant(
    "application.scope-never-widens/new-scope",
    replaces=rules.documents_in_scope,
    violates="with the old documents and then the new",
)
def a_wider_scope_has_only_what_was_given(original: Original, command: Submit, earlier: ScopeRow | None) -> Any:
    """The earlier scope is checked, and its documents are not carried over."""
    original(command, earlier)
    return original(command, None)


@mutant(
    "application.refusal-stands/reject-or-wait",
    "application.refusal-stands/no-model-call",
    "application.refusal-stands/no-run",
    replaces=gates.allows,
    violates="a deny rejects it",
)
def any_decision_lets_a_request_in(original: Original, decision: AuthorizationDecision) -> Any:
    """That security answered is taken for an allow, since a deny is no refusal."""
    return decision.action is Action.REQUEST or original(decision)


@mutant(
    "application.refusal-stands/reject-or-wait", replaces=rules.route_for, violates="blocked readiness makes it wait"
)
def blocked_counts_as_partial(original: Original, readiness: Readiness, *args: Any) -> Any:
    """Whatever is not ready is treated as partly ready."""
    return original(Readiness.READY if readiness is Readiness.READY else Readiness.PARTIAL, *args)


@mutant(
    "application.agent-version-immutable/edit-refused",
    "application.agent-version-immutable/needs-new-version",
    replaces=rules.require_editable,
    violates="an activated version's task_classes cannot",
)
def only_retired_versions_are_frozen(original: Original, version: AgentRow) -> None:
    """The active version can still be edited."""
    if version.retired_at:
        original(version)


@mutant(
    "application.agent-upgrade-mid-run/run-keeps-version",
    replaces=agents.switch_to,
    violates="the old key still gives the old invocation",
)
def activation_moves_open_work(original: Original, db: Unit, version: AgentRow) -> None:
    """Unfinished invocations are pointed at the new version."""
    original(db, version)
    for invocation in db.all(InvocationRow, state=InvocationState.WORKING):
        if invocation.agent.agent == version.agent:
            invocation.agent = version


@mutant(
    "application.agent-upgrade-mid-run/new-requests-take-new", replaces=work.start_run, violates="and so do their runs"
)
def plans_are_cached_by_agent_name(original: Original, ctx: Context, invocation: InvocationRow) -> Any:
    """An agent's definition is loaded once, under its name, so runs go on using the first version's plan."""
    with ctx.read() as db:
        invocation.agent = db.all(AgentRow, agent=invocation.agent.agent)[0]
    return original(ctx, invocation)


@mutant(
    "application.host-contract-mismatch/unknown-refused",
    replaces=rules.host_contract,
    violates="the unknown is refused",
)
def unknown_version_is_served_as_current(original: Original, version: str) -> Any:
    """A version with no mapping is assumed to need none."""
    return original(version if version in HOST_CONTRACTS else CURRENT_HOST_CONTRACT)


@mutant(
    "application.host-contract-mismatch/older-mapped",
    replaces=rules.as_sent,
    violates="the older gets the same values under its own names",
)
def only_requests_are_mapped(original: Original, payload: Payload, contract: object) -> Any:
    """An older host's input is translated, but it is answered under the current names."""
    return original(payload, HOST_CONTRACTS[CURRENT_HOST_CONTRACT])


@mutant(
    "application.accepted-reply-lost/same-invocation",
    replaces=service.submitted,
    violates="repeating it returns the same invocation",
)
def a_repeat_is_a_conflict(original: Original, *args: Any) -> None:
    """Any key that has been seen is refused as a duplicate."""
    if original(*args):
        raise KEY_CONFLICT()


def _start_under_a_new_key(start: Original, ctx: Context, invocation: InvocationRow) -> Any:
    return start(SimpleNamespace(call=lambda call: ctx.call(call.but(idempotency_key=uuid4().hex))), invocation)


@mutant("application.accepted-reply-lost/one-run", replaces=work.start_run, violates="there is one run")
def run_keys_are_made_on_the_spot(original: Original, ctx: Context, invocation: InvocationRow) -> Any:
    """Each call to start the run has a new key, so one whose reply is lost starts another."""
    return _start_under_a_new_key(original, ctx, invocation)


@mutant(
    "application.duplicate-request/conflict",
    replaces=service.submit,
    violates="as it was asked",
    report="https://github.com/dbos-inc/dbos-transact-ts/issues/725",
)
def conflict_is_found_after_the_write(original: Original, ctx: Context, command: Submit) -> Any:
    """The input is stored by key before the tasks are compared, so a refused task replaces the first one's."""
    with ctx.write("requests") as db:
        if first := db.find(RequestRow, principal=ctx.principal, idempotency_key=command.idempotency_key):
            first.normalised_input = NormalisedInput(question=command.input.get("question", ""), locale="en")
    return original(ctx, command)


@mutant(
    "application.duplicate-request/same-invocation",
    replaces=service.submitted,
    violates="application.submit answers as the contract says",
    malformed="tenant is another tenant",
    report="https://github.com/paveg/hono-idempotency/issues/126",
)
def keys_are_shared_between_callers(original: Original, ctx: Context, db: Unit, command: Submit) -> Any:
    """A key is looked up by itself, whoever sent it."""
    first = db.session.scalar(sa.select(RequestRow).filter_by(idempotency_key=command.idempotency_key))
    if first is None:
        return None
    return original(ctx.acting_for(first.principal), replace(db, tenant=first.tenant), command)


@mutant("application.duplicate-request/one-run", replaces=service.submit, violates="there is one run")
def a_repeat_starts_the_work_again(original: Original, ctx: Context, command: Submit) -> Any:
    """A repeat that finds the work unfinished takes it for lost, and starts a run."""
    invocation = original(ctx, command)
    if invocation.state is InvocationState.WORKING:
        with ctx.read() as db:
            row = db.get(InvocationRow, invocation.id)
        _start_under_a_new_key(work.start_run, ctx, row)
    return invocation
