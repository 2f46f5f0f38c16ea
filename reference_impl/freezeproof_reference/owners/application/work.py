"""Gets an invocation's draft: from one completion, or from its run. Every key derives from a stored id."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from freezeproof_contracts.application.records import Awaited, Removal, Result, ResultType, Route
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.operations import Citation
from freezeproof_contracts.domain.records import Kind, MutationType, ObjectVersion
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.ids import AdmissionReceiptId, RunId, VersionId
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.records import Retrieval, RetrievalOutcome
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.records import RequestState
from freezeproof_contracts.problems import WRONG_STATE, Refusal
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.records import AnswerPolicy, RunOutcome, RunState, StepRun
from freezeproof_contracts.runtime.steps import RetrieveTask
from freezeproof_contracts.values import Shape, Text
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.application import rules
from freezeproof_reference.owners.application.store import InvocationRow

PROMPT_VERSION = "simple-answer/1"
"""Raise it whenever the wording of `simple_answer` changes."""


@dataclass(frozen=True)
class Draft:
    result: Result
    missing: list[VersionId]
    receipt_id: AdmissionReceiptId | None = None


@dataclass(frozen=True)
class Failure:
    """The work has ended, and there will be no draft."""

    cause: str


class _Output(Shape):
    text: Text = ""
    citations: list[Citation] = []


def stored_draft(invocation: InvocationRow) -> Draft | None:
    return Draft(invocation.result, invocation.missing_document_version_ids) if invocation.result else None


def simple_answer(ctx: Context, invocation: InvocationRow) -> Draft | Failure | None:
    """None while the model has yet to answer."""
    assert invocation.readiness_id
    key, asked = f"answer/{invocation.readiness_id}", invocation.request.normalised_input
    found = ctx.call(
        knowledge.retrieve(idempotency_key=key, readiness_id=invocation.readiness_id, query=asked.question)
    )
    if found.outcome is RetrievalOutcome.PROVIDER_FAILURE:
        raise knowledge.STALE_READINESS("the index did not answer")
    agent = invocation.agent.definition
    budget = ctx.call(gateway.open_budget(idempotency_key=f"invocation/{invocation.id}", limit=agent.budget))
    instructions = [f"Answer from the excerpts alone, in the language {asked.locale}.", *invocation.scope.constraints]
    excerpts = [f"[{number}] {each.excerpt}" for number, each in enumerate(found.candidates, 1)]
    retrieved = list(dict.fromkeys(each.document_version_id for each in found.candidates))
    completion = ctx.call(
        gateway.complete(
            idempotency_key=key,
            role=agent.model_role,
            messages=[
                gateway.Message(role="system", content="\n".join(instructions)),
                gateway.Message(role="user", content="\n\n".join([*excerpts, asked.question])),
            ],
            budget_id=budget.id,
            data_class=agent.security_profile,
            matter_id=invocation.matter_id,
            invocation_id=invocation.id,
            **model_terms(ctx, invocation, retrieved),
        )
    )
    if completion.result is None:
        return None if completion.state is RequestState.PENDING else Failure(completion.failure or completion.state)
    result = Result(
        text=completion.result.text,
        text_hash=ctx.hash(TEXT_HASH, completion.result),
        citations=[
            Citation(
                document_version_id=each.document_version_id,
                location=each.location,
                excerpt_hash=each.excerpt_hash,
                lineage=each.id,
            )
            for each in found.candidates
        ],
        retrieval_id=found.id,
        model_request_id=completion.id,
    )
    return Draft(with_sources(ctx, result, retrieved), not_covered(invocation, [found]))


def model_terms(ctx: Context, invocation: InvocationRow, retrieved: list[VersionId]) -> dict[str, Any]:
    """One that was routed under 1.0 goes on as it began, since its key may be with the gateway already."""
    floor = {"quality_floor": invocation.agent.definition.quality_floor or 0}
    if ctx.speaks(V2) and invocation.qualification_ids:
        return {**floor, "prompt_template_version": PROMPT_VERSION, "sources": retrieved}
    return floor


def with_sources(ctx: Context, result: Result, given: list[VersionId]) -> Result:
    return result.model_copy(update={"sources": rules.sources_of(result, given)}) if ctx.speaks(V2) else result


def not_covered(invocation: InvocationRow, retrievals: list[Retrieval]) -> list[VersionId]:
    """What was not ready at routing, and what a retrieval has left out since."""
    omitted = [gap.document_version_id for each in retrievals for gap in each.omitted]
    left_out = {*invocation.missing_document_version_ids, *omitted}
    return [each for each in invocation.scope.document_version_ids if each in left_out]


def start_run(ctx: Context, invocation: InvocationRow) -> RunId:
    agent = invocation.agent.definition
    cites = agent.answer_policy.require_citations
    return ctx.call(
        runtime.start_run(
            idempotency_key=f"invocation/{invocation.id}",
            steps=invocation.task.plan,
            matter_id=invocation.matter,
            invocation_id=invocation.id,
            agent_version_id=invocation.agent_version_id,
            document_version_ids=invocation.covered,
            input={**dict(invocation.request.normalised_input), "constraints": [*invocation.scope.constraints]},
            budget_limit=agent.budget,
            answer_policy=AnswerPolicy.REQUIRE_EVIDENCE if cites else AnswerPolicy.BEST_EFFORT,
        )
    ).id


def run_result(ctx: Context, invocation: InvocationRow, run_id: RunId) -> Draft | Failure | Awaited | None:
    """None while the run goes on. A work product is read from the domain, whatever the run says of it."""
    run = ctx.call(runtime.run(run_id=run_id))
    if run.outcome is None:
        return Awaited.REPLAN if run.state is RunState.PLANNING else None
    if run.state is not RunState.COMPLETED:
        return Failure(run.stop_reason or run.state)
    steps = [step for step in ctx.items(runtime.steps(run_id=run_id)) if step.accepted_at]
    missing = not_covered(invocation, retrievals_of(ctx, steps))
    documents = [*invocation.covered, *run.document_version_ids]
    given = lineage(ctx, documents, (each for step in steps for each in step.sources or ()))
    formal = invocation.scope.allowed_result is ResultType.WORK_PRODUCT
    if formal and (product := admitted_product(ctx, invocation, run.outcome)):
        citations = [Citation.model_validate(each) for each in product.citations]
        result = Result(text=product.text, text_hash=product.content_hash, citations=citations, version_id=product.id)
        return Draft(with_sources(ctx, unless_erased(result, product.withheld), given), missing, product.receipt_id)
    try:
        result = last_output(ctx, invocation, run.outcome, steps)
    except ValidationError:
        return Failure("invalid_output")
    return Draft(with_sources(ctx, unless_erased(result, run.redacted), given), missing)


def lineage(ctx: Context, documents: list[VersionId], drawn_on: Iterable[VersionId]) -> list[VersionId]:
    """The documents, what else the steps drew on, and all that the domain says that rests on."""
    found, waiting = dict.fromkeys(documents), list(drawn_on)
    while waiting:
        if (version_id := waiting.pop()) not in found:
            found[version_id] = None
            waiting += [each.source_version_id for each in ctx.call(domain.version(version_id=version_id)).dependencies]
    return list(found)


def unless_erased(result: Result, left_out: str | None) -> Result:
    """`left_out` is the word of the owner from which the text was read."""
    return rules.without_text(result, Removal.ERASED) if left_out == "erased" else result


def retrievals_of(ctx: Context, steps: list[StepRun]) -> list[Retrieval]:
    return [ctx.call(knowledge.retrieval(retrieval_id=each)) for step in steps if (each := step.refs.retrieval_id)]


def admitted_product(ctx: Context, invocation: InvocationRow, outcome: RunOutcome) -> ObjectVersion | None:
    """The last work product that both the run and the domain put down to this run."""
    for receipt in reversed(ctx.items(domain.receipts(matter_id=invocation.matter, run_id=invocation.run_id))):
        if receipt.mutation is MutationType.WRITE and receipt.id in outcome.admission_receipt_ids:
            for version_id in reversed(receipt.version_ids):
                version = ctx.call(domain.version(version_id=version_id))
                if version.kind is Kind.WORK_PRODUCT:
                    return version
    return None


def last_output(ctx: Context, invocation: InvocationRow, outcome: RunOutcome, steps: list[StepRun]) -> Result:
    def output(step: str | None) -> _Output:
        return _Output.model_validate(outcome.outputs.get(step or "", {}))

    last = output(outcome.final_step)
    retrieving = [step.name for step in invocation.task.plan if isinstance(step.task, RetrieveTask)]
    retrieving += [
        each.step for each in steps if each.refs.retrieval_id and each.step not in retrieving
    ]  # Planned since.
    offered = last.citations or [citation for step in retrieving for citation in output(step).citations]
    citations = [each for each in offered if each.document_version_id in invocation.covered]
    return Result(text=last.text, text_hash=ctx.hash(TEXT_HASH, last), citations=citations)


def runs_of(ctx: Context, invocation: InvocationRow) -> list[RunId]:
    """Its run, even if a crash kept the run's id from being stored."""
    if invocation.run_id:
        return [invocation.run_id]
    if invocation.route is not Route.RUNTIME:
        return []
    return [run.id for run in ctx.items(runtime.runs(invocation_id=invocation.id))]


def stop(ctx: Context, invocation: InvocationRow) -> None:
    for run_id in runs_of(ctx, invocation):
        try:
            ctx.call(runtime.cancel_run(run_id=run_id))
        except Refusal as refusal:
            if not refusal.is_(WRONG_STATE):  # It had ended already.
                raise
    if invocation.route is Route.SIMPLE:
        for pending in ctx.items(gateway.requests(invocation_id=invocation.id, state=RequestState.PENDING)):
            ctx.call(gateway.cancel(request_id=pending.id))
