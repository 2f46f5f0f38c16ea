"""One set of models gives every version of a contract."""

import json
from enum import StrEnum
from typing import Annotated, Literal

import pytest
from pydantic import Field

from commands import ROOT, freezeproof
from freezeproof._checks.replies import BadReply, read_reply
from freezeproof._engine.versions import judged_by
from freezeproof_contracts import CONTRACT_VERSION
from freezeproof_contracts._later import later_parts
from freezeproof_contracts.catalogue import CONTRACTS, LATEST_CONTRACTS, SYSTEM_REQUIREMENTS
from freezeproof_contracts.config import Limits
from freezeproof_contracts.control import Description
from freezeproof_contracts.operations import Routes
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_contracts.schemas import schema_of
from freezeproof_contracts.values import Request, Shape
from freezeproof_contracts.versions import V1, V2, added, grew, includes, since
from freezeproof_faults.messages import HttpReply
from freezeproof_scenarios import PACK

PUBLISHED = ROOT / "contracts/freezeproof_contracts/published"


@grew(V2, "AJAR")
class State(StrEnum):
    SHUT = "shut"
    """Closed."""
    AJAR = "ajar"
    """A little open."""


class Key(Shape):
    type: Literal["key"]


class Code(Shape):
    type: Literal["code"]


@since(V2)
class Card(Shape):
    type: Literal["card"]


class Bolt(Shape):
    drawn: bool


class Panel(Shape):
    height: int
    bolt: Bolt | None = added(V2, "Its bolt.")


class Door(Shape):
    state: State
    panels: list[Panel]
    lock: Annotated[Key | Code | Card, Field(discriminator="type")]


ROUTES = Routes("doors")
door = ROUTES.read("door", Request, Door, "Read it.")
door.amend(V2, "A jammed one cannot be read.", WRONG_STATE)
bolts = ROUTES.read("bolts", Request, Bolt, "Read its bolt.", since=V2)
OLD_DOOR = {"state": "shut", "panels": [{"height": 1}], "lock": {"type": "key"}}


def test_an_earlier_schema_has_no_trace_of_what_came_later():
    old, new = (json.dumps(schema_of(Door, version)).lower() for version in (V1, V2))
    for word in ("ajar", "bolt", "card", "since"):
        assert (word in old, word in new) == (False, True), word
    assert schema_of(Door) == schema_of(Door, V1)


def test_versions_are_compared_as_numbers():
    assert includes("10.0", V2) and includes(V2, V2) and includes(V1, None)
    assert not includes("1.9", V2)


def test_an_earlier_backend_may_have_its_own_use_for_a_later_name():
    reply = HttpReply.json({**OLD_DOOR, "panels": [{"height": 1, "bolt": "brass"}]})

    assert read_reply(door, reply, "tenant", V1).panels == [Panel(height=1)]
    with pytest.raises(BadReply, match="bolt"):
        read_reply(door, reply, "tenant", V2)


@pytest.mark.parametrize(
    "reply",
    [
        HttpReply.json({**OLD_DOOR, "state": "ajar"}),
        HttpReply.json({**OLD_DOOR, "lock": {"type": "card"}}),
        HttpReply.refusing(WRONG_STATE()),
    ],
)
def test_an_earlier_backend_may_not_give_a_later_answer(reply):
    read_reply(door, reply, "tenant", V2)
    with pytest.raises(BadReply):
        read_reply(door, reply, "tenant", V1)


def test_what_came_later_is_found_at_any_depth_of_a_request():
    new = Door(state=State.AJAR, panels=[Panel(height=1, bolt=Bolt(drawn=False))], lock=Card(type="card"))

    assert list(later_parts(V1, new)) == ["ajar", "bolt", "Card"]
    assert list(later_parts(V2, new)) == list(later_parts(V1, Door.model_validate(OLD_DOOR))) == []


def test_the_names_that_programs_of_the_first_release_read_have_not_grown():
    first = json.loads((PUBLISHED / V1 / "openapi.json").read_text("utf-8"))
    ids = {each["operationId"] for path in first["paths"].values() for each in path.values()}

    assert {CONTRACT_VERSION, *(each.version for each in CONTRACTS)} == {V1}
    assert {op.id for each in CONTRACTS for op in each.operations} == ids
    assert {op.id for each in LATEST_CONTRACTS for op in each.routes.operations} == ids
    assert len(SYSTEM_REQUIREMENTS) + sum(len(each.requirements) for each in CONTRACTS) == 214
    assert (ROUTES.operations, ROUTES.at(V2).operations) == ([door], [door, bolts])


def test_the_later_version_removes_and_revises_no_row():
    rows = {row.id: row for row in PACK.requirements}
    assert all(rows[row.id] == row for row in PACK.at(V1).requirements)
    assert {id for check in PACK.at(V1).checks for id in check.requirements} == {r.id for r in PACK.at(V1).requirements}


@pytest.mark.parametrize(
    ("described", "asked", "version", "fault"),
    [
        ("1.0", {}, V1, None),
        ("1.9", {}, V1, None),
        ("2.0", {}, V2, None),
        ("3.0", {}, V1, "the backend speaks contracts 3.0, and this harness 1.0 or 2.0"),
        ("1.0", {"core": V2}, V1, "the backend speaks contracts 1.0, though it was asked for 2.0"),
    ],
)
def test_a_backend_is_judged_by_the_version_that_it_describes(described, asked, version, fault):
    said = {"modules": ["domain"], "operations": [], "build": "1", "store_revision": "", "boot_id": "1"}
    description = Description(**said, contract_version=described, limits=Limits())

    assert judged_by([PACK], description, ["domain"], asked) == ({"core": version}, fault)


def test_an_export_keeps_its_version_and_a_frozen_module_is_untouched_by_a_new_one(tmp_path):
    def exported():
        return json.loads((tmp_path / "out/index.json").read_text())["version"]

    freezeproof("contracts", "export", "out", "--contract", V1, cwd=tmp_path)
    freezeproof("contracts", "export", "out", cwd=tmp_path)
    assert exported() == V1
    status = next((ROOT / "tests/released/0.1.0").rglob("freeze.toml"))
    assert "From 1.0 to 1.0: 0 compatible" in freezeproof("contracts", "diff", "out", "--status", status, cwd=tmp_path)
    assert "From 1.0 to 2.0" in freezeproof("contracts", "diff", "out", "--contract", V2, cwd=tmp_path)
    assert "there are 1.0, 2.0" in freezeproof("contracts", "export", "out", "--contract", "2", cwd=tmp_path, status=2)
