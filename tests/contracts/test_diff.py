import json

import pytest

from commands import ROOT, freezeproof
from freezeproof._contracts.diffing import diff
from freezeproof._contracts.exporting import read_export
from freezeproof_contracts import CONTRACT_VERSION

PUBLISHED = ROOT / "contracts/freezeproof_contracts/published" / CONTRACT_VERSION


def schema(export, name):
    return export["openapi.json"]["components"]["schemas"][f"domain.{name}"]


def field(export, name, field):
    return schema(export, name)["properties"][field]


def add_required_field(export):
    schema(export, "request.OpenMatter")["properties"]["court"] = {"type": "string"}
    schema(export, "request.OpenMatter")["required"].append("court")


def add_operation(export):
    paths = export["openapi.json"]["paths"]
    paths["/v1/domain/peek"] = {"get": paths["/v1/domain/matter"]["get"] | {"operationId": "domain.peek"}}


COMPATIBLE = {
    "a new optional field": lambda e: schema(e, "request.OpenMatter")["properties"].update(court={"type": "string"}),
    "a new operation": add_operation,
    "maxLength changed from 200 to 300": lambda e: field(e, "request.OpenMatter", "title").update(maxLength=300),
    "its sections changed": lambda e: e["requirements.json"]["domain.upgrade"].update(sections=[1]),
}
BREAKING = {
    "a new required field": add_required_field,
    "the field was removed": lambda e: schema(e, "reply.Matter")["properties"].pop("title"),
    "the operation was removed": lambda e: e["openapi.json"]["paths"].pop("/v1/domain/matter"),
    "maxLength changed from 200 to 100": lambda e: field(e, "request.OpenMatter", "title").update(maxLength=100),
    "maxLength changed from 200 to 300": lambda e: field(e, "reply.Matter", "title").update(maxLength=300),
    "it became optional": lambda e: schema(e, "reply.Matter")["required"].remove("title"),
    "a new value, archived": lambda e: schema(e, "reply.Validity")["enum"].append("archived"),
    "a new state: archived": lambda e: e["lifecycles.json"]["domain"]["version"]["states"].append("archived"),
    "what it covers, or its value, changed": lambda e: e["hash-vectors.json"]["text"]["fields"].append("title"),
    "it now describes Matter.validity": lambda e: e["lifecycles.json"]["domain"]["version"].update(record="Matter"),
    "its revision changed": lambda e: e["requirements.json"]["domain.upgrade"].update(revision=9),
    "the requirement was removed": lambda e: e["requirements.json"].pop("domain.upgrade"),
}


@pytest.mark.parametrize(
    ("what", "breaking"), [*((each, False) for each in COMPATIBLE), *((each, True) for each in BREAKING)]
)
def test_a_change_is_sorted_by_the_version_rules(what, breaking):
    new = read_export(PUBLISHED)
    (BREAKING if breaking else COMPATIBLE)[what](new)
    assert {(each.what, each.breaking) for each in diff(read_export(PUBLISHED), new)} == {(what, breaking)}


@pytest.mark.slow
def test_a_breaking_change_needs_a_new_major_version(tmp_path):
    freezeproof("contracts", "export", tmp_path, "--contract", CONTRACT_VERSION)
    assert "0 compatible, 0 breaking" in freezeproof("contracts", "diff", tmp_path)
    (tmp_path / "lifecycles.json").write_text("{}")
    assert "needs a new major version" in freezeproof("contracts", "diff", PUBLISHED, tmp_path, status=1)
    index = json.loads((tmp_path / "index.json").read_text())
    (tmp_path / "index.json").write_text(json.dumps(index | {"version": "99.0"}))
    freezeproof("contracts", "diff", PUBLISHED, tmp_path)
    assert "not an export" in freezeproof("contracts", "export", tmp_path / "schemas", status=2)
