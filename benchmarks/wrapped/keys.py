"""A repeat of a key gives the first result, and a change to any one field is a conflict."""

import json
import re
import uuid
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from benchmarks.wrapped.calls import Call, Reply, changed_at
from benchmarks.wrapped.document import KEY, Field, Operation, published
from benchmarks.wrapped.fault import Fault, fault
from benchmarks.wrapped.reference import Reference
from freezeproof_contracts.catalogue import LATEST_CONTRACTS
from freezeproof_contracts.problems import KEY_CONFLICT

_fault = partial(fault, "keys")
_REQUESTS = {each.path: each.request for contract in LATEST_CONTRACTS for each in contract.operations}


def faults(operation: Operation) -> Iterator[Fault]:
    if operation.keyed:
        yield _fault(operation, "repeat-is-new", _repeat_is_new)
        yield _fault(operation, "repeat-conflicts", _repeat_conflicts)
        for field in operation.fields:
            if _is_compared(operation, field):
                yield _fault(operation, "ignores-change", _ignores_change, field)


def _is_compared(operation: Operation, field: Field) -> bool:
    if field.name == KEY or "const" in field.schema or KEY_CONFLICT.code not in operation.spec["x-refusals"]:
        return False
    # Namespaces are published by record, not by operation, so those of the whole module count.
    tag = next(each for each in published()["tags"] if each["name"] == operation.module)
    namespaces = {word for each in tag["x-key-namespaces"] for word in re.findall(r"\w+", each.partition(":")[2])}
    if field.essential and field.name.removesuffix("_id") in namespaces:
        return False
    return not operation.hashed or field.path[0] in operation.hashed


async def as_new(reference: Reference, call: Call) -> Reply:
    """Under another key, of which the reply shows nothing."""
    key = uuid.uuid4().hex
    reply = await reference.ask(call.but(**{KEY: key}))
    return replace(reply, body=reply.body.replace(f'"{key}"'.encode(), json.dumps(call.fields.get(KEY)).encode()))


def _meaning(call: Call, without: tuple[str, ...] = (KEY,)) -> Any:
    """The caller and the request, with its defaults filled in and one field blanked."""
    request = _REQUESTS[call.scope["path"]].model_validate_json(call.body).model_dump(mode="json")
    return call.identity, changed_at(request, without, lambda _: None)


def _earlier(reference: Reference, call: Call) -> list[Call]:
    """The accepted calls with this key. There may be one for each namespace."""
    calls: list[Call] = reference.memory.setdefault(repr(call.fields.get(KEY)), [])
    return calls


async def _repeated(reference: Reference, call: Call) -> tuple[Reply, bool]:
    earlier = list(_earlier(reference, call))
    if (reply := await reference.ask(call)).ok:
        _earlier(reference, call).append(call)
    return reply, reply.ok and any(_meaning(each) == _meaning(call) for each in earlier)


async def _repeat_is_new(reference: Reference, call: Call) -> Reply:
    reply, repeated = await _repeated(reference, call)
    return await as_new(reference, call) if repeated else reply


async def _repeat_conflicts(reference: Reference, call: Call) -> Reply:
    reply, repeated = await _repeated(reference, call)
    return Reply.refusal(KEY_CONFLICT) if repeated else reply


async def _ignores_change(reference: Reference, call: Call, path: tuple[str, ...]) -> Reply:
    reply, _ = await _repeated(reference, call)
    if reply.refused and reply.fields["code"] == KEY_CONFLICT.code:
        for first in _earlier(reference, call):
            if _meaning(first, path) == _meaning(call, path):
                return await reference.ask(call.having(first.fields))
    return reply
