import hashlib
import json
from collections import Counter

import jsonschema
import pytest

from commands import ROOT
from freezeproof._contracts.exporting import as_text, published
from freezeproof_contracts.catalogue import LATEST_CONTRACTS
from freezeproof_contracts.hashing import Algorithm, HashSpec
from freezeproof_contracts.versions import LATEST, V1
from freezeproof_scenarios import PACK

FOLDER = ROOT / "contracts/freezeproof_contracts/published" / LATEST


def read(name):
    return json.loads((FOLDER / name).read_text("utf-8"))


@pytest.mark.parametrize("version", PACK.versions)
def test_the_published_files_have_not_drifted_from_the_models(version):
    folder = FOLDER.with_name(version)
    committed = {str(path.relative_to(folder)): path.read_text("utf-8") for path in folder.rglob("*.json")}
    generated = {name: as_text(document) for name, document in published(PACK.at(version)).items()}
    drifted = [name for name in committed | generated if committed.get(name) != generated.get(name)]
    assert drifted == [], "run `make contracts`" if version == LATEST else "say since when each new thing exists"


def test_the_catalogue_is_whole_and_every_row_has_a_check():
    assert len(read("requirements.json")) == len(PACK.requirements)
    assert len(PACK.at(V1).requirements) == 214
    assert {id for check in PACK.checks for id in check.requirements} == {row.id for row in PACK.requirements}
    in_the_failure_matrix = Counter(row.module for row in PACK.at(V1).requirements if 8 in row.sections)
    assert in_the_failure_matrix == {
        each.name: 14 if each.name in ("knowledge", "runtime") else 12 for each in LATEST_CONTRACTS
    }


def test_every_schema_is_valid():
    for path in FOLDER.glob("schemas/**/*.json"):
        jsonschema.Draft202012Validator.check_schema(json.loads(path.read_text("utf-8")))


@pytest.mark.parametrize("name", ["openapi.json", "control.openapi.json", "world.openapi.json"])
def test_every_field_is_described_and_only_requests_are_closed(name):
    for title, schema in read(name)["components"]["schemas"].items():
        if "properties" in schema:
            assert [field for field, each in schema["properties"].items() if not each.get("description")] == [], title
            assert (schema.get("additionalProperties") is False) == (".request." in title), title


def test_a_tool_takes_its_leased_secret_and_no_fake_service_takes_the_backends_token():
    world = read("world.openapi.json")
    asked = {
        path: each.get("security", world["security"]) for path, at in world["paths"].items() for each in at.values()
    }

    assert {path: each for path, each in asked.items() if each} == {
        f"/tools/{name}": [{"tools-secret": []}, {}] for name in ("call", "lookup", "close")
    }
    ((name, scheme),) = world["components"]["securitySchemes"].items()
    assert (name, scheme["scheme"], "bearerFormat" in scheme) == ("tools-secret", "bearer", False)
    for name in ("openapi.json", "control.openapi.json"):
        assert read(name)["components"]["securitySchemes"]["bearer"]["bearerFormat"] == "JWT"


def test_no_request_to_an_owner_names_its_own_tenant():
    for operation in (each for contract in LATEST_CONTRACTS for each in contract.operations):
        assert "tenant" not in operation.request.model_fields, operation.id


def test_each_lifecycle_describes_a_field_of_a_record():
    for lifecycle in (each for contract in LATEST_CONTRACTS for each in contract.lifecycles):
        assert lifecycle.field in lifecycle.record.model_fields
        assert {state for each in lifecycle.transitions for state in (each.source, each.target)} <= set(
            lifecycle.states
        )


def test_each_vector_is_the_sha256_of_its_canonical_text():
    for vector in read("hash-vectors.json").values():
        for algorithm in Algorithm:
            digest = hashlib.sha256(vector[algorithm]["canonical"].encode()).hexdigest()
            assert vector[algorithm]["hash"] == f"{algorithm}:{digest}"


def test_a_hash_leaves_out_what_is_absent_null_or_unlisted_but_not_nulls_in_data():
    spec = HashSpec("sample", ("b", "a", "c"), {})
    assert (
        spec.canonical({"b": {"y": None, "x": 1.0}, "a": "é", "c": None, "d": 1})
        == '{"a":"é","b":{"x":1,"y":null}}'.encode()
    )
    assert spec.matches(spec.of({"a": 1}, Algorithm.V2), {"a": 1})
    assert not spec.matches(spec.of({"a": 1}).replace(Algorithm.V1, Algorithm.V2), {"a": 1})


def test_the_meaning_of_an_enum_value_is_published():
    enums = read("schemas/domain/ObjectVersion.json")["$defs"]
    validity, dependency = enums["Validity"], enums["DependencyType"]
    assert dependency["description"].startswith("A label for readers.")
    assert "- `includes`: A citation makes" in dependency["description"]
    assert "- `stale`: Something that it rests on was replaced or withdrawn" in validity["description"]


def test_what_only_the_contract_or_a_query_says_is_published():
    document = read("openapi.json")
    tags = {tag["name"]: tag for tag in document["tags"]}
    assert list(tags) == [each.name for each in LATEST_CONTRACTS]
    assert "admission: (tenant, matter)" in tags["domain"]["x-key-namespaces"]
    assert "every part of the cause" in document["paths"]["/v1/domain/receipts"]["get"]["description"]
