"""Finds the first faults in the outline of a large document.

The validator would report every unknown field, and copy the whole object for each missing one. That takes hundreds of
times the memory of the document.
"""

from collections.abc import Iterator
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel


def outline_faults(annotation: Any, value: object, path: tuple[object, ...] = ()) -> Iterator[tuple[str, str]]:
    """Places and reasons. Each is a fault that validation would find too."""
    kinds = kinds_of(annotation)
    if isinstance(value, list) and len(kinds) == 1 and get_origin(kinds[0]) is list:
        (item,) = get_args(kinds[0])
        for number, each in enumerate(value):
            if isinstance(each, dict | list):
                yield from outline_faults(item, each, (*path, number))
    elif isinstance(value, dict) and kinds and all(_is_shape(each) for each in kinds):
        for name, inner in value.items():
            fields = [each.model_fields[name] for each in kinds if name in each.model_fields]
            if not fields:
                yield ".".join(map(str, (*path, name))), "Extra inputs are not permitted"
            elif isinstance(inner, dict | list) and all(each.annotation == fields[0].annotation for each in fields):
                yield from outline_faults(fields[0].annotation, inner, (*path, name))
        for name in (name for name in kinds[0].model_fields if name not in value):
            if all(name in each.model_fields and each.model_fields[name].is_required() for each in kinds):
                yield ".".join(map(str, (*path, name))), "Field required"


def kinds_of(annotation: Any) -> list[Any]:
    """What a value may be, null apart."""
    if get_origin(annotation) is Annotated:
        return kinds_of(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [kind for each in get_args(annotation) for kind in kinds_of(each)]
    return [] if annotation is type(None) else [annotation]


def _is_shape(kind: Any) -> bool:
    """A model that names its fields on the wire as it does in Python, and takes its input as it comes."""
    if not (isinstance(kind, type) and issubclass(kind, BaseModel)) or kind.__pydantic_root_model__:
        return False
    reshaped = any(each.info.mode != "after" for each in kind.__pydantic_decorators__.model_validators.values())
    return not reshaped and not any(each.validation_alias for each in kind.model_fields.values())
