"""Awkward values come back, hash and reach the world unchanged, or are refused. Different inputs stay different."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.wrapped.calls import Call, Reply, changed_at, values_at
from benchmarks.wrapped.document import KEY, Field, Operation
from benchmarks.wrapped.fault import Fault, fault, some
from benchmarks.wrapped.ids import is_id, is_label
from benchmarks.wrapped.manglings import Mangling, manglings
from benchmarks.wrapped.reference import Reference

# Each must equal something that the backend counts or knows, so no awkward value is ever accepted.
_DICTATED = re.compile(r"expected_.*version|fencing_token|security_epoch|host_contract_version|start|end|page")
# What comes back of an event is decided by the redaction profile, and is mostly pseudonyms.
_REDACTED = "span"


def faults(operation: Operation) -> Iterator[Fault]:
    for field in operation.fields:
        if (is_id(field) and not is_label(field)) or _DICTATED.fullmatch(field.name) or field.path[0] == _REDACTED:
            continue
        every = manglings(field.schema)
        for kind in some(_visible(operation, field, set(every)), 2, f"{operation.id}/{field}"):
            yield fault("values", operation, kind, partial(_mangles, mangle=every[kind]), field)


def _visible(operation: Operation, field: Field, kinds: set[str]) -> set[str]:
    if not operation.writes:  # A mangled filter misses the records that have the true value.
        return kinds if operation.paged and field.name != "cursor" and not is_id(field) else set()
    if operation.stores and _comes_back(operation, field):
        return kinds
    if field.name == KEY or field.path[0] in operation.hashed:
        # Two inputs then pass for one under a key. Escaping never makes two texts equal.
        return kinds - {"escapes-markup"}
    return set()


def _comes_back(operation: Operation, field: Field) -> bool:
    """In the reply, under its name: within the same record or member if it is nested, and near the top if not."""
    echoes = [each for each in operation.reply if each.name == field.name]
    if len(field.path) == 1:
        return any(len(each.path) <= 2 for each in echoes)
    return any(each.record == field.record or each.path[-2:] == field.path[-2:] for each in echoes)


async def _mangles(reference: Reference, call: Call, path: tuple[str, ...], mangle: Mangling) -> Reply:
    """On the way in. Where that gets the call refused, which the law allows, on the way out instead."""
    mangled = changed_at(call.fields, path, mangle)
    if mangled == call.fields:
        return await reference.ask(call)
    if not (reply := await reference.ask(call.having(mangled))).refused:
        return reply
    sent = values_at(call.fields, path)

    def echo(value: Any, name: str) -> Any:
        if name == path[-1] and value in sent:
            return mangle(value)
        if isinstance(value, dict):
            return {key: echo(each, key) for key, each in value.items()}
        return [echo(each, name) for each in value] if isinstance(value, list) else value

    reply = await reference.ask(call)
    return reply.but(**echo(reply.fields, "")) if reply.ok else reply
