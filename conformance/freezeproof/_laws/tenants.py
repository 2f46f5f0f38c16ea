"""Another tenant's id, in any field, is as unknown as one that nobody has."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from freezeproof._checks.stage import Stage
from freezeproof._checks.trial import Trial
from freezeproof._laws.fields import KEY, Place, all_places, is_keyed, places, with_key
from freezeproof._laws.forms import Form, forms_of
from freezeproof._laws.keys import identity
from freezeproof._laws.law import Law
from freezeproof._laws.lists import filters_of
from freezeproof._laws.populating import Found, to_try, working_reads
from freezeproof._laws.reading import ids_of_records, ids_shown, is_list
from freezeproof._laws.strangers import Sender, Victim, answer, expect_unknown
from freezeproof._search.situations import Situation, Situations, Write, set_up
from freezeproof_contracts.operations import AnyOperation, Call
from freezeproof_contracts.problems import Problem


def _try(trial: Trial, situations: Situations) -> None:
    with trial.stage() as stage:
        stage.clause("tenants-change-nothing").not_applicable("no read shows what a write changes")
        theirs, own = (working_reads(trial, stage, situations) for _ in range(2))
        nobody = stage.as_(tenant=stage.key("tenant"))
        for operation, found in to_try(trial, theirs).items():
            _try_read(found, own.get(operation), nobody)
            trial.tried[operation.id] = None
        tenants = {found.s.tenant: found.s for found in theirs.values()}
        others = [Victim(s, partial(_reread, s, list(theirs.values()))) for s in tenants.values()]
        for form in forms_of(trial, stage, situations):
            _try_write(trial, stage, form, others)
            trial.tried[form.operation.id] = None


def _reread(s: Stage, reads: Sequence[Found]) -> object:
    """Its records. Some reads tell of the whole process instead, such as its counters."""
    own = [each.read for each in reads if each.s is s]
    records = (each.call for each in own if any(place.path[-1] == "tenant" for place in all_places(each.reply)))
    return {call.operation.id: s.attempt(call) for call in records}


def _try_read(found: Found, stranger: Found | None, nobody: Stage) -> None:
    """A stranger with records of its own has the rights that an empty tenant may lack, and the same names too."""
    victim, call, calls = Victim(found.s), found.read.call, [found.read.call]
    if is_list(call.operation):
        calls += [call.but(**{name: values[0]}) for name, values in filters_of(found.read).items() if values]
        if cursor := found.s.call(call.but(limit=1)).next_cursor:
            s, own = (stranger.s, stranger.read.call) if stranger else (nobody, call)
            answer(s, own.but(cursor=cursor), victim)
    for each in calls:
        words = {place.path: place.value for place in places(each.request) if type(place.value) is str}
        expect_unknown(_always(nobody, each), victim, words, "call")
        if stranger:
            ids = _own_ids(each, ids_shown(stranger.s))
            for place in ids:
                expect_unknown(_always(stranger.s, stranger.read.call), victim, {place.path: place.value}, str(place))
            if len(ids) > 1:
                expect_unknown(_always(stranger.s, each), victim, {place.path: place.value for place in ids}, "call")


def _always(s: Stage, call: Call[Any]) -> Sender:
    return lambda: (s, call)


def _own_ids(call: Call[Any], shared: Mapping[str, object]) -> list[Place]:
    return [p for p in places(call.request) if p.id_type and isinstance(p.value, str) and p.value not in shared]


class _Strangers:
    """Tenants in the same situation as the victim. One whose call has succeeded is used up."""

    def __init__(self, stage: Stage, operation: AnyOperation, situation: Situation) -> None:
        self._new = partial(set_up, stage, operation, situation, "by a stranger")
        self._renew()

    def fresh(self) -> tuple[Stage, Write]:
        if self._writes != self._count():
            self._renew()
        return self._at_hand

    def __call__(self) -> tuple[Stage, Call[Any]]:
        s, write = self.fresh()
        return s, write.call

    def _renew(self) -> None:
        self._at_hand = self._new()
        self._writes = self._count()

    def _count(self) -> int:
        s = self._at_hand[0]
        return sum(call.operation.writes for call, _ in s._scene.answered[s.tenant])


def _try_write(trial: Trial, stage: Stage, form: Form, others: list[Victim]) -> None:
    operation, situation = form.operation, form.situation
    strangers, violations = _Strangers(stage, operation, situation), len(trial.violations)
    s, write = set_up(stage, operation, situation, "for the victim")
    victim, known = Victim(s, write.records), ids_shown(strangers.fresh()[0])
    for place in form.places(write.call):
        if place.id_type and (found := _foreign_id(place, [victim, *others], known)):
            expect_unknown(strangers, found[0], {place.path: found[1]}, str(place), in_list=bool(place.element))
        elif place.id_type:
            trial.left_out[f"{operation.id} {place}"] = "no other tenant had such a record, with an id of its own"
    if form.known:
        return
    ids = {place.path: place.value for place in _own_ids(write.call, known)}
    if len(ids) > 1:
        expect_unknown(lambda: (strangers()[0], write.call), victim, ids, "call")
    stranger = strangers.fresh()
    if violations != len(trial.violations) or not s.description(operation.party).workers_pausable:
        s, write = set_up(stage, operation, situation, "for a victim that nothing has moved on")
    _try_the_same_key(s, write, *stranger, replays=bool(ids) and is_keyed(write.call))


def _try_the_same_key(s: Stage, write: Write, stranger: Stage, own: Write, *, replays: bool) -> None:
    """The tenant makes its write. The stranger sends that very call, and then its own under the same key."""
    victim, before = Victim(s, write.records), write.records()
    result, changes = s.call(write.call), write.records() != before
    if replays and not isinstance(answer(stranger, write.call, victim), Problem):
        return  # Its ids were only labels, so that was the stranger's own write under the same key.
    stood = own.records()
    outcome = answer(stranger, with_key(own.call, write.call.payload().get(KEY, "")), victim, ids_may_repeat=True)
    if outcome is not None:
        seen = {
            "refusal": getattr(outcome, "code", None),
            "is the other tenant's": len(identity(result)) > 1 and identity(outcome) == identity(result),
            "changes its records": own.records() != stood,
        }
        wanted = {"refusal": None, "is the other tenant's": False, "changes its records": changes}
        clause = f"another tenant's key and names are free for {write.call.operation.id}"
        stranger.clause("tenants-leak-nothing").expect(clause, seen, equals=wanted)


def _foreign_id(place: Place, victims: list[Victim], known: Mapping[str, object]) -> tuple[Victim, str] | None:
    """Best is the one that the victim's own call has there, since that record is ready for the operation."""
    if isinstance(place.value, str) and place.value not in known:
        return victims[0], place.value
    records = ((each, id) for each in victims for id, kind in ids_of_records(each.s).items() if kind is place.id_type)
    return next(((each, id) for each, id in records if id not in known), None)


TENANTS = Law(
    name="tenants",
    clauses={
        "tenants-refused": "Another tenant's id, in any field of any operation, is answered as one that nobody has",
        "tenants-leak-nothing": "No reply holds or depends on another tenant's records, keys or names",
        "tenants-change-nothing": "No call changes another tenant's records",
    },
    body=_try,
)
