"""What must be the same for an answer to be reused, or for a call to be made again."""

from collections.abc import Callable
from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.operations import Message
from freezeproof_contracts.model_gateway.records import ModelRequest
from freezeproof_contracts.operations import Call
from freezeproof_contracts.security.records import Action
from freezeproof_faults.world.models import Models
from freezeproof_scenarios._labels import label
from freezeproof_scenarios._named_fields import fields_of
from freezeproof_scenarios.model_gateway import given
from freezeproof_scenarios.model_gateway.given import chat
from freezeproof_scenarios.security import given as security


@check("model-gateway.cache-scope")
def an_answer_is_reused_only_in_its_scope(s: Stage) -> None:
    given.model(s, roles=[given.ROLE, "clerk"])
    scope: dict[str, Any] = {
        "matter_id": label(s, "matter"),
        "prompt_template_version": "t-1",
        "sources": [label(s, "lease")],
    }
    ask = given.completion(s, use_cache=True, **scope)
    s.require("there is an answer to reuse", s.call(ask).result)
    if not s.call(ask.but(idempotency_key=s.key())).attempts:
        s.note("The same question was answered from the cache.")
    else:
        s.note("This backend did not reuse an answer even to the same question, as the contract allows.")

    def expect_called(clause: str, what: str, asker: Stage, other: Call[ModelRequest]) -> None:
        s.call(ask.but(idempotency_key=s.key()))  # So that it is the latest answer, for an owner that keeps only that.
        calls = len(given.sent(s))
        result = asker.call(other.but(idempotency_key=s.key())).result
        seen = {"cached": result and result.cached, "calls": len(given.sent(s)) - calls}
        s.clause(clause).expect(f"with {what}, the provider is asked", seen, equals={"cached": False, "calls": 1})

    changes: dict[str, dict[str, Any]] = {
        "same-question": {
            "messages": [Message(role="system", content=given.PROMPT)],
            "output_schema": {"type": "string"},
            "temperature": 1,
            "seed": 7,
            "max_output_tokens": 99,
            "use_cache": False,
        },
        "same-scope": {
            "role": "clerk",
            "data_class": "privileged",
            "matter_id": label(s, "other matter"),
            "prompt_template_version": "t-2",
            "sources": [label(s, "other lease")],
        },
    }
    expect_called("same-asker", "another principal", s.as_("colleague"), ask)
    for clause, fields in changes.items():
        for name, value in fields.items():
            expect_called(clause, f"another {name}", s, ask.but(**{name: value}))
    stranger = s.as_(tenant=s.key("tenant"))
    given.model(stranger, roles=[given.ROLE, "clerk"])
    expect_called("same-asker", "another tenant", stranger, ask.but(budget_id=given.budget(stranger)))
    s.call(ask.but(idempotency_key=s.key()))
    security.deny(s, Action.CALL_MODEL)
    denied = s.call(ask.but(idempotency_key=s.key()))
    s.clause("still-gated").expect("with egress denied there is no answer", denied.failure, equals="egress_denied")


@check("model-gateway.retry-is-guarded")
def the_next_attempt_is_the_same_request_checked_again(s: Stage) -> None:
    provider = s.world(Models)
    given.model(s, "alpha")
    beta = given.model(s, "beta")
    provider.script(status=503, times=2)
    settings: dict[str, Any] = {"output_schema": {"type": "string"}, "temperature": 0.5, "seed": 7}
    given.settled(s, s.call(given.completion(s, max_output_tokens=99, **settings)))
    asked = [fields_of(each, "prompt", "max_tokens", *settings) for each in provider.completions()]
    s.require("there was a fallback and a retry", len(asked) == 3)
    first = {"prompt": given.PROMPT, "max_tokens": 99, **settings}
    s.clause("same-request").expect("each attempt asks the same", asked, equals=[first] * 3)
    provider.script("alpha", status=503)

    def falls_back(complete: Call[ModelRequest], meanwhile: Callable[[], object]) -> bool:
        calls = len(given.sent(s, "beta"))
        with s.hold(chat("alpha").after) as held:
            started = s.start(complete)
            held.reached()
            meanwhile()
        given.settled(s, s.succeeded(complete, started.result()))
        return len(given.sent(s, "beta")) > calls

    late = falls_back(given.completion(s, deadline_seconds=s.lifetime), lambda: s.advance(s.lifetime + 1))
    s.clause("in-time").expect("past the deadline the fallback is not called", late, equals=False)
    disabled = falls_back(given.completion(s), lambda: s.call(gateway.disable(qualification_id=beta.id)))
    s.clause("still-qualified").expect("a fallback that was disabled is not called", disabled, equals=False)
