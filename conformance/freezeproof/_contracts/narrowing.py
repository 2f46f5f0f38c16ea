"""Cuts the documents of an export down to what concerns one module."""

from collections.abc import Callable, Mapping
from typing import Any

OWN, PEERS, WORLD = "openapi.json", "peers.openapi.json", "world.openapi.json"


def narrowed(files: Mapping[str, Any], module: str) -> dict[str, Any]:
    """Without the operations, requirements, lifecycles and records of other modules. Any module may need any hash."""
    kept = {name: each for name, each in files.items() if name.count("/") != 2 or name.split("/")[1] == module}
    return kept | {
        OWN: with_parties(files[OWN], lambda party: party == module),
        "lifecycles.json": {name: each for name, each in files["lifecycles.json"].items() if name == module},
        "requirements.json": {
            id: row
            for id, row in files["requirements.json"].items()
            if module in (row.get("involves") or [id.rpartition(".")[0]])
        },
    }


def parties_of(document: Mapping[str, Any]) -> set[str]:
    """The modules or fake services whose operations an OpenAPI document has."""
    return {each["tags"][0] for methods in document["paths"].values() for each in methods.values()}


def with_parties(document: Mapping[str, Any], wanted: Callable[[str], bool]) -> dict[str, Any]:
    """No party's shapes refer to another's, except to those of `common`."""
    paths = {
        path: methods
        for path, methods in document["paths"].items()
        if any(wanted(each["tags"][0]) for each in methods.values())
    }
    schemas = {
        name: schema
        for name, schema in document["components"]["schemas"].items()
        if (party := name.rsplit(".", 2)[0]) == "common" or wanted(party)
    }
    tags = {"tags": [each for each in document["tags"] if wanted(each["name"])]} if "tags" in document else {}
    return {**document, "paths": paths, "components": {**document["components"], "schemas": schemas}, **tags}


def joined(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    """One OpenAPI document with the operations of both."""
    parts = first["components"], second["components"]
    components = {kind: parts[1].get(kind, {}) | parts[0].get(kind, {}) for kind in parts[0] | parts[1]}
    tags = {"tags": [*first["tags"], *second["tags"]]} if "tags" in first else {}
    return {**first, "paths": first["paths"] | second["paths"], "components": components, **tags}
