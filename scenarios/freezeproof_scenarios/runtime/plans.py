"""Plans, and the records that running one leaves."""

from typing import Any

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.ids import RetrievalId
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.problems import IMMUTABLE, INVALID_REQUEST, KEY_CONFLICT, LEASE_LOST, NOT_FOUND, WRONG_STATE
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.operations import INVALID_PLAN, RESULT_CONFLICT
from freezeproof_contracts.runtime.records import OUTPUT_HASH, AnswerPolicy, BranchState, PlanState, RunState, StepState
from freezeproof_contracts.runtime.steps import Selector, SideEffects
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action
from freezeproof_faults.world.models import Models
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.capability.given import drafting, drafting_model
from freezeproof_scenarios.domain.given import document, matter
from freezeproof_scenarios.effects.given import tool
from freezeproof_scenarios.knowledge.given import serving
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.runtime.given import claim_step, delegated_step, interrupt_step, model_step, tool_step


@check("runtime.plan-immutable")
def an_activated_plan_is_replaced_and_never_edited(s: Stage) -> None:
    matter_id = matter(s)
    cycle = [interrupt_step("a", depends_on=["b"]), interrupt_step("b", inputs={"x": Selector(step="a")})]
    cycles = {
        "a cycle": cycle,
        "a step that waits for itself": [interrupt_step("a", depends_on=["a"])],
        "a cycle behind a sound step": [interrupt_step("start"), *cycle],
    }
    for fault, steps in cycles.items():
        s.clause("cycle-refused").refused(
            f"a plan with {fault} is refused", given.starting(s, matter_id, steps), INVALID_PLAN
        )
    s.clause("cycle-refused").expect("no run was stored", s.items(runtime.runs(matter_id=matter_id)), equals=[])

    run = given.worked(s, given.started(s, interrupt_step("a"), matter_id=matter_id))
    (first,) = given.plans(s, run)
    edit = runtime.edit_plan(plan_version_id=first.id, steps=[interrupt_step("c")])
    s.clause("edit-refused").refused("an activated plan cannot be edited", edit, IMMUTABLE)
    s.clause("edit-refused").expect("and is as it was", given.plans(s, run), equals=[first])
    before = {"plans": given.plans(s, run), "run": given.reread(s, run)}
    s.clause("cycle-refused").refused(
        "a replan with a cycle is refused", given.replanning(s, run, *cycle), INVALID_PLAN
    )
    s.clause("cycle-refused").expect(
        "and changes nothing", {"plans": given.plans(s, run), "run": given.reread(s, run)}, equals=before
    )

    replan = given.replanning(s, run, interrupt_step("b"))
    draft = s.call(replan)
    named = {"number": 2, "previous_version_id": first.id, "reason": replan.payload()["reason"]}
    expect_fields(s.clause("new-version"), "a new version names the old", draft, status=PlanState.DRAFT, **named)
    s.expect("the key gives the same version", s.call(replan).id, equals=draft.id)
    s.refused("the key takes no other plan", replan.but(reason="Another."), KEY_CONFLICT)
    edit_draft = edit.but(plan_version_id=draft.id)
    s.clause("cycle-refused").refused("a draft cannot be given a cycle", edit_draft.but(steps=cycle), INVALID_PLAN)
    edited = s.call(edit_draft)
    s.expect("a draft can be edited", [each.name for each in edited.steps], equals=["c"])
    s.expect("which counts as an attempt of the planner", edited.planner_attempt, at_least=2)

    s.call(runtime.activate_plan(plan_version_id=draft.id))
    s.clause("edit-refused").refused("once activated, it cannot", edit_draft.but(steps=first.steps), IMMUTABLE)
    s.clause("edit-refused").refused("nor can a superseded plan", edit, IMMUTABLE)
    kept = {each.status: each.plan_hash for each in given.plans(s, run)}
    both = {PlanState.SUPERSEDED: first.plan_hash, PlanState.ACTIVATED: edited.plan_hash}
    s.clause("edit-refused").expect("both versions are kept as they were", kept, equals=both)
    later = s.call(given.replanning(s, run, interrupt_step("d")))
    expect_fields(
        s.clause("new-version"), "a third version names the second", later, number=3, previous_version_id=draft.id
    )
    s.call(runtime.activate_plan(plan_version_id=later.id))
    s.refused("an old plan never comes back", runtime.activate_plan(plan_version_id=first.id), WRONG_STATE)
    s.expect("the run follows the newest", given.open_interrupt(s, given.worked(s, run)).step, equals="d")

    unsound = {
        "a dependency that is not in it": [interrupt_step("a", depends_on=["b"])],
        "one name twice": [interrupt_step("a"), interrupt_step("a")],
        "a forbidden side effect": [tool_step("a", tool(s), side_effects=SideEffects.NONE)],
    }
    for fault, steps in unsound.items():
        s.refused(f"{fault} is no plan either", given.starting(s, matter_id, steps), INVALID_PLAN, INVALID_REQUEST)


@check("runtime.steps-name-their-inputs")
def a_fork_and_a_join_leave_a_full_account(s: Stage) -> None:
    matter_id, registry = matter(s), tool(s)
    drafting_model(s)
    words = {"words": Selector(step="outline", field="text")}
    plan = [
        tool_step("join", registry, inputs={"a": Selector(step="left", field="text"), "b": Selector(step="right")}),
        model_step("outline"),
        delegated_step("left", inputs=words, timeout=s.lifetime, max_attempts=2),
        claim_step("right", depends_on=["outline"]),
    ]
    run = given.worked(s, given.started(s, *plan, matter_id=matter_id))
    early = {"join": given.step(s, run, "join").state, "actions": s.items(effects.actions(run_id=run.id))}
    waiting = {"join": StepState.PENDING, "actions": []}
    s.clause("dependencies-first").expect("the join waits for its second branch", early, equals=waiting)
    s.expect("the first is accepted", given.step(s, run, "right").state, equals=StepState.ACCEPTED)
    s.settle("runtime", until=lambda: given.states(s, run, "left").get(2) is StepState.RUNNING, rounds=4)
    retried = {1: StepState.RETRYABLE, 2: StepState.RUNNING}
    s.clause("attempt-recorded").expect(
        "a branch that times out has a step run for each attempt", given.states(s, run, "left"), equals=retried
    )
    s.clause("dependencies-first").expect(
        "a branch that has failed once is no join", given.step(s, run, "join").state, equals=StepState.PENDING
    )

    s.call(given.reporting(s, given.step(s, run, "left"), "From the left."))
    outcome = given.outcome(s, run)

    found = {each.step: each for each in given.steps(s, run)}
    allows = [each.id for each in s.items(security.authorizations(action=Action.RUN))]
    for definition in plan:
        attempt, name = found[definition.name], definition.name
        seen = {"attempt": attempt.attempt, "plan": attempt.plan_version_id, "branch": given.branch(s, attempt).branch}
        where = {"attempt": 2 if name == "left" else 1, "plan": run.active_plan_version_id, "branch": name}
        s.clause("attempt-recorded").expect(f"{name} records its attempt and plan", seen, equals=where)
        used = {each.step: each for each in attempt.input_versions}
        s.clause("inputs-recorded").expect(
            f"{name} names a result for each dependency", set(used), equals=set(definition.dependencies)
        )
        for each in used.values():
            source = found[each.step]
            exact = each.step_run_id == source.id and OUTPUT_HASH.matches(each.output_hash, source)
            s.clause("inputs-recorded").expect(f"{name} names the very result of {each.step}", exact)
            begun = given.branch(s, attempt).created_at
            s.clause("dependencies-first").expect(
                f"{name} went out after {each.step} was accepted", source.accepted_at, at_most=begun
            )
        s.clause("receipts-recorded").expect(f"{name} names its allow", attempt.refs.authorization_id, one_of=allows)
    text = s.world(Models).completions()[-1].text
    s.clause("inputs-recorded").expect(
        "a branch is given what it selects", found["left"].inputs, equals={"words": text}
    )
    joined = {"a": "From the left.", "b": found["right"].output}
    sent = [each.call.parameters for each in s.world(Tools).applied()]
    s.clause("inputs-recorded").expect("the join is given both", found["join"].inputs, equals=joined)
    s.clause("inputs-recorded").expect("and passes them on", sent, equals=[joined])

    (request,) = s.items(gateway.requests(run_id=run.id))
    (receipt,) = s.items(domain.receipts(matter_id=matter_id, step_run_id=found["right"].id))
    (action,) = s.items(effects.actions(step_run_id=found["join"].id))
    effect, refs = s.call(effects.action(action_id=action.id)).receipt, found["join"].refs
    s.clause("receipts-recorded").expect(
        "the model step names its request", found["outline"].refs.model_request_id, equals=request.id
    )
    s.clause("receipts-recorded").expect(
        "the admit step names its receipt", found["right"].refs.admission_receipt_id, equals=receipt.id
    )
    named = {"action_id": action.id, "tool_version_id": registry.id, "effect_receipt_id": effect and effect.id}
    expect_fields(
        s.clause("receipts-recorded"), "the tool step names its action, tool version and receipt", refs, **named
    )
    s.expect("the outcome has every output", outcome.outputs, equals={n: each.output for n, each in found.items()})


@check("runtime.steps-name-their-inputs")
def a_work_product_leads_back_to_each_owner(s: Stage) -> None:
    lease = document(s, matter(s))
    generation, offer = serving(s, lease.matter_id), drafting(s)
    scope: dict[str, Any] = {"matter_id": lease.matter_id, "document_version_ids": [lease.id]}
    run = given.settled(s, given.started(s, *given.work_product_plan(), **scope))
    resume = given.resuming(s, run)
    s.call(resume)
    outcome = given.outcome(s, run)

    retrieved, drafted, reviewed, admitted = (given.step(s, run, each.name) for each in given.work_product_plan())
    retrieval = s.call(knowledge.retrieval(retrieval_id=retrieved.refs.retrieval_id or RetrievalId("none")))
    named = {"readiness_id": retrieval.readiness_id, "generation_id": generation.id}
    expect_fields(
        s.clause("receipts-recorded"), "retrieval names its readiness and generation", retrieved.refs, **named
    )
    (invocation,) = s.items(capability.invocations(run_id=run.id))
    called = {"capability_invocation_id": invocation.id, "capability_version_id": offer.version.id}
    expect_fields(s.clause("receipts-recorded"), "drafting names its invocation", drafted.refs, **called)
    evidence = [each.candidate_id for each in invocation.evidence]
    s.clause("inputs-recorded").expect(
        "which was given the candidates", evidence, equals=[each.id for each in retrieval.candidates]
    )
    (receipt,) = s.items(domain.receipts(matter_id=run.matter_id, run_id=run.id))
    decided = resume.payload()["human_decision_id"]
    for each in (reviewed, admitted):
        s.clause("receipts-recorded").expect(
            f"{each.step} names the human decision", each.refs.human_decision_id, equals=decided
        )
    s.expect("the admission rests on it", receipt.human_decision_ids, equals=[decided])
    s.expect("the invocation is on the run's budget", invocation.budget_id, equals=run.budget_id)
    product = s.call(domain.version(version_id=receipt.version_ids[0]))
    s.expect("what is admitted is the draft", product.text, equals=outcome.outputs["draft"]["text"])
    s.expect("with its citations", [each.lineage for each in product.citations], equals=evidence)

    for policy, state in ((AnswerPolicy.REQUIRE_EVIDENCE, "abstained"), (AnswerPolicy.BEST_EFFORT, "completed")):
        vain = given.started(s, given.retrieve_step("retrieve", "zeppelin"), answer_policy=policy, **scope)
        s.expect(f"with no evidence, {policy} ends as {state}", given.settled(s, vain).state, equals=state)
    lacking = given.started(s, interrupt_step("ask", inputs={"x": Selector(field="absent")}), **scope)
    stopped = [RunState.PLANNING, RunState.FAILED]
    s.expect("a step whose input is missing does not run", given.settled(s, lacking).state, one_of=stopped)


@check("runtime.join-is-idempotent")
def a_second_result_changes_nothing(s: Stage) -> None:
    join = tool_step("join", tool(s), inputs={"text": Selector(step="branch", field="text")}, depends_on=["other"])
    run = given.worked(s, given.started(s, delegated_step("branch"), delegated_step("other"), join))
    report = given.reporting(s, given.step(s, run, "branch"), "First.")
    altered = report.but(output={"text": "Altered."})
    s.refused("a result needs its token", altered.but(fencing_token=report.payload()["fencing_token"] + 1), LEASE_LOST)

    s.call(report)
    s.clause("result-stands").refused(
        "an altered result is refused before the first is judged", altered, RESULT_CONFLICT
    )
    s.work("runtime")
    accepted = given.step(s, run, "branch")
    s.expect("the branch is accepted", given.branch(s, accepted).state, equals=BranchState.ACCEPTED)
    s.clause("result-stands").expect("on its first result", accepted.output, equals={"text": "First."})
    s.clause("result-stands").expect(
        "the same result again is taken for the first", s.call(report).id, equals=accepted.id
    )
    s.clause("result-stands").refused("an altered one is refused", altered, RESULT_CONFLICT)
    s.work("runtime")
    s.clause("result-stands").expect("the accepted result stands", given.step(s, run, "branch"), equals=accepted)
    s.clause("result-stands").expect("two arrivals of one branch are no join", given.acts(s), equals=[])

    s.call(given.reporting(s, given.step(s, run, "other")))
    given.outcome(s, run)
    sent = [each.call.parameters for each in s.world(Tools).applied()]
    s.clause("result-stands").expect("the join runs once, on the first result", sent, equals=[{"text": "First."}])


@check("runtime.single-step")
def the_simplest_task_is_a_whole_run(s: Stage) -> None:
    matter_id = matter(s)
    drafting_model(s)
    start = given.starting(s, matter_id, [model_step("answer")], budget_limit="3", invocation_id="invocation-1")
    s.refused("a run needs a real matter", start.but(matter_id="made-up"), NOT_FOUND)
    s.refused("and real documents", start.but(document_version_ids=["made-up"]), INVALID_PLAN, NOT_FOUND)
    run = s.call(start)

    outcome, run = given.outcome(s, run), given.reread(s, run)

    text = s.world(Models).completions()[-1].text
    said = {"final_step": outcome.final_step, "text": outcome.outputs.get("answer", {}).get("text")}
    s.clause("outcome").expect("it has an outcome", said, equals={"final_step": "answer", "text": text})
    expect_fields(
        s.clause("outcome"), "which claims no admission or effect", outcome, admission_receipt_ids=[], effects=[]
    )
    plans = [{"id": each.id, "status": each.status, "steps": len(each.steps)} for each in given.plans(s, run)]
    s.clause("plan").expect(
        "it has a plan", plans, equals=[{"id": run.active_plan_version_id, "status": "activated", "steps": 1}]
    )
    s.clause("budget").expect("it has a budget", run.budget_id, differs_from=None)
    if run.budget_id:
        budget = s.call(gateway.budget(budget_id=run.budget_id))
        opened = {"run_id": budget.run_id, "limit": float(budget.limit)}
        s.clause("budget").expect("of its own, with its limit", opened, equals={"run_id": run.id, "limit": 3})
        s.clause("budget").expect("which paid for the call", float(budget.spent), differs_from=0)
    asked = s.calls(call(gateway.complete)) or s.calls(Models)
    s.clause("trace").expect(
        "its call belongs to its trace", run.trace_id in asked[-1].request.headers.get("traceparent", "")
    )
    trail = s.items(runtime.checkpoints(run_id=run.id))
    s.clause("trace").expect("it has checkpoints", len(trail), at_least=1)
    s.clause("trace").expect("without gaps", [each.number for each in trail], equals=list(range(1, len(trail) + 1)))
    for last in trail[-1:]:
        expect_fields(s.clause("trace"), "the last owes nothing", last, state=RunState.COMPLETED, pending_writes=[])
    s.expect("its key gives the same run", s.call(start).id, equals=run.id)
    s.refused("and takes no other task", start.but(input={}), KEY_CONFLICT)
    s.expect("its invocation finds it", s.items(runtime.runs(invocation_id=run.invocation_id)), equals=[run])
