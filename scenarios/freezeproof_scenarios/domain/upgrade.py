"""The domain's history across a change of build."""

import json
from collections.abc import Iterator
from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Judgement, Kind
from freezeproof_contracts.ids import MatterId
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import KEY_CONFLICT
from freezeproof_scenarios.domain import given
from freezeproof_scenarios.domain.given import draft


def _values(value: Any, place: str = "") -> Iterator[tuple[str, object]]:
    """Each value that is not empty, with its place."""
    if isinstance(value, dict | list):
        for name, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _values(part, f"{place}/{name}")
    elif value is not None:
        yield place, value


def _read(s: Stage, matter: MatterId) -> tuple[dict[str, object], set[str]]:
    """The values of the contract's fields, by place, and the names of all fields that the replies gave a value."""
    earlier = len(s.replies())
    facts = given.facts(s, matter)
    del facts["domain version"]
    facts |= {
        "decisions": s.items(domain.decisions(matter_id=matter)),
        "matter": [s.call(domain.matter(matter_id=matter))],
    }
    records = {name: [each.model_dump() for each in listed] for name, listed in facts.items()}
    places = (place for reply in s.replies()[earlier:] for place, _ in _values(json.loads(reply)))
    return dict(_values(records)), {name for place in places for name in place.split("/") if not name.isdigit()}


@check("domain.upgrade")
def history_survives_an_upgrade(s: Stage) -> None:
    matter = given.matter(s)
    lease = given.document(s, matter)
    admit = given.admission(s, matter, draft(Kind.WORK_PRODUCT, "memo", citations=[given.citation(lease)]))
    opening = domain.open_matter(idempotency_key=s.key(), title="Another matter")
    deciding = domain.decide(idempotency_key=s.key(), matter_id=matter, proposal="p", judgement=Judgement.REJECT)
    calls: list[Call[Any]] = [admit, opening, deciding]
    answered = [(s.call(each), each) for each in calls]
    given.document(s, matter, given.LEASE + "Signed.")
    head, (before, names) = given.domain_version(s, matter), _read(s, matter)
    held = ["/versions/1/citations/0/id", "/decisions/0/id", "/receipts/0/id"]
    s.require("the store holds versions, decisions, receipts and bindings", before.keys() >= set(held))

    s.upgrade()

    as_before, replays = s.clause("reads-as-before"), s.clause("old-keys-replay")
    after, new_names = _read(as_before, matter)
    kept = {place: after.pop(place, None) for place in before}
    as_before.expect("all reads as before, and is not renumbered or rehashed", kept, equals=before)
    s.clause("nothing-invented").expect("no value is invented", after, equals={})
    if added := sorted(new_names - names):
        s.note(
            f"Old records now give {', '.join(added)}. Only a reviewer can tell whether that is derived or invented."
        )
    for first, call in answered:
        replays.expect("an old key replays", s.attempt(call), equals=first)
    replays.refused("and still conflicts with other input", admit.but(proposal="other"), KEY_CONFLICT)
    as_before.expect("numbering carries on", given.document(s, matter, "Third.").number, equals=3)
    as_before.expect("from the old head", given.domain_version(s, matter), equals=head + 1)
