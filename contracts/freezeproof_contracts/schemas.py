"""JSON Schema 2020-12 for records, requests and replies."""

import ast
import inspect
import sys
from collections.abc import Iterable
from enum import Enum
from functools import cache
from itertools import pairwise
from typing import Any, Literal

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from freezeproof_contracts._later import VALUES_MARK, schemas_at
from freezeproof_contracts.values import Request
from freezeproof_contracts.versions import MARK, V1, since_of

DIALECT = "https://json-schema.org/draft/2020-12/schema"
Schema = dict[str, Any]


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        generated = super().dict_schema(schema)
        if "patternProperties" in generated:  # Pydantic would let through the keys that miss the pattern.
            ((pattern, values),) = generated.pop("patternProperties").items()
            generated["additionalProperties"] = values
            generated["propertyNames"] = {**generated.get("propertyNames", {}), "pattern": pattern}
        return generated

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        since = since_of(schema["cls"])
        return {**super().model_schema(schema), **({MARK: since} if since else {})}

    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        generated = super().generate_inner(schema)
        # Not in `enum_schema`, whose description pydantic replaces with the class's docstring.
        if schema["type"] == "enum" and (meanings := _meanings(schema["cls"])):
            whole = inspect.cleandoc(schema["cls"].__doc__ or "")
            self.resolve_ref_schema(generated)["description"] = f"{whole}\n\n{meanings}".strip()
        if schema["type"] == "enum" and (new := {e.value: since_of(e) for e in schema["cls"] if since_of(e)}):
            self.resolve_ref_schema(generated)[VALUES_MARK] = new
        return generated


def _meanings(enum: type[Enum]) -> str:
    docstrings = _attribute_docstrings(enum.__module__)
    return "\n".join(
        f"- `{each.value}`: {text}" for each in enum if (text := docstrings.get((enum.__name__, each.name)))
    )


@cache
def _attribute_docstrings(module: str) -> dict[tuple[str, str], str]:
    """By class and attribute. Python keeps no string that follows an assignment, so they are read from the source."""
    found = {}
    for node in ast.parse(inspect.getsource(sys.modules[module])).body:
        if isinstance(node, ast.ClassDef):
            for pair in pairwise(node.body):
                match pair:
                    case ast.Assign(targets=[ast.Name(id=name)]), ast.Expr(value=ast.Constant(value=str(text))):
                        found[node.name, name] = " ".join(text.split())
    return found


class _RequestGenerator(_Generator):
    """A shape that is open in a reply is closed in a request, so there it gets a name of its own."""

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        return {**super().model_schema(schema), "additionalProperties": False}


def schema_of(shape: type[BaseModel], version: str = V1) -> Schema:
    """The self-contained schema of one shape."""
    generator = _RequestGenerator if issubclass(shape, Request) else _Generator
    whole = shape.model_json_schema(schema_generator=generator)
    named = whole.pop("$defs", {})
    root, named = schemas_at(version, whole, named)
    return {"$schema": DIALECT, **({"$defs": named} if named else {}), **root}


def components(
    prefix: str, shapes: Iterable[type[BaseModel]], side: Literal["request", "reply"], version: str = V1
) -> tuple[dict[type[BaseModel], Schema], dict[str, Schema]]:
    """A reference to each shape, and the OpenAPI components that they lead to, named `<prefix>.<side>.<Shape>`."""
    stem, distinct = f"{prefix}.{side}.", dict.fromkeys(shapes)
    references, definitions = models_json_schema(
        [(shape, "validation") for shape in distinct],
        ref_template=f"#/components/schemas/{stem}{{model}}",
        schema_generator=_RequestGenerator if side == "request" else _Generator,
    )
    roots = {shape: references[shape, "validation"] for shape in distinct}
    named = {stem + name: schema for name, schema in definitions.get("$defs", {}).items()}
    return roots, schemas_at(version, list(roots.values()), named)[1]
