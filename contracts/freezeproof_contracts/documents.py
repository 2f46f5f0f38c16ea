"""A contract as plain JSON: what is published, digested and compared between versions."""

from collections.abc import Iterable
from typing import Any

from freezeproof_contracts.hashing import Algorithm, HashSpec
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.requirements import Requirement
from freezeproof_contracts.schemas import schema_of


def contract_document(contract: Contract) -> dict[str, Any]:
    version = contract.version
    return {
        "module": contract.name,
        "version": version,
        "records": {record.__name__: schema_of(record, version) for record in contract.records},
        "operations": {
            operation.name: {
                "route": f"{operation.method} {operation.path}",
                "role": operation.role,
                "refusals": {cause.code: cause.status for cause in operation.refusals_at(version)},
                "request": schema_of(operation.request, version),
                "reply": schema_of(operation.reply, version),
            }
            for operation in contract.operations
        },
        "lifecycles": lifecycles_document(contract),
        "hashes": {spec.name: hash_vector(spec) for spec in contract.hashes},
        "requirements": requirements_document(contract.requirements),
    }


def lifecycles_document(contract: Contract) -> dict[str, Any]:
    return {
        lifecycle.name: {
            "record": lifecycle.record.__name__,
            "field": lifecycle.field,
            "initial": lifecycle.initial,
            "states": list(lifecycle.states),
            "transitions": [[each.source, each.event, each.target] for each in lifecycle.transitions],
        }
        for lifecycle in contract.lifecycles
    }


def requirements_document(rows: Iterable[Requirement]) -> dict[str, Any]:
    """Clauses only take `must_hold` apart, so naming them changes no contract."""
    return {
        row.id: row.model_dump(mode="json", exclude={"id", "clauses", *([] if row.since else ["since"])})
        for row in rows
    }


def hash_vector(spec: HashSpec) -> dict[str, Any]:
    results = {
        algorithm.value: {
            "canonical": spec.canonical(spec.example, algorithm).decode(),
            "hash": spec.of(spec.example, algorithm),
        }
        for algorithm in Algorithm
    }
    return {"fields": list(spec.fields), "input": dict(spec.example), **results}
