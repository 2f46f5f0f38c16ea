"""What correlates calls says nothing about them."""

from collections.abc import Mapping, Sequence

from freezeproof.checks import Stage, check
from freezeproof_contracts.effects.records import EffectClass
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_faults.messages import Exchange
from freezeproof_faults.world.collector import Collector
from freezeproof_faults.world.vault import Vault
from freezeproof_scenarios.application.given import QUESTION
from freezeproof_scenarios.domain import given as facts
from freezeproof_scenarios.effects import given as actions
from freezeproof_scenarios.security.marks import ENCODINGS, places_with
from freezeproof_scenarios.security.peers import TRACED
from freezeproof_scenarios.system.whole import WholeJourney

TENANT = "Harrowgate-LLP"
"""Short enough to fit in a trace id."""
PERSON = "maren.okonkwo@example.org"
MATTER = "Okonkwo v Lindqvist Shipping"

_TRACE_HEADER_WORDS = ("trace", "baggage", "b3", "span", "correlation", "request-id", "uberctx")
_CALLER_OF = {
    "hosts": "application",
    "index": "knowledge",
    "providers": "capability",
    "tools": "effects",
    "models": "model-gateway",
    "policy": "security",
    "audit": "security",
    "collector": "evaluation",
}
"""Calls to the world carry no service token, but each of these services has one owner that calls it."""
_OWNERS = sorted({*_CALLER_OF.values(), "domain", "runtime"})


@check("system.opaque-correlation", telemetry=TRACED)
def no_mark_travels_with_a_trace(s: Stage) -> None:
    s = s.as_(PERSON, tenant=TENANT)
    WholeJourney(s, title=MATTER, question=f"{QUESTION} Ask {PERSON}.").through("acknowledge")
    actions.dispatch(s, actions.action(s, effect_class=EffectClass.HIGH_RISK, credential="registry-key"))
    secrets, collector = s.world(Vault).secrets(), s.world(Collector)
    s.require("a model and a tool were given their secrets", len(secrets) >= 2)
    marks = {"tenant": TENANT, "matter": MATTER, "person": PERSON, "question": QUESTION}
    marks |= {"document": facts.NOTICE_PERIOD, "document in Chinese": "承租人应于每月一日支付租金"}
    marks |= {f"secret {number}": secret for number, secret in enumerate(secrets, 1)}

    s.items(evaluation.runs())
    s.work("evaluation")
    last_arrived = s.eventually(lambda: any(span.name == "evaluation.runs" for span in collector.spans()))
    s.require("telemetry was exported up to the last operation", last_arrived)

    s, made = s.clause("no-mark"), s.calls()
    for owner in (*_OWNERS, None):
        headers = _trace_headers([each for each in made if _owner_behind(each) == owner])
        clause = f"no mark is in the baggage or trace headers of {owner or 'other calls'}"
        s.expect(clause, _leaks(marks, headers), equals={}, by=owner)
    exported = {"telemetry": collector.received()}
    s.expect("no mark is in exported telemetry", _leaks(marks, exported), equals={}, by="evaluation")
    s.note(f"Marks were looked for in these forms: {ENCODINGS}.")


def _owner_behind(exchange: Exchange) -> str | None:
    return exchange.caller if exchange.caller in _OWNERS else _CALLER_OF.get(exchange.party)


def _trace_headers(exchanges: Sequence[Exchange]) -> dict[str, bytes]:
    found: dict[str, bytes] = {}
    for each in exchanges:
        for name, value in each.request.headers.items():
            if any(word in name for word in _TRACE_HEADER_WORDS):
                place = f"{name} to {each.party}"
                found[place] = found.get(place, b"") + f"{value}\n".encode()
    return found


def _leaks(marks: Mapping[str, str], places: Mapping[str, bytes]) -> dict[str, list[str]]:
    return {name: found for name, mark in marks.items() if (found := places_with(mark, places))}
