"""The calls that a write may meet."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Any

from freezeproof._checks.stage import Stage
from freezeproof._laws.fields import KEY, Path, changed, fields_of, is_keyed, places, varied, with_key
from freezeproof._laws.reading import shown, value_in
from freezeproof._search.situations import Write
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.operations import Call
from freezeproof_contracts.values import Shape

_MOST_VARIATIONS = 3


class Kind(Enum):
    TWIN = "its twin"
    OTHER_INPUT = "other input"
    NEW_KEY = "a new key"
    OTHER_WRITE = "another write"


@dataclass(frozen=True)
class Rival:
    kind: Kind
    make: Callable[[Stage, Call[Any]], Call[Any] | None]
    """From the write's call, in a tenant that has just been set up for it."""
    model: Write | None = None
    """For another write, how its own situation makes it."""

    def __str__(self) -> str:
        return self.model.call.operation.name if self.model else self.kind.value


TWIN = Rival(Kind.TWIN, lambda s, call: call)


def rivals_of(call: Call[Any], aims: Sequence[Shape], others: Sequence[Write], of: Contract) -> Iterator[list[Rival]]:
    """Each list holds ways to make one rival, of which the first that works is used."""
    free = [each for each in reversed(places(call.request)) if not each.id_type and each.name != KEY]
    free = sorted((each for each in free if varied(call, each)), key=lambda each: not isinstance(each.value, str))
    given, absent = ([each for each in free if (each.value in (None, [])) is wanted] for wanted in (False, True))
    if chosen := [*given[:_MOST_VARIATIONS], *absent[:1]]:
        yield [Rival(Kind.OTHER_INPUT, partial(_with_other_input, each.path)) for each in chosen]
    if is_keyed(call):
        yield [Rival(Kind.NEW_KEY, lambda s, call: with_key(call, s.key()))]
    for other in others:
        if other.call.operation is not call.operation and _aimed(other.call, aims, of):
            yield [Rival(Kind.OTHER_WRITE, partial(_aimed_as, other.call, of), other)]


def aims_of(s: Stage, call: Call[Any]) -> list[Shape]:
    """The request, and the records that it names."""
    ids = {each.value for each in places(call.request) if each.id_type and len(each.path) == 1 and each.value}
    return [call.request, *(each for each in shown(s) if getattr(each, "id", None) in ids)]


def _with_other_input(path: Path, s: Stage, call: Call[Any]) -> Call[Any] | None:
    return next((varied(call, each) for each in places(call.request) if each.path == path), None)


def _aimed_as(model: Call[Any], of: Contract, s: Stage, call: Call[Any]) -> Call[Any] | None:
    aimed = _aimed(model, aims_of(s, call), of)
    return aimed and with_key(aimed, s.key())


def _aimed(model: Call[Any], aims: Sequence[Shape], of: Contract) -> Call[Any] | None:
    """The call with the ids and names of these records for its own. None if it could not be about one of them."""
    own_ids = {field.annotation for record in of.records if (field := record.model_fields.get("id"))}
    read_by = {name for each in of.operations if not each.writes for name in fields_of(each.request)}
    fields, changes, shares = fields_of(model.operation.request), dict[Path, object](), False
    for place in (each for each in places(model.request) if isinstance(each.value, str) and each.name != KEY):
        is_name = place.kind is str and len(place.path) == 1 and fields[place.name].is_required()
        if not (place.id_type or is_name):
            continue
        values = (value_in(each, place.name, place.kind) for each in aims)
        if isinstance(value := next(filter(None, values), None), str):
            changes[place.path] = value
            shares |= place.name in read_by if is_name else place.id_type in own_ids
        elif place.id_type in own_ids:
            return None
    return changed(model, changes) if shares else None
