"""A new field is added, filled in and verified before it is required."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.operations import Call
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action
from freezeproof_scenarios.domain import given as domain_given
from freezeproof_scenarios.security.given import allow_all
from freezeproof_scenarios.system.protocol.inputs import http_request

_ROW = "system.upgrade-adds-a-field"


@dataclass(frozen=True)
class _Records:
    write: Callable[[str | None], Call[Any]]
    """Stores one, with this value in the field that is copied."""
    read: Callable[[Any], Call[Any]]
    listing: Call[Any]


def _receipts(s: Stage) -> _Records:
    allow_all(s)
    matter = s.call(domain.open_matter(idempotency_key=s.key(), title="A drill")).id

    def write(run_id: str | None) -> Call[Any]:
        return domain_given.admission(s, matter, domain_given.draft(Kind.CLAIM, s.key())).but(run_id=run_id)

    return _Records(write, lambda id: domain.receipt(receipt_id=id), domain.receipts(matter_id=matter))


def _authorizations(s: Stage) -> _Records:
    allow_all(s)

    def write(matter_id: str | None) -> Call[Any]:
        return security.authorize(idempotency_key=s.key(), resource="a drill", action=Action.RUN).but(
            matter_id=matter_id
        )

    return _Records(write, lambda id: security.authorization(authorization_id=id), security.authorizations())


_CASES = {"domain": _receipts, "security": _authorizations}


@check(_ROW, cases=_CASES, cases_are_modules=True)
def old_records_are_filled_in(s: Stage, records_of: Callable[[Stage], _Records]) -> None:
    records = records_of(s)
    module = records.listing.operation.party
    old = {value: s.call(records.write(value)).id for value in ("first", "second")}
    s.upgrade()

    def origin(id: str) -> object:
        s.call(records.read(id))  # This judges the reply, but drops a field that no contract has.
        return json.loads(_send(s, records.read(id))).get("origin")

    s.clause("filled-in").expect("it starts", s.starts_with(module, origin=True))

    s.clause("filled-in").expect("each old record has its own value", list(map(origin, old.values())), equals=list(old))
    s = s.clause("then-enforced")
    s.expect("a new record has its value", origin(s.call(records.write("third")).id), equals="third")
    without, before = records.write(None), s.items(records.listing)
    _send(s, without)  # No contract has a refusal for this made-up rule, so the answer is not judged.
    s.expect("a record with no value is not stored", s.items(records.listing), equals=before)


@check(_ROW, cases=_CASES, cases_are_modules=True)
def a_record_with_nothing_to_copy_stops_it(s: Stage, records_of: Callable[[Stage], _Records]) -> None:
    records = records_of(s)
    for value in ("first", None):
        s.call(records.write(value))
    before = s.items(records.listing)
    s.upgrade()
    s = s.clause("never-made-up")

    s.expect("it does not start", s.starts_with(records.listing.operation.party, origin=True), equals=False)

    s.expect("the records read as before", s.items(records.listing), equals=before)


def _send(s: Stage, call: Call[Any]) -> bytes:
    return s.send(call.operation.party, http_request(call.operation, call.payload(), s.authorization())).body
