"""Takes what later versions added out of schemas and replies, and finds it in requests."""

from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from freezeproof_contracts._screening import kinds_of
from freezeproof_contracts.versions import MARK, exists_at, fields_at, includes

VALUES_MARK = "x-values-since"


def schemas_at(version: str, roots: Any, named: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Schemas, and the named ones to which they refer, as that version has them."""
    gone = {name for name, schema in named.items() if not includes(version, schema.get(MARK))}

    def is_kept(part: Any) -> bool:
        reference = part.get("$ref") if isinstance(part, dict) else part
        if isinstance(reference, str) and reference.startswith("#/") and reference.rpartition("/")[2] in gone:
            return False
        return not isinstance(part, dict) or includes(version, part.get(MARK))

    def cut(node: Any) -> Any:
        if isinstance(node, list):
            return [cut(each) for each in node if is_kept(each)]
        if not isinstance(node, dict):
            return node
        kept = {key: cut(part) for key, part in node.items() if key != VALUES_MARK and is_kept(part)}
        for value in (value for value, since in node.get(VALUES_MARK, {}).items() if not includes(version, since)):
            kept["enum"].remove(value)
            lines = kept.get("description", "").split("\n")
            kept["description"] = "\n".join(line for line in lines if not line.startswith(f"- `{value}`: ")).strip()
            if not kept["description"]:
                del kept["description"]
        return kept

    roots, reached = cut(roots), dict[str, Any]()
    waiting = list(_references(roots))
    while waiting:
        if (name := waiting.pop()) not in reached:
            reached[name] = cut(named[name])
            waiting += _references(reached[name])
    return roots, {name: reached[name] for name in named if name in reached}


def _references(node: Any) -> Iterator[str]:
    if isinstance(node, dict) and isinstance(node.get("$ref"), str):
        yield node["$ref"].rpartition("/")[2]
    for part in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _references(part)


def without_later_fields(version: str, annotation: Any, value: Any) -> Any:
    """JSON as that version reads it. A backend may have had its own use for a name that a later version took."""
    kinds = kinds_of(annotation)
    shapes = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)]
    if isinstance(value, dict) and shapes:
        fields = {name: field for shape in shapes for name, field in fields_at(version, shape).items()}
        named = {name for shape in shapes for name in shape.model_fields}
        return {
            name: without_later_fields(version, fields[name].annotation, part) if name in fields else part
            for name, part in value.items()
            if name in fields or name not in named
        }
    inner = next((get_args(kind)[-1] for kind in kinds if get_origin(kind) is type(value) and get_args(kind)), None)
    if inner is None:
        return value
    if isinstance(value, list):
        return [without_later_fields(version, inner, each) for each in value]
    return {name: without_later_fields(version, inner, part) for name, part in value.items()}


def later_parts(version: str, value: object) -> Iterator[str]:
    """The names of what a request holds and that version lacks."""
    if isinstance(value, Enum) and not exists_at(version, value):
        yield str(value.value)
    elif isinstance(value, BaseModel):
        shape = type(value)
        if not exists_at(version, shape):
            yield shape.__name__
        for name, part in value:
            if name in fields_at(version, shape):
                yield from later_parts(version, part)
            elif part is not None:
                yield name
    elif isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from later_parts(version, part)
