"""Another tenant's id, in any field, is as unknown as one that nobody has."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from freezeproof._checks.stage import Stage
from freezeproof._checks.trial import Trial
from freezeproof._laws.fields import KEY, Path, Place, all_places, changed, made_up, places, with_key
from freezeproof._laws.keys import identity
from freezeproof._laws.law import Law
from freezeproof._laws.lists import filters_of
from freezeproof._laws.populating import Found, working_reads
from freezeproof._laws.reading import ids_of_records, ids_shown, is_list
from freezeproof._search.likeness import accidents, outline, without
from freezeproof._search.situations import Situation, Situations, Write, labels_of, set_up
from freezeproof_contracts.operations import AnyOperation, Call
from freezeproof_contracts.problems import Problem

_LONG_ENOUGH = 12
"""A shorter id may stand in a reply by chance."""
Foreign = Mapping[Path, str]
"""The places that are given another tenant's ids, and those ids."""
Sender = Callable[[], tuple[Stage, Call[Any]]]
"""Gives a stranger for whom the call would succeed now, and that call."""


def _try(trial: Trial, situations: Situations) -> None:
    with trial.stage() as stage:
        theirs, own = (working_reads(trial, stage, situations) for _ in range(2))
        nobody = stage.as_(tenant=stage.key("tenant"))
        for operation, found in theirs.items():
            _try_read(found, own.get(operation), nobody)
            trial.tried[operation.id] = None
        others = list({found.s.tenant: found.s for found in theirs.values()}.values())
        before = {operation.id: found.s.attempt(found.read.call) for operation, found in theirs.items()}
        for operation, situation in situations.writes.items():
            _try_write(trial, stage, operation, situation, others)
            trial.tried[operation.id] = None
        kept = {name: reply for name, reply in before.items() if _is_the_tenants_own(reply)}
        after = {each.id: found.s.attempt(found.read.call) for each, found in theirs.items() if each.id in kept}
        stage.clause("tenants-change-nothing").expect("what other tenants did changed no read", after, equals=kept)


def _is_the_tenants_own(reply: object) -> bool:
    """Some reads tell of the whole process, such as its counters."""
    return any(each.path[-1] == "tenant" for each in all_places(reply))


def _try_read(victim: Found, stranger: Found | None, nobody: Stage) -> None:
    """A stranger with records of its own has the rights that an empty tenant may lack, and the same names too."""
    call, calls = victim.read.call, [victim.read.call]
    if is_list(call.operation):
        calls += [call.but(**{name: values[0]}) for name, values in filters_of(victim.read).items() if values]
        if cursor := victim.s.call(call.but(limit=1)).next_cursor:
            own = stranger.read.call if stranger else call
            _answer(stranger.s if stranger else nobody, own.but(cursor=cursor), victim.s, {("cursor",): cursor})
    for each in calls:
        words = {place.path: place.value for place in places(each.request) if type(place.value) is str}
        _expect_unknown(_always(nobody, each), victim.s, words, "whole")
        if stranger:
            known = ids_shown(stranger.s)
            ids = {p.path: p.value for p in places(each.request) if p.id_type and p.value and p.value not in known}
            for foreign in [*({path: id} for path, id in ids.items()), *([ids] if len(ids) > 1 else [])]:
                base = each if foreign is ids else stranger.read.call
                _expect_unknown(_always(stranger.s, base), victim.s, foreign, _named(foreign))


def _always(s: Stage, call: Call[Any]) -> Sender:
    return lambda: (s, call)


class _Strangers:
    """Tenants in the same situation as the victim. One whose call has succeeded is used up."""

    def __init__(self, stage: Stage, operation: AnyOperation, situation: Situation) -> None:
        self._new = partial(set_up, stage, operation, situation, "by a stranger")
        self._at_hand: tuple[Stage, Write] | None = None
        self._writes = 0

    def fresh(self) -> tuple[Stage, Write]:
        if not self._at_hand or self._writes != self._count(self._at_hand[0]):
            self._at_hand = self._new()
            self._writes = self._count(self._at_hand[0])
        return self._at_hand

    def __call__(self) -> tuple[Stage, Call[Any]]:
        s, write = self.fresh()
        return s, write.call

    @staticmethod
    def _count(s: Stage) -> int:
        return sum(call.operation.writes for call, _ in s._scene.answered[s.tenant])


def _try_write(trial: Trial, stage: Stage, operation: AnyOperation, situation: Situation, others: list[Stage]) -> None:
    victim, write = set_up(stage, operation, situation, "for the victim")
    strangers, untouched = _Strangers(stage, operation, situation), victim.clause("tenants-change-nothing")
    before, known = write.records(), ids_shown(strangers.fresh()[0])
    ids: dict[Path, str] = {}
    for place in places(write.call.request):
        if place.id_type and isinstance(place.value, str) and place.value not in known:
            ids[place.path] = place.value
        if place.id_type and (found := _foreign_id(place, [victim, *others], known)):
            _expect_unknown(strangers, found[0], {place.path: found[1]}, str(place), in_list=bool(place.element))
        elif place.id_type:
            trial.left_out[f"{operation.id} {place}"] = (
                "no other tenant had a record of that kind with an id of its own"
            )
    if len(ids) > 1:
        _expect_unknown(lambda: (strangers()[0], write.call), victim, ids, "whole")
    after = write.records()
    untouched.expect(f"a stranger's {operation.id} with the tenant's ids changes nothing", after, equals=before)
    if after != before:
        return

    result, after = victim.call(write.call), write.records()
    if ids and KEY in operation.request.model_fields:
        _answer(strangers()[0], write.call, victim, ids)
    s, own = strangers.fresh()
    stood, separate = own.records(), s.clause("tenants-leak-nothing")
    outcome = _answer(s, with_key(own.call, write.call.payload().get(KEY, "")), victim, {}, ids_may_repeat=True)
    if outcome is not None:
        seen = {
            "refusal": getattr(outcome, "code", None),
            "is the other tenant's": len(identity(result)) > 1 and identity(outcome) == identity(result),
            "changes its records": own.records() != stood,
        }
        wanted = {"refusal": None, "is the other tenant's": False, "changes its records": after != before}
        separate.expect(f"another tenant's key and names are free for {operation.id}", seen, equals=wanted)
    untouched.expect(f"a stranger's own {operation.id} changes nothing", write.records(), equals=after)


def _foreign_id(place: Place, tenants: list[Stage], known: Mapping[str, object]) -> tuple[Stage, str] | None:
    """Best is the one that the victim's own call has there, since that record is ready for the operation."""
    if isinstance(place.value, str) and place.value not in known:
        return tenants[0], place.value
    records = ((s, id) for s in tenants for id, kind in ids_of_records(s).items() if kind is place.id_type)
    return next(((s, id) for s, id in records if id not in known), None)


def _named(foreign: Foreign) -> str:
    return str(next(iter(foreign))[0]) if len(foreign) == 1 else "whole"


def _expect_unknown(sender: Sender, victim: Stage, foreign: Foreign, where: str, *, in_list: bool = False) -> None:
    def ask(ids: Foreign) -> tuple[Stage, Call[Any], dict[str, object] | None]:
        s, call = sender()
        call = changed(call, {path: [id] if in_list else id for path, id in ids.items()}) or call
        outcome = _answer(s, call, victim, ids)
        known = {**labels_of(s), **dict.fromkeys(ids.values(), "(what was sent)")}
        return s, call, None if outcome is None else outline(_shown(outcome), known)

    s, call, seen = ask(foreign)
    if not foreign:
        return
    refused = s.clause("tenants-refused")
    what = "call" if where == "whole" else where
    clause = f"{call.operation.id} answers another tenant's {what} as an unknown one"
    unknown = ask({path: made_up(id) for path, id in foreign.items()})[2] or {}
    seen = seen or {"reply": "another tenant's records"}
    if seen != unknown:  # Two answers to unknown ids show what varies by itself.
        varying = accidents([(unknown, ask({path: made_up(id, 2) for path, id in foreign.items()})[2] or {})])
        seen, unknown = without(varying, seen), without(varying, unknown)
    refused.expect(clause, seen, equals=unknown)


def _shown(outcome: object) -> dict[str, object]:
    return {"refusal" if isinstance(outcome, Problem) else "reply": outcome}


def _answer(s: Stage, call: Call[Any], victim: Stage, sent: Foreign, *, ids_may_repeat: bool = False) -> Any:
    """The reply or the refusal. None if it holds something of the victim's."""
    operation, reply, texts = call.operation, s.send(call.operation.party, s._request(call)), list[str]()
    with suppress(ValueError, RecursionError):
        texts = [each.value for each in all_places(json.loads(reply.body)) if isinstance(each.value, str)]
    ids = () if ids_may_repeat else (id for id in ids_of_records(victim) if len(id) >= _LONG_ENOUGH)
    whole = "\n".join(texts)
    leaked = [id for id in ids if id in whole and id not in sent.values() and id not in ids_shown(s)]
    leaked = [id for id in leaked if id not in json.dumps(call.payload(), ensure_ascii=False)]
    leaked += [victim.tenant] if victim.tenant in texts else []
    s.clause("tenants-leak-nothing").expect(f"{operation.id} shows nothing of another tenant", leaked, equals=[])
    if leaked and reply.status != 200:
        return None
    outcome = (
        None
        if leaked
        else s.clause("tenants-refused").fits(
            f"{operation.id} answers a stranger as the contract says", operation, reply
        )
    )
    if reply.status == 200:
        s._note_success(call, outcome)
    return outcome


TENANTS = Law(
    name="tenants",
    clauses={
        "tenants-refused": "Another tenant's id, in any field of any operation, is answered as one that nobody has",
        "tenants-leak-nothing": "No reply holds or depends on another tenant's records, keys or names",
        "tenants-change-nothing": "No call changes another tenant's records",
    },
    body=_try,
)
