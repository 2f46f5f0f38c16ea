"""Cancelling undoes nothing."""

from freezeproof.checks import Stage, call, check, commit
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.operations import Cancellation
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import IN_DOUBT
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_faults.boundaries import At
from freezeproof_faults.world.index import Index
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios._moved import moved
from freezeproof_scenarios.application.given import RECEIVE, Journey
from freezeproof_scenarios.capability import given as capabilities
from freezeproof_scenarios.effects import given as actions
from freezeproof_scenarios.knowledge import given as indexes
from freezeproof_scenarios.model_gateway import given as models
from freezeproof_scenarios.runtime import given as runs
from freezeproof_scenarios.system.whole import FILED_EXTRACT, WholeJourney

CANCEL = "system.cancel-is-not-rollback"


@check(CANCEL)
def cancelled_while_indexing_and_before_the_run(s: Stage) -> None:
    journey = WholeJourney(s, FILED_EXTRACT).through("set_up")
    pointer = knowledge.serving(matter_id=journey.matter_id)
    serving, generation = s.call(pointer), s.call(indexes.declaration(s, journey.matter_id))

    with s.hold(call(Index).after) as held:
        worker = s.start(lambda: s.work("knowledge"))
        held.reached()
        s.call(knowledge.cancel(generation_id=generation.id))
    worker.result()
    s.settle("knowledge")

    s.clause("no-unfinished-generation").expect(
        "the generation stays cancelled", indexes.state_of(s, generation), equals="cancelled", by="knowledge"
    )
    s.clause("no-unfinished-generation").refused(
        "it cannot be activated", indexes.activation(s, generation), WRONG_STATE, by="knowledge"
    )
    s.clause("no-unfinished-generation").expect(
        "the finished one goes on serving", s.call(pointer), equals=serving, by="knowledge"
    )

    journey.submit()
    s.call(_cancelling(journey))
    _expect_what_stands(journey, products=0)


@check(CANCEL, cases=["answered", "answer lost"])
def cancelled_during_the_model_call(s: Stage, how: str) -> None:
    journey = WholeJourney(s).through("request")

    if how == "answered":
        _cancel_at(journey, models.chat().after, *runs.WORKERS)
    else:  # Then only the provider's bill can tell what the call cost.
        with s.cut(models.chat().after, times=1):
            _cancel_at(journey, models.chat().before, *runs.WORKERS)

    _expect_what_stands(journey, products=0)
    open_ones = [each.state in capabilities.OPEN for each in s.items(capability.invocations())]
    s.clause("calls-reconciled").expect("the capability's invocation ends", open_ones, equals=[False], by="capability")
    (request,) = s.items(gateway.requests())
    usages = {each.usage.state for each in request.attempts}
    s.clause("usage-settled").expect("the call's usage is settled", usages, equals={"settled"}, by="model-gateway")
    paid = {"reserved": 0, "spent": models.billed(s)}
    s.clause("usage-settled").expect(
        "at what the provider billed", models.balance(s, request.budget_id), equals=paid, by="model-gateway"
    )


@check(CANCEL)
def cancelled_while_a_person_decides(s: Stage) -> None:
    journey = WholeJourney(s, FILED_EXTRACT).through("draft")
    resume = runs.resuming(s, journey.run())

    s.call(_cancelling(journey))

    _expect_what_stands(journey, products=0)
    s.refused("a late answer revives nothing", resume, WRONG_STATE, by="runtime")


@check(CANCEL)
def cancelled_as_the_admission_commits(s: Stage) -> None:
    journey = WholeJourney(s, FILED_EXTRACT).through("decide")

    _cancel_at(journey, commit("domain").after, *runs.WORKERS)

    _expect_what_stands(journey, products=1)


@check(CANCEL)
def cancelled_during_a_tool_call_whose_answer_is_lost(s: Stage) -> None:
    journey = WholeJourney(s, FILED_EXTRACT).through("decide")

    with s.cut(actions.SEND.after, times=1), s.answer(actions.INQUIRY, 503):
        account = _cancel_at(journey, actions.SEND.before, "runtime")
        # The run gets its turn to call the action off while the outcome is still in doubt.
        s.advance((s.work("runtime") or 0) + 0.01)
        s.work("runtime")

    s.clause("calls-reconciled").expect(
        "the call in flight is reported", len(account.effects), equals=1, by="application"
    )
    _expect_what_stands(journey, products=1)


@check(CANCEL)
def cancelled_during_the_delivery(s: Stage) -> None:
    journey = WholeJourney(s, FILED_EXTRACT).through("publish")

    account = _cancel_at(journey, RECEIVE.after, "application")

    s.clause("no-delivery-denied").expect(
        "the delivery is reported", account.delivery_ids, equals=[journey.results()[0].id], by="application"
    )
    _expect_what_stands(journey, products=1, delivered=True)


def _cancelling(journey: Journey) -> Call[Cancellation]:
    return application.cancel(invocation_id=journey.invocation_id)


def _cancel_at(journey: Journey, at: At, *modules: str) -> Cancellation:
    s, cancel = journey.s, _cancelling(journey)
    with s.hold(at) as held:
        worker = s.start(lambda: s.work(*modules))
        held.reached()
        cancelled = s.start(cancel)
        if at.committers:  # A correct store may make it wait for the commit.
            cancelled.settle()
        else:
            cancelled.result()
    worker.result()
    return s.succeeded(cancel, cancelled.result())


def _expect_what_stands(journey: Journey, *, products: int, delivered: bool = False) -> None:
    s, by = journey.s, "application"
    s.settle("application", *runs.WORKERS)
    account = s.call(_cancelling(journey))

    admitted = s.items(domain.versions(matter_id=journey.matter_id, kind=Kind.WORK_PRODUCT))
    receipts = [each.receipt_id for each in admitted]
    s.expect("what had not begun is not admitted", len(admitted), at_most=products, by="runtime")
    s.clause("admissions-stand").expect("an admission stands", len(admitted), equals=products, by="domain")
    withdrawn = [each.id for each in admitted if each.validity != "current"]
    s.clause("admissions-stand").expect("cancelling withdraws no product", withdrawn, equals=[], by=by)
    s.clause("admissions-stand").expect(
        "the cancellation reports the admissions", account.admission_receipt_ids, equals=receipts, by=by
    )

    prepared, acted = s.items(effects.actions()), {each.call.action_id for each in s.world(Tools).applied()}
    s.clause("calls-reconciled").expect(
        "each call is followed to the outcome that the remote knows",
        {each.id: "in doubt" if each.effect in IN_DOUBT else each.effect == "executed" for each in prepared},
        equals={each.id: each.id in acted for each in prepared},
        by="effects",
    )
    denied = acted - {each.id for each in prepared if each.effect == "executed" or each.effect in IN_DOUBT}
    s.clause("effects-stand").expect("no real effect is denied", denied, equals=set(), by="effects")
    s.clause("effects-stand").expect(
        "none is repeated or undone", len(s.world(Tools).applied()), at_most=1, by="effects"
    )
    reported = {each.action_id for each in account.effects if each.effect == "executed"}
    s.clause("effects-stand").expect("the cancellation reports the effects", reported, equals=acted, by=by)

    sent = [{"state": each.state, "correlation": each.remote_correlation} for each in journey.results()]
    had = [{"state": "sent", "correlation": each.correlation} for each in journey.applied()]
    s.clause("no-delivery-denied").expect("no sent delivery is denied", sent, equals=had, by=by)

    for run in journey.runs():
        s.expect("the run has ended", run.state, one_of=_endings(delivered, bool(acted)), by="runtime")
        assert run.outcome
        s.clause("admissions-stand").expect(
            "its outcome keeps its admissions", run.outcome.admission_receipt_ids, equals=receipts, by="runtime"
        )
        kept = {each.action_id for each in run.outcome.effects if each.executed}
        s.clause("effects-stand").expect("its outcome keeps its effects", kept, equals=acted, by="runtime")

    s.expect("the host has only what had been sent", len(journey.applied()), equals=int(delivered), by=by)
    s.expect(
        "the invocation has ended", account.invocation.state, equals="published" if delivered else "cancelled", by=by
    )


def _endings(delivered: bool, acted: bool) -> list[str]:
    """A run whose last step has acted may have got to its end before the cancellation got to it."""
    return ["completed"] if delivered else ["cancelled", "completed"] if acted else ["cancelled"]


__getattr__ = moved(__name__, undoing_passes_every_gate_afresh="compensation")
