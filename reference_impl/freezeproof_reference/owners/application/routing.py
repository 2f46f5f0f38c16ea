"""Chooses an invocation's route on the other owners' word."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from freezeproof_contracts.application.records import Awaited, Route
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.records import CapabilityRequirement
from freezeproof_contracts.ids import AuthorizationId, EligibilityId
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.records import ReadinessDecision
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.records import Qualification, QualificationId, QualificationState
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.steps import CapabilityTask, ModelTask, PlanTask, StepDefinition, SubgraphTask
from freezeproof_contracts.security.records import Action
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Claim, Context
from freezeproof_reference.owners.application import gates, rules
from freezeproof_reference.owners.application.store import InvocationRow


@dataclass(frozen=True)
class Means:
    """What would do the work, or what it has to wait for."""

    lacking: Awaited | None = None
    eligibility_ids: list[EligibilityId] = field(default_factory=list)
    qualification_ids: list[QualificationId] | None = None


@dataclass(frozen=True)
class Routing:
    route: Route
    authorization_id: AuthorizationId | None = None
    readiness: ReadinessDecision | None = None
    means: Means = field(default_factory=Means)


NO_DOCUMENTS = Means(Awaited.DOCUMENTS)


def choose_route(ctx: Context, claim: Claim, invocation: InvocationRow) -> Routing:
    if rules.needs_clarification(invocation):
        return Routing(Route.REVIEW)
    decision = gates.authorize(ctx, invocation, Action.REQUEST, invocation.matter)
    if not gates.allows(decision):
        return Routing(Route.REJECT, decision.id)
    readiness = ctx.call(
        knowledge.decide_readiness(
            idempotency_key=f"invocation/{invocation.id}/{claim.fence}",
            matter_id=invocation.matter,
            scope=invocation.scope_id,
            document_version_ids=invocation.scope.document_version_ids,
        )
    )
    route = rules.route_for(readiness.outcome, invocation.agent.definition.answer_policy, invocation.task)
    means = NO_DOCUMENTS if route is Route.WAIT else find_means(ctx, invocation) if ctx.speaks(V2) else Means()
    return Routing(Route.WAIT if means.lacking else route, decision.id, readiness, means)


def with_subgraphs(ctx: Context, plan: Sequence[StepDefinition]) -> list[StepDefinition]:
    """No subgraph calls another. One that is unknown is left for the runtime to refuse."""
    called = {step.task.subgraph_version_id for step in plan if isinstance(step.task, SubgraphTask)}
    known = ctx.items(runtime.subgraphs()) if called else []
    return [*plan, *(step for each in known if each.id in called for step in each.steps)]


def find_means(ctx: Context, invocation: InvocationRow) -> Means:
    agent, tasks = invocation.agent.definition, [step.task for step in with_subgraphs(ctx, invocation.task.plan)]
    resolved = [resolve(ctx, task) for task in tasks if isinstance(task, CapabilityTask)]
    for lacking in (Awaited.REPLAN, Awaited.CAPABILITY):
        if any(each is lacking for each in resolved):
            return Means(lacking)
    needs = [(task.role, task.quality_floor or 0) for task in tasks if isinstance(task, ModelTask | PlanTask)]
    models = qualified_models(ctx, needs if tasks else [(agent.model_role, agent.quality_floor or 0)])
    if models is None:
        return Means(Awaited.MODEL)
    return Means(None, list(dict.fromkeys(each for each in resolved if not isinstance(each, Awaited))), models)


def resolve(ctx: Context, task: CapabilityTask) -> EligibilityId | Awaited:
    requirement = CapabilityRequirement(
        capability=task.capability,
        task_class=task.task_class,
        version_id=task.capability_version_id,
        quality_floor=task.quality_floor,
        allowed_side_effects=task.tools,
    )
    try:
        return ctx.call(capability.resolve(requirement=requirement)).id
    except Refusal as refusal:
        if rules.is_passing(refusal):
            raise
        return Awaited.REPLAN if refusal.is_(capability.CAPABILITY_DRIFT) else Awaited.CAPABILITY


def qualified_models(ctx: Context, needs: Sequence[tuple[str, int]]) -> list[QualificationId] | None:
    """One for each role and floor, or None if there is not. The gateway still chooses for itself at each call."""
    known = ctx.items(gateway.qualifications()) if needs else []
    found = [fit_for(known, role, floor, ctx.now()) for role, floor in needs]
    return list(dict.fromkeys(each.id for each in found if each)) if all(found) else None


def fit_for(known: Iterable[Qualification], role: str, floor: int, now: datetime) -> Qualification | None:
    usable = (e for e in known if e.state is QualificationState.QUALIFIED and e.valid_until and now < e.valid_until)
    fit = (each for each in usable if role in each.roles and each.quality >= floor and not each.dimensions)
    return min(fit, key=lambda each: each.preference, default=None)
