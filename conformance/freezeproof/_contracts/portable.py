"""Rewrites a JSON Schema so that a strict validator, such as Ajv under its defaults, compiles it.

Such a validator refuses each keyword and each format that it was not taught. The OpenAPI documents keep theirs.
"""

from typing import Any

from freezeproof_contracts.versions import MARK

_DATE = "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
_CLOCK = "([01][0-9]|2[0-3]):[0-5][0-9]"
_PATTERNS = {"date": f"^{_DATE}$", "date-time": rf"^{_DATE}[Tt]{_CLOCK}:([0-5][0-9]|60)(\.[0-9]+)?([Zz]|[+-]{_CLOCK})$"}

_ONE = ("additionalProperties", "contains", "contentSchema", "else", "if", "items", "not", "propertyNames", "then")
_LISTED = ("allOf", "anyOf", "oneOf", "prefixItems")
_NAMED = ("$defs", "dependentSchemas", "patternProperties", "properties")


def portable(schema: Any) -> Any:
    """`format` and the `x-` keywords move to `$comment`, and a pattern takes over the check of dates and times."""
    if not isinstance(schema, dict):
        return schema
    kept: dict[str, Any] = {}
    notes = [schema["$comment"]] if "$comment" in schema else []
    for keyword, value in schema.items():
        if keyword == "format" or keyword.startswith("x-"):
            notes.append(f"{'since' if keyword == MARK else keyword}: {value}")
            if keyword == "format" and value in _PATTERNS:
                kept.setdefault("pattern", _PATTERNS[value])
        elif keyword in _ONE:
            kept[keyword] = portable(value)
        elif keyword in _LISTED:
            kept[keyword] = [portable(each) for each in value]
        elif keyword in _NAMED:
            kept[keyword] = {name: portable(each) for name, each in value.items()}
        elif keyword != "discriminator":  # It only points to the `const` by which each branch of a `oneOf` is known.
            kept[keyword] = value
    return {**kept, "$comment": "; ".join(notes)} if notes else kept
