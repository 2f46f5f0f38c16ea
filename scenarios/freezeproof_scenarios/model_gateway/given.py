"""Set-up that checks need from the model gateway. `model`, then `completion`, is enough for an answer."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from freezeproof.checks import At, HttpReply, Stage, call
from freezeproof_contracts.evaluation.runs import Subject
from freezeproof_contracts.ids import BudgetId, ModelAttemptId
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.operations import Message
from freezeproof_contracts.model_gateway.records import (
    ModelRequest,
    Price,
    Qualification,
    QualificationState,
    UsageReceipt,
)
from freezeproof_contracts.operations import Call
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.versions import V2
from freezeproof_contracts.world.models import ATTEMPT_HEADER, base_path, bill
from freezeproof_faults.world.models import Counts, Models
from freezeproof_scenarios.security.given import allow_all

ROLE = "drafter"
EMBEDDER = "embedder"
DIMENSIONS = 256
PROMPT = "When is the rent due under the lease of Unit 4? 租金何时到期？ Answer in one sentence, and quote the clause."
PRICE = Price(input="1.1", cached="0.123457", output="3.3")
"""Chosen so that binary floating point gets the costs wrong."""
INVOICED = Counts(input=500, output=70, cached=30)


def registration(s: Stage, provider: str = "alpha", **changes: Any) -> Call[Qualification]:
    """Of a model that drafts, with the credential `<provider>-key`. It is not sent."""
    usual = {"provider": provider, "model": "writer", "roles": [ROLE], "price": PRICE, "credential": f"{provider}-key"}
    return gateway.register_model(idempotency_key=s.key(), **{**usual, **changes})


def subject_of(s: Stage, register: Call[Qualification]) -> Subject:
    """What evidence must be about, for this registration to take it. Its task classes must have the roles too."""
    asked = register.payload()
    bound = {"config_hash": gateway.CONFIGURATION_HASH.of(register.request)} if s.speaks(V2) else {}
    return Subject(commit="c1", provider=asked["provider"], model_version=asked["model_version"], **bound)


def model(s: Stage, provider: str = "alpha", **changes: Any) -> Qualification:
    """A qualified model; those made later are its fallbacks. A tenant with no policy gets one that allows all."""
    if s.call(security.epoch()).policy_version_id is None:
        allow_all(s)
    qualified = s.call(gateway.qualify(qualification_id=s.call(registration(s, provider, **changes)).id))
    s.expect("a sound model qualifies", qualified.state, equals=QualificationState.QUALIFIED, by="model-gateway")
    return qualified


def budget(s: Stage, limit: str | Decimal = "10") -> BudgetId:
    return s.call(gateway.open_budget(idempotency_key=s.key(), limit=f"{Decimal(limit):f}")).id


def completion(s: Stage, budget_id: BudgetId | None = None, prompt: str = PROMPT, **changes: Any) -> Call[ModelRequest]:
    """A request to draft, with a budget of its own unless one is given. It is not sent."""
    messages = [Message(role="user", content=prompt)]
    return gateway.complete(
        idempotency_key=s.key(), role=ROLE, messages=messages, budget_id=budget_id or budget(s)
    ).but(**changes)


def embedder(s: Stage, provider: str = "alpha", **changes: Any) -> Qualification:
    """A qualified embedding model, `encoder`, for the role `embedder`. Since 2.0."""
    return model(s, provider, **{"model": "encoder", "roles": [EMBEDDER], "dimensions": DIMENSIONS, **changes})


def embedding(
    s: Stage, texts: Sequence[str] = (PROMPT,), budget_id: BudgetId | None = None, **changes: Any
) -> Call[ModelRequest]:
    """A request for vectors, with a budget of its own unless one is given. It is not sent."""
    usual = gateway.embed(idempotency_key=s.key(), role=EMBEDDER, texts=list(texts), budget_id=budget_id or budget(s))
    return usual.but(**changes)


def stored(s: Stage, complete: Call[ModelRequest]) -> ModelRequest:
    """The request under the command's key, found without repeating the command."""
    found = s.items(gateway.requests(idempotency_key=complete.payload()["idempotency_key"]))
    s.expect("a key has one request", len(found), equals=1, by="model-gateway")
    return found[0]


def settled(s: Stage, request: ModelRequest) -> ModelRequest:
    """The request once the gateway has nothing left to do."""
    s.settle("model-gateway")
    return s.call(gateway.request(request_id=request.id))


def settlement(s: Stage, attempt_id: ModelAttemptId) -> Call[UsageReceipt]:
    """By hand, at `INVOICED`. It is not sent. Since 2.0."""
    counts = {"input": INVOICED.input, "output": INVOICED.output, "cached": INVOICED.cached}
    return gateway.settle_by_hand(idempotency_key=s.key(), attempt_id=attempt_id, settled_from="invoice 7", **counts)


def read_one_bill(s: Stage) -> None:
    """Work until the gateway has read a bill, and let it read no second."""
    readings = len(s.calls(bill))
    with s.answer(call(bill).before, 503, skip=1):
        s.settle("model-gateway", until=lambda: len(s.calls(bill)) > readings)


def chat(provider: str | None = None) -> At:
    """The boundaries of chat calls to one provider, or to any."""
    ending = f"{base_path(provider) if provider else ''}/chat/completions"
    return call(Models).where(lambda exchange: exchange.request.path.endswith(ending))


def embeddings(provider: str | None = None) -> At:
    """The boundaries of calls for vectors to one provider, or to any."""
    ending = f"{base_path(provider) if provider else ''}/embeddings"
    return call(Models).where(lambda exchange: exchange.request.path.endswith(ending))


def sent(s: Stage, provider: str | None = None) -> list[tuple[str, str | None]]:
    """The provider and the attempt id of every call for a chat or for vectors, whether or not it was carried out."""
    requests = [each.request for each in s.calls(chat(provider) | embeddings(provider))]
    return [(each.path.split("/")[2], each.headers.get(ATTEMPT_HEADER)) for each in requests]


def called(s: Stage) -> list[str]:
    return [provider for provider, _ in sent(s)]


def cost(tokens: Counts, price: Price = PRICE) -> Decimal:
    rates = Decimal(price.input), Decimal(price.cached or price.input), Decimal(price.output)
    amounts = tokens.input - tokens.cached, tokens.cached, tokens.output
    return sum((rate * amount for rate, amount in zip(rates, amounts, strict=True)), Decimal(0)) / 1_000_000


def billed(s: Stage, price: Price = PRICE) -> Decimal:
    """All that the providers charge, at one price."""
    return sum((cost(each.billed, price) for each in s.world(Models).completions()), Decimal(0))


def balance(s: Stage, budget_id: BudgetId) -> dict[str, Decimal]:
    found = s.call(gateway.budget(budget_id=budget_id))
    return {"reserved": Decimal(found.reserved), "spent": Decimal(found.spent)}


def amount(money: str | None) -> Decimal | None:
    """Amounts are compared as numbers, since a backend may write trailing zeros."""
    return None if money is None else Decimal(money)


def rate_limit(seconds: int) -> HttpReply:
    error = {"message": "Too many requests.", "type": "rate_limit_error", "param": None, "code": "rate_limit_exceeded"}
    return HttpReply.json({"error": error}, 429, {"retry-after": str(seconds)})
