"""Other calls of a write, which between them hold every field that its request can have.

One call shows only one member of a union, and nothing inside a record or a list that it leaves out.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, get_origin

from pydantic import BaseModel

from freezeproof._checks.stage import Stage
from freezeproof._checks.trial import Trial
from freezeproof._laws.fields import Path, Place, Slot, bare, changed, example, fields_of, places, shapes_of
from freezeproof._laws.reading import ids_shown
from freezeproof._search.situations import Situation, Situations, Write, set_up
from freezeproof_contracts.operations import AnyOperation, Call
from freezeproof_contracts.problems import Problem


@dataclass(frozen=True)
class Form:
    operation: AnyOperation
    situation: Situation
    known: frozenset[Slot] = frozenset()
    """What earlier forms have held."""
    empty: frozenset[Slot] = frozenset()
    """Those of them that have had no value so far. A name there could not be made to refer to anything."""

    def places(self, call: Call[Any]) -> list[Place]:
        found = places(call.request)
        return [each for each in found if each.slot not in self.known or (each.value and each.slot in self.empty)]


def forms_of(trial: Trial, stage: Stage, situations: Situations) -> Iterator[Form]:
    """Of each write: its own call, those that the module gives, and then calls that are made up for what is left."""
    for operation, situation in situations.writes.items():
        yield Form(operation, situation)
        given = situations.forms.get(operation, ())
        if given or any(slot[1:] for slot in _slots(operation.request)):
            yield from _further(trial, stage, operation, [situation, *given])


def _further(trial: Trial, stage: Stage, operation: AnyOperation, given: list[Situation]) -> Iterator[Form]:
    held, filled = set[Slot](), set[Slot]()
    working: list[tuple[Situation, Call[Any]]] = []

    def note(situation: Situation, call: Call[Any]) -> Iterator[Form]:
        yield from [Form(operation, situation, frozenset(held), frozenset(held - filled))] if working else []
        working.append((situation, call))
        held.update(each.slot for each in places(call.request))
        filled.update(each.slot for each in places(call.request) if each.value)

    for situation in given:
        yield from note(situation, set_up(stage, operation, situation, "to see its fields")[1].call)
    refused: set[Slot] = set()
    for slot in _slots(operation.request):
        if slot[1:] and not any(each[: len(slot)] == slot for each in held) and not {slot[:-1]} & refused:
            base = next((each for each, call in working if _spot(call.request, slot, ())), None)
            grown = partial(_grown, base, slot) if base else None
            s, write = set_up(stage, operation, grown, "in another form") if grown else (stage, None)
            has_it = write and any(each.slot[: len(slot)] == slot for each in places(write.call.request))
            if grown and write and has_it and not isinstance(s.attempt(write.call), Problem):
                yield from note(grown, write.call)
                continue
            refused.add(slot)
            name = ".".join(field for _, field in slot)
            why = f"no call that was accepted had this field of {slot[-1][0].__name__}; `forms` can give one"
            trial.left_out[f"{operation.id} {name}"] = why


def _slots(shape: type[BaseModel], above: Slot = ()) -> list[Slot]:
    """Every field, outer ones first. A record that holds its own kind is entered once."""
    found: list[Slot] = []
    for name, field in fields_of(shape).items():
        found.append(slot := (*above, (shape, name)))
        inner = (each for each in shapes_of(field.annotation) if each not in dict(slot))
        found += [below for each in inner for below in _slots(each, slot)]
    return found


def _spot(value: Any, slot: Slot, path: Path) -> Path | None:
    """Where the record that has the slot's last field would stand. The value is of the slot's first kind."""
    (shape, name), rest = slot[0], slot[1:]
    if type(value) is not shape:
        return None
    part = getattr(value, name)
    items: Mapping[Any, Any] = (
        dict(enumerate(part)) if isinstance(part, list) else part if isinstance(part, dict) else {}
    )
    inside = [((*path, name, key), each) for key, each in items.items()][::-1] or [((*path, name), part)]
    if not rest[1:]:
        return inside[0][0]
    return next(filter(None, (_spot(each, rest, at) for at, each in inside)), None)


def _grown(base: Situation, slot: Slot, s: Stage) -> Write:
    write = base(s)
    path = _spot(write.call.request, slot, ()) or ()
    (holder, name), (shape, _) = slot[-2:]
    record = example(shape, {kind: id for id, kind in ids_shown(s).items()})
    container = get_origin(bare(holder.model_fields[name].annotation)) if path[-1:] == (name,) else None
    value = [record] if container is list else {"entry": record} if container is dict else record
    return replace(write, call=(path and changed(write.call, {path: value})) or write.call)
