"""Sorts the differences between two JSON Schemas. Whatever is not known to be compatible counts as breaking."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from freezeproof._contracts.changes import Change, rewording

_PROSE = ("title", "description", "examples")
_SKIPPED = {*_PROSE, "$schema", "$defs", "discriminator", "properties", "required"}
_LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")


@dataclass
class SchemaComparison:
    old_root: Any
    new_root: Any
    is_request: bool
    """A request may come to accept more. A reply or a record may not, since its readers would be surprised."""
    _visited: set[tuple[int, int]] = field(default_factory=set)

    def changes(self, old: Any, new: Any, where: str, name: str | None = None) -> Iterator[Change]:
        """A rewording goes by `name`, that of its shape and field, so that it is shown once for all that use it."""
        name = name or where
        before, after = _resolved(old, self.old_root), _resolved(new, self.new_root)
        if not isinstance(before, dict) or not isinstance(after, dict):
            if before != after:
                yield Change(where, "the schema changed", True)
            return
        if before is not old or after is not new:  # What stands beside a reference is said of the field.
            beside: list[dict[str, Any]] = [each if "$ref" in each else {} for each in (old, new)]
            yield from _prose(beside[0], beside[1], name)
            defaults = [each.get("default", own.get("default")) for each, own in ((old, before), (new, after))]
        else:
            defaults = [old.get("default"), new.get("default")]
        yield from self._keyword("default", defaults[0], defaults[1], where, name)
        if (id(before), id(after)) not in self._visited:
            self._visited.add((id(before), id(after)))
            name = str(after.get("title") or name)
            yield from _prose(before, after, name)
            yield from self._fields(before, after, where, name)
            for keyword in sorted((before.keys() | after.keys()) - _SKIPPED - {"default"}):
                yield from self._keyword(keyword, before.get(keyword), after.get(keyword), where, name)

    def _fields(self, old: dict[str, Any], new: dict[str, Any], where: str, shape: str) -> Iterator[Change]:
        before, after = old.get("properties", {}), new.get("properties", {})
        for name in {**before, **after}:
            was_required, required = name in old.get("required", ()), name in new.get("required", ())
            at = f"{where}.{name}"
            if name not in after:
                yield Change(at, "the field was removed", True)
            elif name not in before:
                yield Change(at, f"a new {'required' if required else 'optional'} field", required)
            else:
                if required != was_required:
                    yield Change(
                        at, f"it became {'required' if required else 'optional'}", required or not self.is_request
                    )
                yield from self.changes(before[name], after[name], at, f"{shape}.{name}")

    def _keyword(self, keyword: str, old: Any, new: Any, where: str, name: str) -> Iterator[Change]:
        both = old is not None and new is not None
        if both and keyword in ("items", "additionalProperties", "propertyNames"):
            yield from self.changes(old, new, f"{where}[]", name)
        elif both and keyword in ("anyOf", "oneOf", "allOf", "prefixItems"):
            for before, after in zip(old, new, strict=False):
                yield from self.changes(before, after, where, name)
            if len(old) != len(new):
                widened = len(new) > len(old) and keyword in ("anyOf", "oneOf")
                yield Change(where, f"it has {len(new)} forms, and had {len(old)}", not (widened and self.is_request))
        elif both and keyword == "enum":
            yield from (Change(where, f"the value {each} was removed", True) for each in old if each not in new)
            yield from (Change(where, f"a new value, {each}", not self.is_request) for each in new if each not in old)
        elif old != new:
            loosened = (new is None and keyword != "default") or (
                both and ((keyword in _LOWER and new < old) or (keyword in _UPPER and new > old))
            )
            yield Change(where, f"{keyword} changed from {old} to {new}", not (loosened and self.is_request))


def _prose(old: dict[str, Any], new: dict[str, Any], name: str) -> Iterator[Change]:
    for part in _PROSE:
        yield from rewording(name, part, old.get(part), new.get(part))


def _resolved(schema: Any, root: Any) -> Any:
    if not isinstance(schema, dict) or "$ref" not in schema:
        return schema
    for step in schema["$ref"].split("/")[1:]:
        root = root[step]
    return root
