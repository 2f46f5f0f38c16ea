"""At every page size a list gives each record once. Every filter filters, and does so before any limit."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.wrapped.calls import Call, Reply
from benchmarks.wrapped.document import Operation
from benchmarks.wrapped.fault import Fault, fault
from benchmarks.wrapped.reference import Reference

_fault = partial(fault, "lists")


def faults(operation: Operation) -> Iterator[Fault]:
    if operation.paged:
        yield _fault(operation, "skips-a-record", _skips_a_record)
        yield _fault(operation, "repeats-a-record", _repeats_a_record)
        yield _fault(operation, "ends-early", _ends_early)
        for field in operation.fields:
            if not field.required and field.name not in ("cursor", "limit"):
                yield _fault(operation, "ignores-filter", _ignores_filter, field)
                yield _fault(operation, "filters-after-limit", _filters_after_limit, field)


async def _skips_a_record(reference: Reference, call: Call) -> Reply:
    """Each later page begins one record too far on."""
    reply = await reference.ask(call)
    if not reply.ok or "cursor" not in call.fields:
        return reply
    beyond = (await reference.ask(call.but(limit=1))).fields.get("next_cursor")
    return await reference.ask(call.but(cursor=beyond)) if beyond else reply.but(items=[], next_cursor=None)


async def _repeats_a_record(reference: Reference, call: Call) -> Reply:
    """The second page begins with the last record of the first, and keeps to its limit."""
    reply = await reference.ask(call)
    if not reply.ok:
        return reply
    cursor, limit = call.fields.get("cursor"), int(float(call.fields.get("limit", 100)))
    if cursor is None and reply.fields["next_cursor"]:
        reference.memory[reply.fields["next_cursor"]] = reply.fields["items"][-1]
    if not (last := reference.memory.pop(cursor, None)):
        return reply
    if limit == 1:
        return reply.but(items=[last], next_cursor=cursor)
    rest = await reference.ask(call.but(limit=limit - 1))
    return rest.but(items=[last, *rest.fields["items"]]) if rest.ok else rest


async def _ends_early(reference: Reference, call: Call) -> Reply:
    """No cursor leads to the last page."""
    reply = await reference.ask(call)
    if not reply.ok or not (cursor := reply.fields["next_cursor"]):
        return reply
    following = await reference.ask(call.but(cursor=cursor))
    return reply if following.fields.get("next_cursor") else reply.but(next_cursor=None)


async def _ignores_filter(reference: Reference, call: Call, path: tuple[str, ...]) -> Reply:
    reply = await reference.ask(call)
    return await reference.ask(call.but(**{path[0]: None})) if reply.ok else reply


async def _filters_after_limit(reference: Reference, call: Call, path: tuple[str, ...]) -> Reply:
    """A page that the filter has thinned is taken for the last. With its cursor kept, no record would be lost."""
    reply = await reference.ask(call)
    if not reply.ok or path[0] not in call.fields:
        return reply
    wanted = [_identity(each) for each in reply.fields["items"]]
    page = (await reference.ask(call.but(**{path[0]: None}))).fields.get("items", [])
    kept = [each for each in page if _identity(each) in wanted]
    return reply if len(kept) == len(wanted) else reply.but(items=kept, next_cursor=None)


def _identity(record: dict[str, Any]) -> Any:
    return record.get("id", record)
