"""Invocations under cancels, kills, late results, outages and upgrades."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from pydantic_core import to_jsonable_python

from freezeproof.checks import Stage, call, check, commit
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.definition import Compatibility
from freezeproof_contracts.capability.operations import STALE_EVIDENCE
from freezeproof_contracts.capability.records import Advice, CapabilityInvocation, Failure, InvocationState
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import IN_DOUBT, Effect
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.problems import BACKLOG_FULL, KEY_CONFLICT, WRONG_STATE
from freezeproof_contracts.world import tools
from freezeproof_contracts.world.providers import AskModel
from freezeproof_faults.world.models import Models
from freezeproof_faults.world.providers import Providers
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.capability import given
from freezeproof_scenarios.capability.given import PROVIDER
from freezeproof_scenarios.capability.steps import (
    TOOL,
    TURN,
    answer,
    expect_failure,
    expect_success,
    keys_sent,
    using,
    waiting,
)
from freezeproof_scenarios.domain import given as domain
from freezeproof_scenarios.model_gateway import given as models

_OWNERS = ("capability", "model-gateway", "effects")
_CHAT = call(Models, "chat")


def _cancel(s: Stage, invocation: CapabilityInvocation) -> CapabilityInvocation:
    return s.call(capability.cancel(invocation_id=invocation.id))


def _work_done(s: Stage) -> dict[str, int]:
    return {"turns": len(s.world(Providers).served()), **_children_done(s)}


def _children_done(s: Stage) -> dict[str, int]:
    return {"model calls": len(s.world(Models).completions()), "tool calls": len(s.world(Tools).received())}


def _only(s: Stage) -> CapabilityInvocation:
    found = s.items(capability.invocations())
    s.expect("there is one invocation", len(found), equals=1)
    return found[0]


@check("capability.cancel-keeps-children", cases=["during-the-effect", "before-the-next-child", "before-the-answer"])
def usage_and_effect_outlast_a_cancel(s: Stage, moment: str) -> None:
    lease, world = given.lease(s), s.world(Providers)
    offered = given.drafting(s, tools=[TOOL])
    if moment == "before-the-next-child":
        world.provider(PROVIDER).answers = AskModel(type="model", role=given.ROLE, prompt="Once more.")
    invoke = given.invoking(s, offered, lease)
    last_turn = TURN.where(lambda turn: len(turn.fields.get("results", [])) == 2)

    with s.hold((call(tools.call) if moment == "during-the-effect" else last_turn).after) as held:
        started = s.start(lambda: given.ended(s, invoke))
        held.reached()
        turns, cancelled = len(world.served()), _cancel(s, _only(s))
    started.result()
    s.settle(*_OWNERS)

    s.expect("the cancel is acknowledged", cancelled.state, equals=InvocationState.CANCELLED)
    invocation = given.reread(s, cancelled)
    expect_fields(s, "and holds", invocation, state=InvocationState.CANCELLED, advice=Advice.STOP, output=None)
    s.refused("there is nothing to use", using(invocation), WRONG_STATE)
    s.expect("a repeat of the key changes nothing", s.call(invoke), equals=invocation)
    s.expect("nor does another cancel", _cancel(s, invocation), equals=invocation)
    s.clause("no-more-work").expect(
        "no more work starts", _work_done(s), equals={"turns": turns, "model calls": 1, "tool calls": 1}
    )
    s.clause("no-more-work").expect("nor is the gateway asked for more", len(keys_sent(s, gateway.complete)), at_most=1)
    requests, actions = s.items(gateway.requests()), s.items(effects.actions())
    named = [each.model_request_id or each.action_id for each in invocation.children]
    s.clause("children-stand").expect(
        "the invocation names both children", named, equals=[*(r.id for r in requests), *(a.id for a in actions)]
    )
    usage = [{"state": each.state, "usage": each.usage.state} for each in requests[0].attempts]
    s.clause("children-stand").expect(
        "the usage stands", usage, equals=[{"state": "completed", "usage": "settled"}], by="model-gateway"
    )
    s.clause("children-stand").expect(
        "the effect stands", [each.effect for each in actions], equals=[Effect.EXECUTED], by="effects"
    )


@check("capability.cancel-keeps-children")
def a_cancel_reaches_a_model_request_that_waits_to_retry(s: Stage) -> None:
    lease = given.lease(s)
    invoke = given.invoking(s, given.drafting(s), lease)

    with s.answer(_CHAT, 503, times=1), s.hold(call(gateway.complete).after) as held:
        started = s.start(invoke)
        held.reached()
        _cancel(s, _only(s))
    started.result()
    s.advance(s.limits.retry_seconds + 1)
    s.settle("model-gateway", "capability")

    s.clause("no-more-work").expect("no more work starts", len(s.calls(_CHAT)), equals=1)
    requests = s.items(gateway.requests())
    s.clause("no-more-work").expect("the request is cancelled", [each.state for each in requests], equals=["cancelled"])
    s.clause("children-stand").expect(
        "and named", [each.model_request_id for each in _only(s).children], equals=[requests[0].id]
    )


@check("capability.cancel-keeps-children")
def an_action_that_was_only_prepared_is_never_sent(s: Stage) -> None:
    lease = given.lease(s)
    invoke = given.invoking(s, given.drafting(s, model=False, tools=[TOOL]), lease)

    with s.hold(call(effects.prepare).before) as held:
        started = s.start(invoke)
        held.reached()
        _cancel(s, _only(s))
    started.result()
    s.settle(*_OWNERS)

    s.clause("no-more-work").expect("no more work starts", s.world(Tools).received(), equals=[])
    s.clause("no-more-work").expect("nor is effects asked to send it", s.calls(effects.dispatch), equals=[])


@check("capability.crash-mid-invocation")
def an_invocation_resumes_by_its_identity(s: Stage) -> None:
    lease, world = given.lease(s), s.world(Providers)
    invoke = given.invoking(s, given.drafting(s, tools=[TOOL]), lease)
    children = call(gateway.complete) | call(effects.prepare) | call(effects.dispatch)

    s.crash(lambda: given.ended(s, invoke), at=commit("capability").before | (TURN | children).after)

    found = given.stored(s, invoke)
    answered = any(getattr(each.step, "type", None) == "answered" for each in world.served())
    s.window("the provider has answered, and the output is not stored", answered and not any(i.output for i in found))
    s.settle(*_OWNERS)
    resumed = [given.reread(s, each) for each in found]
    for each in resumed:
        s.clause("resumes").expect("it resumes unprompted", each.state, equals=InvocationState.SUCCEEDED)
    invocation = given.ended(s, invoke)
    expect_success(s.clause("one-output"), "a repeat of the key gets an output", invocation)
    for each in resumed:
        s.clause("one-output").expect(
            "which is the one that it had", invocation.output, equals=each.output or invocation.output
        )
    s.clause("resumes").expect("there is no other invocation", _only(s), equals=invocation)
    identities = {each.turn.invocation_id for each in world.served()} | {each.id for each in found}
    s.clause("resumes").expect("it keeps its identity", identities, equals={invocation.id})
    s.clause("no-child-repeated").expect("the model was called once", len(s.world(Models).completions()), equals=1)
    s.clause("no-child-repeated").expect("the tool was called once", len(s.world(Tools).received()), equals=1)
    for operation in (gateway.complete, effects.prepare):
        s.clause("no-child-repeated").expect(
            "each child was asked for under one key", len(keys_sent(s, operation)), at_most=1
        )
    requests, actions = s.items(gateway.requests()), s.items(effects.actions())
    s.clause("no-child-repeated").expect("there is one request", len(requests), equals=1)
    s.clause("no-child-repeated").expect("there is one action", len(actions), equals=1)
    made = [requests[0].id, actions[0].id]
    s.expect("it names both", [each.model_request_id or each.action_id for each in invocation.children], equals=made)


@check("capability.late-result")
def a_result_for_a_replaced_document_is_history(s: Stage) -> None:
    lease = given.lease(s)
    annex = domain.document(s, lease.matter_id, "Signed.", "annex")
    offered = given.drafting(s, model=False)
    invoke = given.invoking(s, offered, lease, evidence=[given.evidence(annex, annex.text), given.evidence(lease)])

    with s.hold(TURN.after) as held:
        started = s.start(lambda: given.ended(s, invoke))
        held.reached()
        amended = domain.document(s, lease.matter_id, lease.text + "Amended.")
    late = given.reread(s, started.result())

    cited = late.output and [each.document_version_id for each in late.output.citations]
    s.clause("kept-as-history").expect(
        "it is kept as history, on the version that it read", cited, equals=[annex.id, lease.id]
    )
    s.clause("refused-for-use").refused("it is refused for current use", using(late), STALE_EVIDENCE)
    s.clause("kept-as-history").expect("which erases nothing", given.reread(s, late), equals=late)
    s.clause("refused-for-use").refused(
        "the old version is no evidence now", invoke.but(idempotency_key=s.key()), STALE_EVIDENCE
    )
    expect_success(s, "on the new version it succeeds", given.ended(s, given.invoking(s, offered, amended)))


@check("capability.late-result")
def an_answer_that_comes_after_a_takeover_changes_nothing(s: Stage) -> None:
    lease = given.lease(s)
    invoke = given.invoking(s, given.drafting(s, model=False), lease)

    with s.hold(TURN.after) as held:
        stalled = s.start(invoke)
        held.reached()
        repeat = s.start(invoke)
        repeat.settle()
        s.expect("a repeat does not call the provider beside the first", len(s.world(Providers).served()), equals=1)
        s.world(Providers).provider(PROVIDER).answers = answer("The second answer.")
        s.advance(s.limits.lease_seconds + 1)
        taken_over = given.ended(s, _only(s))
    stalled.result()
    repeat.result()

    s.expect("another worker finishes it", taken_over.output and taken_over.output.text, equals="The second answer.")
    s.expect("its output stands", _only(s), equals=taken_over)


@check("capability.transient-failure")
def retries_are_bounded_and_keep_the_contract(s: Stage) -> None:
    lease, limits = given.lease(s), s.limits
    offered = given.drafting(s, model=False)
    next_version = given.moved(s, given.draft(s, meaning=2), capability.Move.REGISTER)
    given.offer(s, next_version, "newcomer")
    given.draft(s, meaning=3)

    def turns(invocation: CapabilityInvocation) -> list[Any]:
        return [each for each in s.calls(TURN) if each.fields.get("invocation_id") == invocation.id]

    with s.answer(TURN, 503, times=limits.max_attempts - 1):
        invoke = given.invoking(s, offered, lease)
        began, passing = s.now(), s.call(invoke)
        expect_fields(s, "after a 503 the caller is told to wait", passing, advice=Advice.WAIT, failed_attempts=1)
        s.call(invoke)
        s.work("capability")
        if s.now() - began < timedelta(seconds=limits.retry_seconds):  # With no clock, that time is short and real.
            s.clause("bounded-retries").expect("nothing is retried before its time", len(turns(passing)), equals=1)
            s.advance(limits.retry_seconds + 1)
            s.call(invoke)
            if not s.description("capability").workers_pausable:  # One of them has taken it up already.
                s.work("capability")
            s.expect("then a repeat of the key resumes it", len(turns(passing)), equals=2)
        passing = given.ended(s, passing)
    expect_success(s.clause("bounded-retries"), "a passing fault is outlasted", passing)
    with s.answer(TURN, 503):
        lasting = given.ended(s, given.invoking(s, offered, lease))
    s.settle("capability")

    expect_failure(
        s.clause("bounded-retries"), "a lasting one is reported", lasting, Failure.PROVIDER_UNAVAILABLE, Advice.RETRY
    )
    s.clause("bounded-retries").expect("with its count", lasting.failed_attempts, equals=limits.max_attempts)
    for invocation in (passing, lasting):
        sent = [each.fields for each in turns(invocation)]
        s.clause("bounded-retries").expect("retries are bounded", len(sent), equals=limits.max_attempts)
        s.clause("same-contract").expect("each is the same call", sent, equals=[sent[0]] * len(sent))
        contract = {"version_id": offered.version.id, "provider": PROVIDER}
        s.clause("same-contract").expect(
            "under the active version", {name: sent[0].get(name) for name in contract}, equals=contract
        )
        expect_fields(s.clause("same-contract"), "as the invocation says", invocation, **contract)


@check("capability.transient-failure", limits={"backlog": 1})
def waiting_is_bounded_too(s: Stage) -> None:
    lease = given.lease(s)
    offered = given.drafting(s, model=False)
    earliest = s.now() + timedelta(seconds=s.lifetime - 1)
    hurried = waiting(s, given.invoking(s, offered, lease, deadline_seconds=s.lifetime))
    latest = s.now() + timedelta(seconds=s.lifetime + 1)
    s.expect("its deadline is counted from the call", hurried.deadline, at_least=earliest, at_most=latest)
    another = given.invoking(s, offered, lease, deadline_seconds=3600)

    problem = s.refused("past the backlog, more is refused", another, BACKLOG_FULL)
    s.expect("with a hint", problem.retry_after_seconds, at_least=1)
    s.advance(s.lifetime + 1)

    expect_failure(
        s.clause("bounded-retries"),
        "a deadline ends the retries",
        given.ended(s, hurried),
        Failure.DEADLINE_PASSED,
        Advice.STOP,
    )
    s.clause("bounded-retries").expect("the provider is not called after it", s.world(Providers).served(), equals=[])
    expect_success(s, "then there is room", given.ended(s, another))


@check("capability.transient-failure")
def a_childs_outage_is_waited_out_and_its_failure_reported(s: Stage) -> None:
    lease = given.lease(s)
    offered = given.drafting(s)

    for where in (call(gateway.complete), _CHAT):
        with s.answer(where, 503, times=1):
            invocation = s.call(given.invoking(s, offered, lease, deadline_seconds=3600))
        if s.calls(where):  # A gateway in the same process cannot be made to fail.
            expect_fields(s, "while a child is out, the caller is told to wait", invocation, advice=Advice.WAIT)
        s.advance(s.limits.retry_seconds + 1)
        s.work("model-gateway", "capability")
        expect_success(s, "after the wait for a retry it succeeds", given.reread(s, invocation))
    s.expect("with one request each", len(s.items(gateway.requests())), equals=2)

    for budget_id in (None, models.budget(s, "0")):
        invocation = given.ended(s, given.invoking(s, offered, lease, budget_id=budget_id))
        expect_failure(s, "a model that cannot be paid for is no passing fault", invocation, Failure.CHILD_FAILED)
    s.expect("and is not called", len(s.world(Models).completions()), equals=2)

    with s.answer(_CHAT, 503):
        hurried = s.call(given.invoking(s, offered, lease, deadline_seconds=s.lifetime))
    s.advance(s.lifetime + 1)
    s.work("capability")
    hurried = given.ended(s, hurried)
    s.work("model-gateway")
    s.expect(
        "a deadline ends the wait for a child", hurried.failure, one_of=[Failure.DEADLINE_PASSED, Failure.CHILD_FAILED]
    )
    s.expect("whose model is not called after it", len(s.world(Models).completions()), equals=2)


@check("capability.inner-tool-unknown")
def an_unknown_outcome_is_left_to_effects(s: Stage) -> None:
    lease, remote = given.lease(s), s.world(Tools)
    causes = {"run_id": "run-1", "plan_version_id": "plan-1", "step_run_id": "step-1"}
    invoke = given.invoking(s, given.drafting(s, model=False, tools=[TOOL]), lease, **causes)

    with s.answer(call(tools.close) | call(tools.lookup), 503):
        with s.cut(call(tools.call).after, times=1):
            invocation = s.call(invoke)
        s.advance(s.limits.retry_seconds + 1)
        s.work("capability")
        repeated = s.call(invoke)
    actions = s.items(effects.actions())
    s.require("the tool acted, and its outcome is unknown", remote.applied() and actions[0].effect in IN_DOUBT)

    for each in (invocation, repeated):
        s.clause("left-to-effects").expect("it is taken for neither success nor failure", each.state, one_of=given.OPEN)
        s.clause("left-to-effects").expect(
            "the caller is told that it is being reconciled", each.advice, equals=Advice.RECONCILE
        )
    s.clause("called-once").expect(
        "there is one action, and it is named", [c.action_id for c in repeated.children], equals=[a.id for a in actions]
    )
    expect_fields(s, "it is what the provider asked for", actions[0], target="court", parameters={"n": 1}, **causes)
    expect_success(s.clause("left-to-effects"), "once effects knows, it goes on", given.ended(s, invocation))
    s.clause("called-once").expect("the tool is called once", len(remote.received()), equals=1)
    dispatched = {each.fields["action_id"] for each in s.calls(effects.dispatch)}
    s.clause("called-once").expect("effects is asked to send no other action", len(dispatched), at_most=1)


@check("capability.inner-tool-unknown")
def only_what_effects_has_proved_decides_the_next_step(s: Stage) -> None:
    lease, remote = given.lease(s), s.world(Tools)
    offered = given.drafting(s, model=False, tools=[TOOL])

    with s.refuse(Tools):
        unsent = s.call(given.invoking(s, offered, lease))
    unsent = given.ended(s, unsent)
    if unsent.failure:
        expect_failure(s, "a call that was never sent may fail the invocation", unsent, Failure.CHILD_FAILED)
    else:
        expect_success(s, "a call that was never sent may be made later", unsent)
    made = 0 if unsent.failure else 1
    s.expect("the remote agrees", len(remote.applied()), equals=made)
    with s.refuse(Tools):
        expect_failure(
            s, "it is not tried for ever", given.ended(s, given.invoking(s, offered, lease)), Failure.CHILD_FAILED
        )

    with s.answer(TURN.where(lambda turn: turn.fields.get("results")), 503):
        stranded = given.ended(s, given.invoking(s, offered, lease))
    expect_failure(s, "after an effect, an outage is not for retrying", stranded, Failure.PROVIDER_UNAVAILABLE)
    remote.tool(TOOL).answers = tools.Status.REFUSED
    expect_failure(s, "a refusal is no effect", given.ended(s, given.invoking(s, offered, lease)), Failure.CHILD_FAILED)
    s.expect("nothing else was applied", len(remote.applied()), equals=made + 1)


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict | list):
        yield path, value
        return
    for name, part in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _leaves(part, f"{path}/{name}")


@check("capability.upgrade")
def history_and_open_work_survive_an_upgrade(s: Stage) -> None:
    lease = given.lease(s)
    offered = given.drafting(s, tools=[TOOL])
    decide = given.deciding(s, offered.binding, task_class="appeal")
    refusal, invoke = s.call(decide), given.invoking(s, offered, lease)
    done = given.ended(s, invoke)
    with s.answer(TURN.where(lambda turn: len(turn.fields.get("results", [])) == 2), 503):
        still_open = s.call(given.invoking(s, offered, lease))
    s.require("an invocation is open, after its children", still_open.state in given.OPEN and still_open.children)
    result_id = offered.binding.conformance_result_id

    def everything() -> dict[str, Any]:
        """Each value, by its path."""
        records = {
            "versions": s.items(capability.versions(capability=given.DRAFTING)),
            "binding": s.call(capability.binding(binding_id=offered.binding.id)),
            "conformance": result_id and s.call(capability.conformance(conformance_result_id=result_id)),
            "decisions": [s.call(capability.eligibility(eligibility_id=e.id)) for e in (offered.eligibility, refusal)],
            "invocations": s.items(capability.invocations()),
        }
        return dict(_leaves(to_jsonable_python(records)))

    before = everything()

    s.upgrade()

    after = everything()
    s.clause("reads-as-before").expect("all reads as before, with nothing rehashed", after, equals=before)
    ids = {path: value for path, value in before.items() if path.endswith(("/id", "_id")) and value}
    s.clause("same-identities").expect("under the same ids", {path: after.get(path) for path in ids}, equals=ids)
    invented = {path: value for path, value in after.items() if value is not None and before.get(path) is None}
    s.clause("no-invented-values").expect("no value is invented", invented, equals={})
    s.clause("reads-as-before").expect("an old invocation's key replays", s.attempt(invoke), equals=done)
    s.clause("reads-as-before").expect("and so does an old decision's", s.attempt(decide), equals=refusal)
    s.refused("it still conflicts with other input", invoke.but(input={}), KEY_CONFLICT)
    finished = given.ended(s, still_open)
    endings = [each for each in InvocationState if each not in given.OPEN]
    s.clause("open-ones-end").expect("the open one finishes, or is closed", finished.state, one_of=endings)
    s.clause("open-ones-end").expect("with an output or a reason", finished.output or finished.detail, differs_from="")
    s.expect("and no child is repeated", _children_done(s), equals={"model calls": 2, "tool calls": 2})
    successor = given.drafting(s, tools=[TOOL], compatibility=Compatibility.SAME_MEANING)
    s.expect("numbering carries on", successor.version.number, equals=2)
    expect_success(s, "and an old version can still be stood in for", done)
