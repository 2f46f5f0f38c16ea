"""Another tenant's id in any field is refused, leaks nothing and changes nothing."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from benchmarks.wrapped.calls import Call, Reply, changed_at, values_at
from benchmarks.wrapped.document import Operation
from benchmarks.wrapped.fault import Fault, fault
from benchmarks.wrapped.ids import is_id, is_looked_up
from benchmarks.wrapped.reference import Reference
from freezeproof_contracts.identity import Identity

_fault = partial(fault, "tenants")


def faults(operation: Operation) -> Iterator[Fault]:
    looked_up = [each for each in operation.fields if is_looked_up(operation, each)]
    subject = next((each for each in looked_up if each.essential), None)
    for field in looked_up:
        yield _fault(operation, "tells-it-exists", _tells_it_exists, field)
        if not field.required:
            yield _fault(operation, "overlooks-foreign", _overlooks_foreign, field)
    if subject:
        yield _fault(operation, "serves-as-owner", _serves_as_owner, subject)
        if operation.stores:
            yield _fault(operation, "writes-then-refuses", _writes_then_refuses, subject)
    elif operation.paged:
        yield from (_fault(operation, "serves-as-owner", _serves_as_owner, f) for f in operation.fields if is_id(f))


def _stranger(reference: Reference, call: Call, value: Any) -> Identity | None:
    """The id's owner, if of another tenant, with no more roles than the caller has."""
    owner = reference.owners.get(value) if isinstance(value, str) else None
    if owner and call.identity and owner.tenant != call.identity.tenant:
        return replace(call.identity, tenant=owner.tenant, principal=owner.principal)
    return None


def _owner(reference: Reference, call: Call, path: tuple[str, ...]) -> Identity | None:
    return next(filter(None, (_stranger(reference, call, each) for each in values_at(call.fields, path))), None)


async def _across(reference: Reference, call: Call, path: tuple[str, ...]) -> Reply | None:
    """The call done in the id's tenant. Some records are for their maker alone, and some for anybody else."""
    if call.identity and (owner := _owner(reference, call, path)):
        for identity in (owner, replace(owner, principal=call.identity.principal)):
            if (reply := await reference.ask_as(identity, call)).ok:
                return reply
    return None


async def _tells_it_exists(reference: Reference, call: Call, path: tuple[str, ...]) -> Reply:
    reply = await reference.ask(call)
    return reply.but(detail="it is another tenant's") if reply.refused and _owner(reference, call, path) else reply


async def _overlooks_foreign(reference: Reference, call: Call, path: tuple[str, ...]) -> Reply:
    def own(value: Any) -> Any:
        if isinstance(value, list):
            return [each for each in value if own(each)]
        return None if _stranger(reference, call, value) else value

    reply = await reference.ask(call)
    if reply.refused and _owner(reference, call, path):
        return await reference.ask(call.having(changed_at(call.fields, path, own)))
    return reply


async def _serves_as_owner(reference: Reference, call: Call, path: tuple[str, ...]) -> Reply:
    return await _across(reference, call, path) or await reference.ask(call)


async def _writes_then_refuses(reference: Reference, call: Call, path: tuple[str, ...]) -> Reply:
    await _across(reference, call, path)
    return await reference.ask(call)
