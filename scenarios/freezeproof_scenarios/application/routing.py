"""Routing on what is eligible, and what becomes of a plan that no longer fits."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.operations import UNSUPPORTED_TASK
from freezeproof_contracts.application.records import AgentVersion, Invocation, Replanning, ResultType, TaskClass
from freezeproof_contracts.ids import InvocationId
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import NOT_FOUND, WRONG_STATE
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.steps import StepDefinition
from freezeproof_contracts.security.records import Action
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios.application import agents
from freezeproof_scenarios.application.given import Journey, drafting_answers
from freezeproof_scenarios.capability import given as capability_given
from freezeproof_scenarios.model_gateway import given as gateway_given
from freezeproof_scenarios.runtime import given as runtime_given
from freezeproof_scenarios.security.given import allow_all, deny

_WORKERS = ("runtime", "capability", "model-gateway", "application")


def _read(s: Stage, invocation_id: InvocationId) -> Invocation:
    return s.call(application.invocation(invocation_id=invocation_id))


def _in_a_subgraph(s: Stage, step: StepDefinition) -> TaskClass:
    calling = runtime_given.subgraph_step("call", runtime_given.subgraph(s, step))
    return TaskClass(name=step.name, result_type=ResultType.ANSWER, plan=[calling])


@check("application.routing-asks-eligibility")
def nothing_is_routed_to_what_is_not_eligible(s: Stage) -> None:
    journey = Journey(s, agents.LOOKUP).through("set_up")
    inner = (runtime_given.model_step("write", gateway_given.ROLE), runtime_given.capability_step("draft"))
    nested = [_in_a_subgraph(s, each) for each in inner]
    tasks = [agents.QUESTION, agents.RESEARCH, agents.MEMO, *nested]
    agents.active(s, agents.definition(*tasks), "2", journey.agent.agent)
    gateway_given.model(s, "lapsed", valid_seconds=s.lifetime)
    gateway_given.model(s, "elsewhere", roles=["another-role"])
    s.call(gateway_given.registration(s, "untried"))
    s.advance(s.lifetime + 1)

    def submitted(task: TaskClass) -> InvocationId:
        asking = journey.submitting().but(idempotency_key=s.key(), task_class=task.name, wanted=task.result_type)
        return s.call(asking).id

    def until_routed(*waiting: InvocationId) -> None:
        s.settle("application", until=lambda: all(_read(s, each).state != "waiting" for each in waiting))

    question, research, memo, writing, drafting = map(submitted, tasks)
    s.work("application")

    waiting = {"route": "wait", "state": "waiting", "run_id": None}
    for each in (question, research):
        expect_fields(
            s.clause("waits-for-model"), "with no model it waits", _read(s, each), **waiting, waits_for="model"
        )
    through = s.clause("through-subgraphs")
    expect_fields(through, "a subgraph's model is waited for", _read(s, writing), **waiting, waits_for="model")
    first, times = _read(s, question), s.clause("times-stored")
    times.expect("one that waits has been accepted, and has not ended", bool(first.accepted_at and not first.ended_at))

    model = gateway_given.model(s)
    until_routed(question, research, writing)
    answered = _read(s, question)
    s.clause("waits-for-model").expect("with one it goes on", answered.state, equals="published")
    times.expect("it was accepted once", answered.accepted_at, equals=first.accepted_at)
    times.expect(
        "and ended later", bool(answered.ended_at and first.accepted_at and answered.ended_at > first.accepted_at)
    )
    for routed in (answered, _read(s, research)):
        s.clause("names-eligibility").expect("it names the qualification", routed.qualification_ids, equals=[model.id])
    s.clause("asks-again").expect("on a new allow", answered.authorization_id, differs_from=first.authorization_id)
    stuck = _read(s, memo)
    expect_fields(
        s.clause("waits-for-capability"), "with no provider it waits", stuck, **waiting, waits_for="capability"
    )
    s.clause("waits-for-capability").expect("and has no run", s.items(runtime.runs(invocation_id=memo)), equals=[])
    lesser = {"result": stuck.result, "model requests": s.items(gateway.requests(invocation_id=memo))}
    s.clause("no-lesser-route").expect("nor is it answered", lesser, equals={"result": None, "model requests": []})
    expect_fields(through, "and so is its capability", _read(s, drafting), **waiting, waits_for="capability")
    expect_fields(through, "with its model it runs", _read(s, writing), route="runtime", qualification_ids=[model.id])

    deny(s, Action.REQUEST)
    until_routed(memo, drafting)
    expect_fields(s.clause("asks-again"), "one whose access has gone is rejected", _read(s, memo), route="reject")
    times.expect("which ends it", _read(s, memo).ended_at, differs_from=None)
    allow_all(s)
    offered, memo = capability_given.drafting(s, model=False, quality_floor=0), submitted(agents.MEMO)
    s.work("application")
    s.clause("waits-for-capability").expect("with a provider it runs", _read(s, memo).route, equals="runtime")
    named = _read(s, memo).eligibility_ids
    s.clause("names-eligibility").expect("it names the eligibility", named, equals=[offered.eligibility.id])


@check("application.model-call-terms")
def a_simple_answer_states_its_terms(s: Stage) -> None:
    journey = Journey(s, agents.QUESTION).through("set_up")
    (weak,) = s.items(gateway.qualifications())
    floor = weak.quality + 10
    agents.active(s, agents.definition(agents.QUESTION, quality_floor=floor), "2", journey.agent.agent)
    s.clause("floor-sent").expect("a model below the floor will not do", journey.request().waits_for, equals="model")

    gateway_given.model(s, "strong", quality=floor, preference=weak.preference + 1)
    s.settle("application", "model-gateway")

    (request,) = s.items(gateway.requests(invocation_id=journey.invocation_id))
    s.clause("floor-sent").expect("the request has the agent's floor", request.quality_floor, equals=floor)
    s.clause("floor-sent").expect("so the weaker model is not called", gateway_given.called(s), equals=["strong"])
    s.clause("prompt-named").expect("it names its prompt", request.prompt_template_version, differs_from=None)
    s.clause("sources-sent").expect("it names its sources", request.sources, equals=journey.documents)
    expect_fields(
        s.clause("sources-sent"), "as its result does", journey.invocation().result, sources=journey.documents
    )


@check("application.plan-no-longer-fits")
def a_misfit_waits_for_somebody_to_replan_it(s: Stage) -> None:
    journey = Journey(s, agents.LOOKUP).through("set_up")
    old, old_plan = drafting_answers(journey, "old"), journey.task.plan
    begun = journey.request().id
    queued = s.call(journey.submitting().but(idempotency_key=s.key())).id
    drain, drained = application.drain_agent(agent_version_id=old.id), s.clause("drained")
    drained.expect("a drained version names its open work", s.call(drain).open_invocation_ids, equals=[begun, queued])
    drained.refused("and takes no new request", journey.submitting().but(idempotency_key=s.key()), NOT_FOUND)

    def replanning(invocation_id: InvocationId, version: AgentVersion) -> Call[Replanning]:
        return application.replan(idempotency_key=s.key(), invocation_id=invocation_id, agent_version_id=version.id)

    def plans_of(invocation_id: InvocationId) -> list[list[object]]:
        runs = s.items(runtime.runs(invocation_id=invocation_id))
        return [[plan.steps for plan in s.items(runtime.plans(run_id=run.id))] for run in runs]

    guarded = s.clause("replan-guarded")
    guarded.refused("one that fits is not replanned", replanning(begun, old), WRONG_STATE)
    new, new_plan = drafting_answers(journey, "new", meaning=2), journey.task.plan
    routed = _read(s, queued).route == "runtime"  # A reply may come before routing, and need not.
    earlier_plans = [old_plan] if routed else []
    s.settle(*_WORKERS, rounds=2)

    seen = [fields_of(_read(s, each), "state", "waits_for") for each in (begun, queued)]
    stuck = [{"state": state, "waits_for": "replan"} for state in ("working", "working" if routed else "waiting")]
    s.clause("says-so").expect("each says that it waits for a replan", seen, equals=stuck)
    s.clause("not-rebound").expect(
        "neither takes the new plan",
        [plans_of(begun), plans_of(queued)],
        equals=[[[old_plan]], [[old_plan]] if routed else []],
    )
    unfit = [journey.agent, agents.drafted(s, new.definition, "next", new.agent), agents.active(s, new.definition)]
    for version in unfit:
        guarded.refused("a version that cannot serve it is refused", replanning(queued, version), UNSUPPORTED_TASK)

    replanned = s.clause("replanned")
    for each in (begun, queued):
        decision = s.as_("operator").call(replanning(each, new))
        expect_fields(replanned, "the decision is stored", decision, agent_version_id=new.id, decided_by="operator")
    s.settle(*_WORKERS)

    for each, plans in ((begun, [old_plan, new_plan]), (queued, [*earlier_plans, new_plan])):
        versions = {"agent_version_id": old.id, "plan_agent_version_id": new.id}
        expect_fields(
            replanned, "it ends on its own version", _read(s, each), state="published", waits_for=None, **versions
        )
        replanned.expect("with the new plan, in one run", plans_of(each), equals=[plans])
    drained.expect("then nothing is left on it", s.call(drain).open_invocation_ids, equals=[])
