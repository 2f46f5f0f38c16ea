"""The `{name}`s in a program file. `{{name}}` stands for the text itself, and a shell's `${name}` is left alone."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

_PLACEHOLDER = re.compile(r"\{(\{[\w.-]+\})\}|(?<!\$)\{([^\W\d][\w.-]*)\}")


def names_in(value: object) -> Iterator[str]:
    """At any depth of lists and tables."""
    if isinstance(value, str):
        yield from (found[2] for found in _PLACEHOLDER.finditer(value) if found[2])
    elif isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from names_in(part)


def fill(value: Any, values: Mapping[str, str]) -> Any:
    if isinstance(value, str):
        return _PLACEHOLDER.sub(lambda found: found[1] or values[found[2]], value)
    if isinstance(value, dict):
        return {key: fill(part, values) for key, part in value.items()}
    return [fill(part, values) for part in value] if isinstance(value, list | tuple) else value
