"""A repeated key gives the first result, and a change to any one field is a conflict."""

import re
from dataclasses import replace
from enum import Enum
from typing import Any

from freezeproof._checks.stage import Stage
from freezeproof._checks.trial import Trial
from freezeproof._laws.fields import KEY, Place, all_places, changed, fields_of, varied, with_key
from freezeproof._laws.forms import Form, forms_of
from freezeproof._laws.law import Law
from freezeproof._laws.reading import ids_shown
from freezeproof._search.situations import Situations, Write, set_up
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.operations import AnyOperation, Call
from freezeproof_contracts.problems import KEY_CONFLICT, Problem


def input_fields(contract: Contract, operation: AnyOperation) -> set[str]:
    """Where the contract publishes hashes of the command, they say what its input is. Otherwise all of it is."""
    fields = set(fields_of(operation.request)) - {KEY}
    hashed = [spec.fields for spec in contract.hashes if fields.issuperset(spec.fields)]
    if not any(len(each) >= len(fields) / 3 + 1 for each in hashed):
        return fields
    return {name for each in hashed for name in each} | namespace_fields(contract, operation)


def namespace_fields(contract: Contract, operation: AnyOperation) -> set[str]:
    """Those that name something within which the module's keys are unique. With another, the key may be unused."""
    words = {word for each in contract.key_namespaces for word in re.split(r"[(,)]\s*", each.partition(":")[2])}
    return {name for name in fields_of(operation.request) if name.removesuffix("_id").replace("_", " ") in words}


def identity(reply: Any) -> dict[str, object]:
    """What tells one result from another, however its state has moved on: the outermost ids and times of creation."""
    marks = [each for each in all_places(reply) if each.path[-1] in ("id", "created_at")]
    depth = min((len(each.path) for each in marks), default=0)
    return {str(each): each.value for each in marks if len(each.path) == depth}


def _try(trial: Trial, situations: Situations) -> None:
    keyed = {each: situation for each, situation in situations.writes.items() if KEY in fields_of(each.request)}
    with trial.stage() as stage:
        if not keyed:
            stage.clause(*KEYS.clauses).not_applicable("no operation takes a key")
        for form in forms_of(trial, stage, replace(situations, writes=keyed)):
            _try_form(trial, stage, form)
            trial.tried[form.operation.id] = None


def _try_form(trial: Trial, stage: Stage, form: Form) -> None:
    operation = form.operation
    s, write = set_up(stage, operation, form.situation, "repeated")
    first, repeat = s.call(write.call), s.clause("repeat-replays")
    _expect_a_replay(repeat, write, first, f"a repeat of {operation.id}", whole=_is_at_rest(s, write))

    contract, before, anew = trial.contracts[operation.party], write.records(), list[Call[Any]]()
    inputs, namespaces = input_fields(contract, operation), namespace_fields(contract, operation)
    changes: list[tuple[Place, Call[Any]]] = []
    for place in form.places(write.call):
        if place.path[0] not in inputs | {KEY}:
            trial.left_out[f"{operation.id} {place.path[0]}"] = "the published hash of its input leaves this field out"
        elif place.path[0] != KEY:
            calls = [varied(write.call, place), _with_another_record(s, write.call, place)]
            if isinstance(place.value, Enum):  # Some values may be wrong beside the other fields.
                calls = [changed(write.call, {place.path: each}) for each in type(place.value) if each != place.value]
            changes += [(place, call) for call in calls if call]
    if not changes:
        s.clause("change-conflicts").not_applicable("no command has input besides its key")
    conflict, refusals = s.clause("change-conflicts"), list[tuple[Place, Call[Any], str]]()
    for place, call in changes:
        if place.path[0] in namespaces:
            anew.append(call)
        elif (code := getattr(conflict.attempt(call), "code", "success")) in (KEY_CONFLICT.code, "success"):
            conflict.expect(
                f"another {place} under a used key of {operation.id} conflicts", code, equals="key_conflict"
            )
        else:
            refusals.append((place, call, code))
    conflict.expect(f"a conflict of {operation.id} changes nothing", write.records(), equals=before)

    s.work(operation.party, *write.waits_for)
    _expect_a_replay(repeat, write, first, f"after its work, a repeat of {operation.id}", whole=False)
    for place, call, code in refusals:  # Input that is wrong in itself may be refused before the key is looked up.
        fresh = getattr(conflict.attempt(with_key(call, s.key())), "code", "success")
        allowed = dict.fromkeys([KEY_CONFLICT.code, fresh])
        conflict.expect(f"another {place} under a used key of {operation.id} conflicts", code, one_of=list(allowed))
    for call in anew:
        if not isinstance(outcome := conflict.attempt(call), Problem) and identity(first):
            clause = f"in another namespace, the key of {operation.id} does not give the first result"
            conflict.expect(clause, identity(outcome), differs_from=identity(first))


def _with_another_record(s: Stage, call: Call[Any], place: Place) -> Call[Any] | None:
    """An id that nobody has may be refused before the key is looked up, so one of the tenant's own is tried too."""
    if not place.id_type:
        return None
    other = next((id for id, kind in ids_shown(s).items() if kind is place.id_type and id != place.value), None)
    return changed(call, {place.path: [other] if place.element else other}) if other else None


def _is_at_rest(s: Stage, write: Write) -> bool:
    return not write.starts_work or s.description(write.call.operation.party).workers_pausable


def _expect_a_replay(s: Stage, write: Write, first: Any, name: str, *, whole: bool) -> None:
    before = {"records": write.records(), "elsewhere": write.elsewhere()}
    outcome = s.attempt(write.call)
    seen: object = {"refusal": outcome.code} if isinstance(outcome, Problem) else identity(outcome)
    s.expect(f"{name} gives the first result", seen, equals=identity(first))
    if whole and not isinstance(outcome, Problem):
        s.expect(f"{name} says all that the first reply said", _said(outcome), equals=_said(first))
    s.expect(
        f"{name} changes nothing",
        _said({"records": write.records(), "elsewhere": write.elsewhere()}),
        equals=_said(before),
    )


def _said(value: object) -> dict[str, object]:
    leaves = (each for each in all_places(value) if not isinstance(each.value, dict))
    return {str(each): each.value for each in leaves if each.path[-1] != "updated_at"}


KEYS = Law(
    name="keys",
    clauses={
        "repeat-replays": "Each command that is repeated under its key gives the first result, and changes nothing",
        "change-conflicts": "Under a used key, a change to any one field of a command is a conflict",
    },
    body=_try,
)
