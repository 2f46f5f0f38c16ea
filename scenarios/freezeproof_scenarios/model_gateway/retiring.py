"""A provider is retired only when all that was sent to it is accounted for."""

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_contracts.world import models
from freezeproof_faults.world.models import Models
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.model_gateway import given
from freezeproof_scenarios.model_gateway.given import INVOICED, amount, chat

_RETIRE = gateway.retire_provider(provider="alpha")


@check("model-gateway.provider-retired")
def a_provider_drains_before_it_retires(s: Stage) -> None:
    closed, waits, stranded = s.clause("no-new-calls"), s.clause("waits-for-open"), s.clause("only-stranded")
    by_hand, provider = s.clause("by-hand"), s.world(Models)
    given.model(s, "alpha")
    given.model(s, "beta")
    provider.withhold_bills("alpha")
    budget = given.budget(s)
    unsettled, flying = given.completion(s, budget), given.completion(s, budget)
    first = s.call(unsettled).attempts[0]
    stranded.refused("a provider in use is settled by its bill", given.settlement(s, first.id), WRONG_STATE)

    with s.cut(chat().after), s.hold(chat().before) as held, s.answer(call(models.cancel), 503):
        started = s.start(flying)
        held.reached()
        second = given.stored(s, flying).attempts[0]
        draining = s.call(_RETIRE)
        stranded.refused("a call in flight is not settled by hand", given.settlement(s, second.id), WRONG_STATE)
        s.call(gateway.cancel(request_id=second.request_id))
        held.release()
        started.result()

    expect_fields(
        waits, "it drains, and names what is open", draining, state="draining", open_attempts=[first.id, second.id]
    )
    if s.now() < second.deadline:
        stranded.refused("nor is one that may still land", given.settlement(s, second.id), WRONG_STATE)
    calls = given.sent(s, "alpha")
    s.call(given.completion(s))
    closed.expect("a new request does not go there", given.sent(s, "alpha"), equals=calls)
    closed.refused("it takes no new model", given.registration(s, model="reader"), WRONG_STATE)

    settle, accountant = given.settlement(s, first.id), s.as_("accountant")
    with s.hold(call(models.bill).where(lambda each: each.fields.get("attempt_id") == first.id).before) as held:
        working = s.start(lambda: s.settle("model-gateway", until=lambda: held.count))
        held.reached()
        settling = accountant.start(settle)
        overtook = settling.settle()
        provider.withhold_bills("alpha", not overtook)
    working.result()
    receipt = s.succeeded(settle, settling.result())
    expect_fields(by_hand, "the receipt names the person", receipt, settled_by="accountant", settled_from="invoice 7")
    by_hand.expect("it costs what they gave", amount(receipt.cost), equals=given.cost(INVOICED))
    by_hand.expect("a repeat replays", accountant.attempt(settle), equals=receipt)
    by_hand.refused("it is not settled twice", given.settlement(s, first.id), WRONG_STATE)
    provider.withhold_bills("alpha", False)
    s.settle("model-gateway")
    usage = given.stored(s, unsettled).attempts[0].usage
    s.clause("hand-stands").expect("a later bill changes nothing", usage, equals=receipt)
    total = given.cost(INVOICED) + given.cost(provider.completions("alpha")[1].billed)
    by_hand.expect("the budget follows", given.balance(s, budget), equals={"reserved": 0, "spent": total})
    retired = s.call(_RETIRE)
    expect_fields(waits, "with nothing open it retires", retired, state="retired", open_attempts=[])
    s.expect("as a list shows", s.items(gateway.retirements()), equals=[retired])
