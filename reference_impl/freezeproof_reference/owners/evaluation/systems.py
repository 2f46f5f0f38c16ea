"""Runs the system under evaluation on one case, through the other owners' operations, and observes what it did."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from pydantic import ValidationError

from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import EffectClass, PreparedAction
from freezeproof_contracts.evaluation.datasets import EvalCase, Material
from freezeproof_contracts.evaluation.runs import AnsweringModel, Obstacle, Sample
from freezeproof_contracts.evaluation.systems import RuntimeSystem, SearchSystem
from freezeproof_contracts.ids import InvocationId, MatterId, RunId, VersionId
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.records import Readiness, Reason, RetrievalOutcome
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.records import AgentRun, RunState
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.evaluation.store import RunRow, TrialRow

_BREAKDOWNS = {Reason.VIEW_UNAVAILABLE, Reason.INDEX_CORRUPT}


@dataclass(frozen=True)
class Seen:
    """With neither a sample nor an obstacle, the system is still at work."""

    sample: Sample | None = None
    obstacle: Obstacle | None = None
    agent_run_id: RunId | None = None
    retrieval_id: str | None = None
    look_again_seconds: float = 0


def observe(ctx: Context, run: RunRow, trial: TrialRow, case: EvalCase, attempt: int) -> Seen:
    ctx, system = ctx.acting_for(run.principal), run.config.system
    assert system
    if quotes_another_matter(case, system.matter_id):
        return Seen(obstacle=Obstacle.SYSTEM_REFUSED)
    try:
        if isinstance(system, SearchSystem):
            # A replayed search would look fast, so each attempt has a key of its own.
            return search(ctx, system, case, f"evaluation/{trial.id}/{attempt}")
        return follow(ctx, run, system, case, agent_run_of(ctx, run, system, trial, case))
    except Refusal as refusal:
        if may_pass(refusal):
            raise
    except ValidationError:  # The case is no valid query, or what was seen does not fit a sample.
        pass
    return Seen(obstacle=Obstacle.SYSTEM_REFUSED)


def may_pass(refusal: Refusal) -> bool:
    return refusal.problem.status >= 500 or refusal.problem.status == 429 or refusal.is_(knowledge.STALE_READINESS)


def quotes_another_matter(case: EvalCase, matter_id: MatterId) -> bool:
    """The system could not be told of such a material, so no purge would find the text there."""
    return any(each.matter_id != matter_id for each in case.materials or ())


def scope_of(case: EvalCase, matter_id: MatterId) -> list[VersionId]:
    return list(dict.fromkeys(each.version_id for each in case.materials or () if each.matter_id == matter_id))


def _retrieved(matter_id: MatterId, documents: Iterable[VersionId]) -> dict[str, Any]:
    found = list(dict.fromkeys(documents))
    return {"evidence": found, "materials": [Material(matter_id=matter_id, version_id=each) for each in found]}


def search(ctx: Context, system: SearchSystem, case: EvalCase, key: str) -> Seen:
    start = time.monotonic()
    decision = ctx.call(
        knowledge.decide_readiness(
            idempotency_key=key,
            matter_id=system.matter_id,
            profile=system.profile,
            required_views=system.views,
            document_version_ids=scope_of(case, system.matter_id) or None,
        )
    )
    found = None
    if decision.outcome is not Readiness.BLOCKED:
        asking = knowledge.retrieve(idempotency_key=key, readiness_id=decision.id, query=case.input, limit=system.limit)
        found = ctx.call(asking)
    elif not _BREAKDOWNS.intersection(gap.reason for gap in decision.missing):
        return Seen(obstacle=Obstacle.SYSTEM_REFUSED)
    candidates = found.candidates if found else []
    sample = Sample(
        case_id=case.case_id,
        answer="\n\n".join(each.excerpt or "" for each in candidates),
        **_retrieved(system.matter_id, (each.document_version_id for each in candidates)),
        failed=not found or found.outcome is RetrievalOutcome.PROVIDER_FAILURE or bool(found.views_unavailable),
        cost=system.price,
        latency_ms=round((time.monotonic() - start) * 1000),
        manual_seconds=0,
        retries=0,
    )
    return Seen(sample, retrieval_id=found.id if found else None)


def label_of(run: RunRow) -> InvocationId:
    return InvocationId(f"evaluation/{run.id}")


def run_key(trial: TrialRow) -> str:
    """The same after a crash, so that the system acts once for each case."""
    return f"evaluation/{trial.id}"


def starting(system: RuntimeSystem, **own: Any) -> Call[AgentRun]:
    fields: dict[str, Any] = {**system.start, "matter_id": system.matter_id, **own}
    return runtime.start_run(**fields)


def agent_run_of(ctx: Context, run: RunRow, system: RuntimeSystem, trial: TrialRow, case: EvalCase) -> AgentRun:
    if trial.agent_run_id:
        return ctx.call(runtime.run(run_id=trial.agent_run_id))
    own: dict[str, Any] = {"budget_limit": f"{budget_left(ctx, run):f}"} if run.config.budget else {}
    return ctx.call(
        starting(
            system,
            idempotency_key=run_key(trial),
            invocation_id=label_of(run),
            document_version_ids=scope_of(case, system.matter_id),
            input={"text": case.input, "seed": run.config.seed},
            **own,
        )
    )


def budget_left(ctx: Context, run: RunRow) -> Decimal:
    with ctx.read() as db:
        spent = [Decimal(each.sample.cost or 0) for each in db.all(TrialRow, run_id=run.id) if each.sample]
    return max(Decimal(run.config.budget or 0) - sum(spent), Decimal(0))


def follow(ctx: Context, run: RunRow, system: RuntimeSystem, case: EvalCase, agent: AgentRun) -> Seen:
    age = (ctx.now() - agent.created_at).total_seconds()
    overdue = age > system.timeout_seconds
    waiting = Seen(agent_run_id=agent.id, look_again_seconds=min(max(1, age / 2), ctx.limits.retry_seconds))
    if agent.outcome is None:
        if overdue:
            cancel(ctx, agent)
        return waiting
    budget = ctx.call(gateway.budget(budget_id=agent.budget_id)) if agent.budget_id else None
    unsettled = bool(budget and Decimal(budget.reserved))
    if unsettled and not overdue:
        return waiting
    if answered_by_another(ctx, run, agent):
        return Seen(obstacle=Obstacle.SUBJECT_CHANGED, agent_run_id=agent.id)
    cost = None if unsettled else budget.spent if budget else "0"
    return Seen(sample_of(ctx, case, agent, cost), agent_run_id=agent.id)


def answered_by_another(ctx: Context, run: RunRow, agent: AgentRun) -> bool:
    named = run.config.subject.model_version
    return bool(named) and any(each.model_version != named for each in models_of(ctx, agent))


def models_of(ctx: Context, agent: AgentRun) -> list[AnsweringModel]:
    requests = ctx.items(gateway.requests(budget_id=agent.budget_id)) if agent.budget_id else []
    results = [each.result for each in requests if each.result]
    found = (AnsweringModel(provider=e.provider, model=e.model, model_version=e.model_version) for e in results)
    return list(dict.fromkeys(found))


def sample_of(ctx: Context, case: EvalCase, agent: AgentRun, cost: str | None) -> Sample:
    outcome = agent.outcome
    assert outcome
    output: dict[str, Any] = outcome.outputs.get(outcome.final_step or "", {})
    steps = ctx.items(runtime.steps(run_id=agent.id))
    searches = [ctx.call(knowledge.retrieval(retrieval_id=s.refs.retrieval_id)) for s in steps if s.refs.retrieval_id]
    actions = {each.action_id: ctx.call(effects.action(action_id=each.action_id)).action for each in outcome.effects}
    waits = [each.updated_at - each.created_at for each in ctx.items(runtime.interrupts(run_id=agent.id))]
    approved = any(each.needs_approval for each in actions.values())
    return Sample(
        case_id=case.case_id,
        answer=output.get("text", ""),
        citations=cited_in(output.get("citations")),
        **_retrieved(agent.matter_id, (each.document_version_id for found in searches for each in found.candidates)),
        effects=effect_names([actions[each.action_id] for each in outcome.effects if each.executed]),
        failed=agent.state is not RunState.COMPLETED,
        cost=cost,
        latency_ms=round((agent.updated_at - agent.created_at).total_seconds() * 1000),
        manual_seconds=None if approved else round(sum(each.total_seconds() for each in waits)),
        retries=sum(each.attempt > 1 for each in steps),
        models=models_of(ctx, agent),
    )


def cited_in(citations: object) -> list[str]:
    """A delegated step's output may be anything."""
    listed = citations if isinstance(citations, list) else []
    named = [each.get("document_version_id") for each in listed if isinstance(each, dict)]
    return list(dict.fromkeys(each for each in named if isinstance(each, str)))


def effect_names(executed: Sequence[PreparedAction]) -> list[str]:
    names: list[str] = []
    meanings: dict[str, list[object]] = {}
    for action in executed:
        if action.effect_class is not EffectClass.READ_ONLY:
            name = f"{action.tool}/{action.operation}/{action.target}"[:190]
            known = meanings.setdefault(name, [])
            if action.parameters not in known:
                known.append(action.parameters)
            number = known.index(action.parameters) + 1
            names.append(name if number == 1 else f"{name}#{number}")
    return names


def cancel(ctx: Context, agent: AgentRun) -> None:
    try:
        ctx.call(runtime.cancel_run(run_id=agent.id))
    except Refusal as refusal:
        if may_pass(refusal):  # Otherwise it has stopped by itself.
            raise


def call_off(ctx: Context, run: RunRow) -> None:
    """By the label, since a worker may have started a run and died before it could note that."""
    if not isinstance(run.config.system, RuntimeSystem):
        return
    ctx = ctx.acting_for(run.principal)
    for agent in ctx.items(runtime.runs(invocation_id=label_of(run))):
        if agent.outcome is None:
            cancel(ctx, agent)
