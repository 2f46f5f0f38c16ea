"""Other answers that application may give."""

from dataclasses import replace as changed
from decimal import Decimal
from types import SimpleNamespace
from typing import Any

from fastapi import FastAPI

from freezeproof_contracts.application.hosts import HostContract, Payload
from freezeproof_contracts.application.operations import UNSUPPORTED_TASK, Submit
from freezeproof_contracts.application.records import (
    AgentState,
    InvocationState,
    RequestState,
)
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.ids import MatterId, VersionId
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import Refusal
from freezeproof_mutants import Original
from freezeproof_mutants._replacing import replace
from freezeproof_reference.kit import Context, Unit, Unreachable
from freezeproof_reference.owners.application import rules, sending, service, work
from freezeproof_reference.owners.application.store import AgentRow, InvocationRow


def apply(app: FastAPI) -> None:
    replace(service.is_document_of, _an_absent_document_is_not_found)
    replace(service.store_request, _an_unserved_host_is_an_unsupported_task)
    replace(service.submit, _a_repeat_is_the_first_reply)
    replace(work.start_run, _the_run_is_told_more_and_given_less)
    replace(work.simple_answer, _the_best_citation_comes_last)
    replace(rules.as_sent, _nothing_missing_is_left_out)
    replace(sending.after_refusal, _no_connection_leaves_doubt)


def _an_absent_document_is_not_found(
    original: Original, ctx: Context, matter_id: MatterId | None, version_id: VersionId
) -> Any:
    """Of the documents in scope, "each is looked up in the domain", and an absent record is `not_found`."""
    ctx.call(domain.version(version_id=version_id))
    return original(ctx, matter_id, version_id)


def _an_unserved_host_is_an_unsupported_task(original: Original, ctx: Context, db: Unit, command: Submit) -> Any:
    """`unsupported_task` says that "the agent's active version does not take this task"."""
    rules.host_contract(command.host_contract_version)
    agent = db.find(AgentRow, agent=command.agent, state=AgentState.ACTIVE)
    if agent and command.host_contract_version not in agent.definition.compatibility:
        raise UNSUPPORTED_TASK()
    return original(ctx, db, command)


def _a_repeat_is_the_first_reply(original: Original, ctx: Context, command: Submit) -> Any:
    """A repeated key "returns the first result", which is the invocation as it was before routing."""
    now = original(ctx, command)
    request = now.request.model_copy(update={"state": RequestState.NORMALISED, "updated_at": now.request.created_at})
    later: tuple[str, ...] = (
        "route",
        "authorization_id",
        "readiness_id",
        "run_id",
        "failure",
        "result",
        "publication_id",
    )
    later += ("waits_for", "qualification_ids", "plan_agent_version_id", "accepted_at", "ended_at")
    first = {
        "request": request,
        "state": InvocationState.ROUTING,
        "missing_document_version_ids": [],
        "eligibility_ids": [],
    }
    return now.model_copy(update={**dict.fromkeys(later), **first, "updated_at": now.created_at})


def _the_run_is_told_more_and_given_less(original: Original, ctx: Context, invocation: InvocationRow) -> Any:
    """Its input "has `question`, `locale` and `constraints`", and the budget is "the most" that may be spent."""

    def start(call: Call[Any]) -> Any:
        told = {**call.payload()["input"], "host": invocation.request.host}
        return ctx.call(call.but(input=told, budget_limit=str(Decimal(call.payload()["budget_limit"]) / 2)))

    return original(SimpleNamespace(call=start), invocation)


def _the_best_citation_comes_last(original: Original, ctx: Context, invocation: InvocationRow) -> Any:
    """A simple answer "cites its candidates", in no stated order, and a citation's `lineage` is optional."""
    draft = original(ctx, invocation)
    if not isinstance(draft, work.Draft):
        return draft
    citations = [each.model_copy(update={"lineage": None}) for each in reversed(draft.result.citations)]
    return changed(draft, result=draft.result.model_copy(update={"citations": citations}))


def _nothing_missing_is_left_out(original: Original, payload: Payload, contract: HostContract) -> Any:
    """`missing_document_version_ids` is optional in a payload, and "absent fields are left out"."""
    missing = payload.missing_document_version_ids or None
    return original(payload.model_copy(update={"missing_document_version_ids": missing}), contract)


def _no_connection_leaves_doubt(original: Original, refusal: Refusal) -> Any:
    """A host is said to lack a message only "after a 429"; "after a 5xx or no answer it may be" applied."""
    return sending.UNANSWERED if isinstance(refusal, Unreachable) and not refusal.sent else original(refusal)
