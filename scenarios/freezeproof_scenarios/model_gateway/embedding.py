"""Vectors go through the same routing, gates and accounts as a completion."""

from freezeproof.checks import HttpReply, Stage, check
from freezeproof_contracts.security.records import Action, Outcome, Rule
from freezeproof_scenarios.model_gateway import given
from freezeproof_scenarios.security import given as security

TEXTS = ("The rent is due monthly.", "租金按月支付。")


@check("model-gateway.embeddings")
def vectors_are_routed_gated_and_billed(s: Stage) -> None:
    routed, gated, whole = s.clause("routed"), s.clause("gated"), s.clause("vectors-whole")
    given.model(s, "alpha", roles=[given.ROLE, given.EMBEDDER])
    given.embedder(s, "beta", dimensions=4)
    budget = given.budget(s)

    request = given.settled(s, s.call(given.embedding(s, TEXTS, budget)))

    routed.expect("only an embedding model is asked for vectors", given.called(s), equals=["beta"])
    exchange = s.calls(given.embeddings())[-1]
    answered = [[round(each, 5) for each in item["embedding"]] for item in exchange.reply_fields["data"]]
    vectors = [[round(each, 5) for each in vector] for vector in (request.result and request.result.vectors) or []]
    whole.expect("the vectors are the provider's, in the order of the texts", vectors, equals=answered)
    paid = {"reserved": 0, "spent": given.billed(s)}
    s.clause("billed").expect("the budget pays the bill", given.balance(s, budget), equals=paid)

    short = HttpReply.json({**exchange.reply_fields, "data": exchange.reply_fields["data"][:1]})
    with s.answer(given.embeddings().before, short):
        request = s.call(given.embedding(s, TEXTS, max_attempts=1))
    whole.expect("an answer that lacks a vector is not used", given.settled(s, request).state, equals="failed")

    calls = given.sent(s)
    security.policy(s, Rule(effect=Outcome.DENY, action=Action.CALL_MODEL, data_class="privileged"))
    denied = s.call(given.embedding(s, TEXTS, data_class="privileged"))
    unpaid = s.call(given.embedding(s, TEXTS, given.budget(s, "0")))
    gated.expect("text that may not leave, or cannot be paid for, is sent nowhere", given.sent(s), equals=calls)
    failures = [denied.failure, unpaid.failure]
    gated.expect("and each failure names its cause", failures, equals=["egress_denied", "budget_exhausted"])
