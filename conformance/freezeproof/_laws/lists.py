"""At every page size a list gives each record once, and every filter filters, before any limit."""

from collections.abc import Iterator
from enum import Enum
from typing import Any

from freezeproof._checks.replies import shapes_in
from freezeproof._checks.stage import Stage
from freezeproof._checks.trial import Trial
from freezeproof._laws.fields import all_places, changed, fields_of, made_up, places, varied
from freezeproof._laws.law import Law
from freezeproof._laws.populating import Found, to_try, working_reads
from freezeproof._laws.reading import Read, calls_about, is_list, item_type
from freezeproof._search.situations import Situations
from freezeproof_contracts.operations import AnyOperation, Call
from freezeproof_contracts.problems import NOT_FOUND, Problem
from freezeproof_contracts.values import PageQuery

_EVERY_SIZE_UP_TO = 6
_VALUES_OF_A_FILTER = 3
_LARGEST = 500


def filters_of(read: Read) -> dict[str, list[Any]]:
    """For each optional field of a list, the values that its items have under that name, the latest first."""
    fields = fields_of(read.call.operation.request)
    names = [name for name, field in fields.items() if name not in PageQuery.model_fields and not field.is_required()]
    return {n: list(dict.fromkeys(v for item in read.reply.items[::-1] for v in _values(item, n))) for n in names}


def _values(item: object, name: str) -> list[Any]:
    """Of its outermost field of that name."""
    named = [each for each in all_places(item) if each.path[-1] == name]
    return [each.value for each in sorted(named, key=lambda each: len(each.path))[:1] if each.value is not None]


def _try(trial: Trial, situations: Situations) -> None:
    with trial.stage() as stage:
        stage.clause("lists-page", "lists-filter").not_applicable("no list with records to show has pages, or a filter")
        lists = {each: found for each, found in working_reads(trial, stage, situations).items() if is_list(each)}
        for operation, found in to_try(trial, lists).items():
            s, call = found.s, found.read.call
            whole = s.clause("lists-page").items(call.but(limit=_LARGEST))
            if situations.populate:
                _expect_what_was_written(s, operation, list(lists))
            _try_pages(s.clause("lists-page"), call, whole)
            _try_filters(trial, found, whole)
            if len(whole) > 1:
                trial.tried[operation.id] = None
            elif not trial.violations:
                s.require(f"{operation.id} has two records to list", not situations.populate)
                trial.left_out[operation.id] = "it had no second page; `populate` can give it more records"


def _expect_what_was_written(s: Stage, operation: AnyOperation, lists: list[AnyOperation]) -> None:
    """Of several lists of one kind of record, the first is taken to have them all."""
    kind = item_type(operation)
    if "id" not in kind.model_fields or operation is not next(each for each in lists if item_type(each) is kind):
        return
    replies = [reply for call, reply in s._scene.answered[s.tenant] if call.operation.writes]
    wanted: dict[str, tuple[Call[Any], set[str]]] = {}
    for record in shapes_in(replies, kind):
        for call in calls_about(operation, record):
            wanted.setdefault(call.query(), (call, set()))[1].add(record.id)
    for call, ids in wanted.values():
        missing = ids - {each.id for each in s.items(call)}
        s.clause("lists-page").expect(f"{operation.id} lists every record that was written", missing, equals=set())


def _try_pages(s: Stage, call: Call[Any], whole: list[Any]) -> None:
    name, count = call.operation.id, len(whole)
    ids = [each.id for each in whole if hasattr(each, "id")]
    s.expect(f"{name} gives no record twice", sorted(ids), equals=sorted(set(ids)))
    times = [each.created_at for each in whole if hasattr(each, "created_at")]
    s.expect(f"{name} is oldest first", times, equals=sorted(times))
    sizes = {*range(1, min(count, _EVERY_SIZE_UP_TO) + 1), count - 1, count, count + 1}
    for size in sorted(sizes & set(range(1, _LARGEST))):
        pages = list(_pages(s, call.but(limit=size), count))
        s.expect(f"no page of {name} is longer than its limit", max(map(len, pages)), at_most=size)
        listed = {f"in pages of {size}": _brief([item for page in pages for item in page], whole)}
        s.expect(
            f"{name} gives each record once, at any page size",
            listed,
            equals=dict.fromkeys(listed, _brief(whole, whole)),
        )


def _pages(s: Stage, call: Call[Any], count: int) -> Iterator[list[Any]]:
    """A list that goes round in a circle is left when it has had more pages than it has records."""
    for _ in range(count + 3):
        page = s.call(call)
        yield page.items
        if not page.next_cursor:
            return
        call = call.but(cursor=page.next_cursor)
    s.expect(f"{call.operation.id} comes to a last page", False)


def _brief(items: list[Any], whole: list[Any]) -> list[object]:
    """Each as its place in the whole list, or in full if it is not there."""
    return [f"record {whole.index(each) + 1}" if each in whole else each for each in items]


def _try_filters(trial: Trial, found: Found, whole: list[Any]) -> None:
    s, call = found.s.clause("lists-filter"), found.read.call
    name, filters = call.operation.id, filters_of(found.read)
    records = trial.contracts[call.operation.party].records
    own_ids: list[object] = [each.model_fields["id"].annotation for each in records if "id" in each.model_fields]
    for place in places(call.request):
        field = str(place)
        if field in filters:
            values = filters[field][:_VALUES_OF_A_FILTER]
            if not values:
                trial.left_out[f"{name} {field}"] = "no record had a value under that name, so none was asked for"
            for value in values:
                _expect_filtered(s, call, {field: value}, whole)
            unknown = varied(call, place)
            for value in _near(values[0]) if values else [getattr(unknown.request, field)] if unknown else []:
                if type(value) is str and changed(call, {place.path: value}):
                    _expect_filtered(s, call, {field: value}, whole, may_be_unknown=True)
        elif field not in PageQuery.model_fields and whole:
            parents = {value for item in whole for value in _values(item, field)}
            s.expect(f"{name} holds only records of its {field}", parents - {place.value}, equals=set())
            if place.id_type and place.id_type in own_ids:
                s.refused(
                    f"{name} of an absent {field} is not found", call.but(**{field: made_up(place.value)}), NOT_FOUND
                )
            elif isinstance(place.value, str) and not isinstance(place.value, Enum):
                for other in filter(None, (changed(call, {place.path: each}) for each in _near(place.value))):
                    strays = [each for each in getattr(s.attempt(other), "items", []) if each in whole]
                    s.expect(f"{name} of another {field} gives none of these", _brief(strays, whole), equals=[])
    given = {field: values[0] for field, values in filters.items() if values}
    for (first, one), (second, other) in zip(given.items(), list(given.items())[1:], strict=False):
        _expect_filtered(s, call, {first: one, second: other}, whole)
        _expect_filtered(s, call, {first: filters[first][-1], second: other}, whole)


def _near(value: Any) -> list[Any]:
    """Values that a loose comparison would take for it."""
    if type(value) is not str:
        return []
    return [each for each in (made_up(value), value[:-1], value.swapcase(), "%", f"{value[:-1]}_") if each != value]


def _expect_filtered(
    s: Stage, call: Call[Any], by: dict[str, Any], whole: list[Any], *, may_be_unknown: bool = False
) -> None:
    wanted = [each for each in whole if all(_values(each, name) == [value] for name, value in by.items())]
    filtered, name = call.but(**by, limit=1), f"{call.operation.id} by {' and '.join(by)}"
    if may_be_unknown and not wanted and isinstance(outcome := s.attempt(filtered), Problem) and outcome.status < 500:
        return
    pages = list(_pages(s, filtered, len(whole)))
    listed = _brief([item for page in pages for item in page], whole)
    s.expect(f"{name} gives the records that match, and no others", listed, equals=_brief(wanted, whole))
    if listed == _brief(wanted, whole):
        s.expect(f"{name} filters before its limit", _brief(pages[0], whole), equals=listed[:1])


LISTS = Law(
    name="lists",
    clauses={
        "lists-page": "At every page size, each list gives each of its records once, oldest first",
        "lists-filter": "Each filter of each list gives the records that match and no others, before any limit",
    },
    body=_try,
)
