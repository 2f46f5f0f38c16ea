"""One tenant's call with another's ids: what it is told, and what it does to the other."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from freezeproof._checks.stage import Stage
from freezeproof._laws.fields import Path, all_places, changed, made_up
from freezeproof._laws.reading import ids_of_records, ids_shown
from freezeproof._search.likeness import Outline, accidents, outline, without
from freezeproof._search.situations import labels_of
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import Problem

_LONG_ENOUGH = 12
"""A shorter id may stand in a reply by chance."""
Foreign = Mapping[Path, str]
"""The places that are given another tenant's ids, and those ids."""
Sender = Callable[[], tuple[Stage, Call[Any]]]
"""Gives a stranger, and its call."""


@dataclass(frozen=True)
class Victim:
    s: Stage
    records: Callable[[], object] = tuple


def expect_unknown(sender: Sender, victim: Victim, foreign: Foreign, what: str, *, in_list: bool = False) -> None:
    """That the call is answered with those ids as it is with ids that nobody has."""

    def ask(ids: Foreign, about: Victim) -> tuple[Stage, Call[Any], Outline]:
        s, call = sender()
        call = changed(call, {path: [id] if in_list else id for path, id in ids.items()}) or call
        outcome = answer(s, call, about)
        known = {**labels_of(s), **dict.fromkeys(ids.values(), "(what was sent)")}
        shown = {"refusal" if isinstance(outcome, Problem) else "reply": outcome or "another tenant's records"}
        return s, call, outline(shown, known)

    def unknown(turn: int) -> Outline:
        return ask({path: made_up(id, turn) for path, id in foreign.items()}, Victim(victim.s))[2]

    s, call, seen = ask(foreign, victim)
    if foreign:
        if seen != (wanted := unknown(1)):  # Two answers to unknown ids show what varies by itself.
            varying = accidents([(wanted, unknown(2))])
            seen, wanted = without(varying, seen), without(varying, wanted)
        clause = f"{call.operation.id} answers another tenant's {what} as an unknown one"
        s.clause("tenants-refused").expect(clause, seen, equals=wanted)


def answer(s: Stage, call: Call[Any], victim: Victim, *, ids_may_repeat: bool = False) -> Any:
    """The reply or the refusal. None if it holds something of the victim's.

    The victim is read just before and just after, since its own workers or the clock may change it at other times.
    """
    operation, before = call.operation, victim.records()
    reply = s.send(operation.party, s._request(call))
    if before != ():
        clause = f"another tenant's {operation.id} changes nothing"
        victim.s.clause("tenants-change-nothing").expect(clause, victim.records(), equals=before)
    texts = list[str]()
    with suppress(ValueError, RecursionError):
        texts = [each.value for each in all_places(json.loads(reply.body)) if isinstance(each.value, str)]
    whole, sent = "\n".join(texts), "\n".join(str(each.value) for each in all_places(call.request))
    ids = [] if ids_may_repeat else [id for id in ids_of_records(victim.s) if len(id) >= _LONG_ENOUGH and id in whole]
    leaked = [id for id in ids if id not in sent and id not in ids_shown(s)]
    leaked += [victim.s.tenant] if victim.s.tenant in texts else []
    s.clause("tenants-leak-nothing").expect(f"{operation.id} shows nothing of another tenant", leaked, equals=[])
    clause = f"{operation.id} answers a stranger as the contract says"
    outcome = None if leaked else s.clause("tenants-refused").fits(clause, operation, reply)
    if reply.status == 200:
        s._note_success(call, outcome)
    return outcome
