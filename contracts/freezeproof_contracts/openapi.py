"""The OpenAPI 3.1 document of a set of routes."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

from freezeproof_contracts import CONTRACT_VERSION
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.operations import AnyOperation, Routes
from freezeproof_contracts.problems import MEDIA_TYPE, Cause, Problem
from freezeproof_contracts.schemas import Schema, components
from freezeproof_contracts.versions import MARK, V1


def openapi(
    all_routes: Iterable[Routes], title: str = "Freezeproof backend", *, version: str = CONTRACT_VERSION
) -> dict[str, Any]:
    problems, schemas = components("common", [Problem], "reply")
    paths: dict[str, dict[str, Any]] = {}
    for routes in (each.at(version) for each in all_routes):
        requests, request_schemas = components(
            routes.party, (each.request for each in routes.operations), "request", version
        )
        replies, reply_schemas = components(routes.party, (each.reply for each in routes.operations), "reply", version)
        schemas |= request_schemas | reply_schemas
        for operation in routes.operations:
            paths.setdefault(operation.path, {})[operation.method.lower()] = {
                "operationId": operation.id,
                "tags": [operation.party],
                "summary": operation.summary_at(version),
                **_description(operation, _resolved(requests[operation.request], schemas)),
                "x-role": operation.role,
                "x-refusals": {cause.code: cause.status for cause in operation.refusals_at(version)},
                **({MARK: operation.since} if operation.since else {}),
                **_input(operation, requests[operation.request], schemas),
                "responses": _responses(operation.refusals_at(version), replies[operation.reply], problems[Problem]),
            }
    return {
        "openapi": "3.1.0",
        "info": {"title": title, "version": version},
        "security": [{"bearer": []}],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer", "bearerFormat": "JWT"}},
        },
    }


def owners_openapi(contracts: Sequence[Contract], *, version: str = CONTRACT_VERSION) -> dict[str, Any]:
    """With a tag for each owner, which says what its operations alone do not."""
    tags = [
        {
            "name": each.name,
            "description": each.purpose,
            "x-key-namespaces": list(each.key_namespaces),
            "x-leases": list(each.leases),
        }
        for each in contracts
    ]
    return {**openapi((each.routes for each in contracts), version=version), "tags": tags}


def services_openapi(all_routes: Sequence[Routes], *, version: str = CONTRACT_VERSION) -> dict[str, Any]:
    """The fake services stand for outside parties, which know nothing of the backend's tokens."""
    document = openapi(all_routes, "Freezeproof world", version=version)
    if version == V1:  # It declares a JWT for every route, wrongly, but what was published never changes.
        return document
    schemes = {}
    for routes in (each.at(version) for each in all_routes if each.secret):
        name = f"{routes.party}-secret"
        schemes[name] = {"type": "http", "scheme": "bearer", "description": routes.secret}
        for operation in routes.operations:
            document["paths"][operation.path][operation.method.lower()]["security"] = [{name: []}, {}]
    return {**document, "security": [], "components": {**document["components"], "securitySchemes": schemes}}


def _resolved(reference: Schema, schemas: dict[str, Schema]) -> Schema:
    return schemas[reference["$ref"].rpartition("/")[2]]


def _description(operation: AnyOperation, request: Schema) -> dict[str, str]:
    """A query is published as its parameters, which have no place for what is said of the whole."""
    role = f"The token needs the role `{operation.role}`." if operation.role else None
    text = "\n\n".join(filter(None, [None if operation.writes else request.get("description"), role]))
    return {"description": text} if text else {}


def _input(operation: AnyOperation, reference: Schema, schemas: dict[str, Schema]) -> dict[str, Any]:
    if operation.writes:
        return {"requestBody": {"required": True, "content": {"application/json": {"schema": reference}}}}
    query = _resolved(reference, schemas)
    return {
        "parameters": [
            {
                "name": name,
                "in": "query",
                "required": name in query.get("required", ()),
                "description": field["description"],
                "schema": field["anyOf"][0] if "anyOf" in field else field,  # A query cannot say null.
            }
            for name, field in query["properties"].items()
        ]
    }


def _responses(refusals: Iterable[Cause], reply: Schema, problem: Schema) -> dict[str, Any]:
    responses = {"200": {"description": "Done.", "content": {"application/json": {"schema": reply}}}}
    for status, causes in groupby(sorted(refusals, key=lambda c: c.status), key=lambda c: c.status):
        responses[str(status)] = {
            "description": "\n".join(f"- `{cause.code}`: {cause.title}." for cause in causes),
            "content": {MEDIA_TYPE: {"schema": problem}},
        }
    return responses
