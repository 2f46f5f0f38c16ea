"""Sorts the changes between two exports by the version rules.

A new optional field or operation is minor. A removal, a tightening or a new state is major. Other words are for a
person to judge.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from freezeproof._contracts.changes import Change, rewording
from freezeproof._contracts.exporting import INDEX
from freezeproof._contracts.portable import portable
from freezeproof._contracts.schema_changes import SchemaComparison

_Compare = Callable[[Any, Any, str], Iterable[Change]]
_REFUSAL = re.compile(r"- `([^`]+)`: (.*)")
_TAG = {"description": "purpose", "x-key-namespaces": "key namespaces", "x-leases": "leases"}


def diff(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[Change]:
    """A text that stands in many places, as a field's description does, is one change for all their modules."""
    files = [{name: document for name, document in export.items() if name != INDEX} for export in (old, new)]
    found: dict[Change, frozenset[str] | None] = {}
    for change in _owned(files[0], files[1], "file", _file, _module_of_file):
        modules = found.setdefault(key := replace(change, modules=None), change.modules)
        found[key] = None if modules is None or change.modules is None else modules | change.modules
    return [replace(change, modules=modules) for change, modules in found.items()]


def _module_of_file(name: str) -> str | None:
    return name.split("/")[1] if name.count("/") == 2 else None


def _owned(old: Any, new: Any, kind: str, compare: _Compare, owner: Callable[[str], str | None]) -> Iterator[Change]:
    """As `_members`, where a member's name says whose it is."""
    for name in {**old, **new}:
        before, after = ({name: each[name]} if name in each else {} for each in (old, new))
        for change in _members(before, after, "", kind, compare):
            yield replace(change, modules=frozenset([module])) if (module := owner(name)) else change


def _members(
    old: Any, new: Any, where: str, kind: str, compare: _Compare, *, adding_breaks: bool = False
) -> Iterator[Change]:
    for name in {**old, **new}:
        at = f"{where} {name}".strip()
        if name not in new:
            yield Change(at, f"the {kind} was removed", True)
        elif name not in old:
            yield Change(at, f"a new {kind}", adding_breaks)
        else:
            yield from compare(old[name], new[name], at)


def _file(old: Any, new: Any, name: str) -> Iterator[Change]:
    if name.endswith("openapi.json"):
        yield from _openapi(old, new, name)
    elif name == "requirements.json":
        for id in {**old, **new}:
            before, after = ({id: each[id]} if id in each else {} for each in (old, new))
            changes = _members(before, after, "", "requirement", _requirement, adding_breaks=True)
            yield from (replace(change, row=id) for change in changes)
    elif name == "lifecycles.json":
        yield from _owned(old, new, "module", lambda a, b, at: _members(a, b, at, "lifecycle", _lifecycle), str)
    elif name == "hash-vectors.json":
        yield from _members(old, new, "hash", "hash", _hash)
    else:
        old, new = portable(old), portable(new)  # Version 1.0 says the same with other keywords.
        yield from SchemaComparison(old, new, is_request=False).changes(old, new, name.removesuffix(".json"))


def _openapi(old_root: Any, new_root: Any, file: str) -> Iterator[Change]:
    def operation(old: Any, new: Any, at: str) -> Iterator[Change]:
        if old["route"] != new["route"]:
            yield Change(at, f"it moved from {old['route']} to {new['route']}", True)
        if old["x-role"] != new["x-role"]:
            yield Change(at, f"the role that it needs changed to {new['x-role']}", new["x-role"] is not None)
        yield from _members(old["x-refusals"], new["x-refusals"], at, "refusal", _status)
        yield from SchemaComparison(old_root, new_root, True).changes(old["input"], new["input"], f"{at} request")
        yield from SchemaComparison(old_root, new_root, False).changes(old["reply"], new["reply"], f"{at} reply")
        for part in ("summary", "description"):
            yield from rewording(at, part, old.get(part), new.get(part))
        before, after = _answers(old, at), _answers(new, at)
        for where in before:
            yield from rewording(where, "description", before[where], after.get(where, before[where]))

    def owner(name: str) -> str | None:
        """The controls, the world and the problem document are every module's."""
        module = name.rpartition(".")[0].removesuffix(".request").removesuffix(".reply")
        return module if file == "openapi.json" and module != "common" else None

    def component(old: Any, new: Any, at: str) -> Iterator[Change]:
        return SchemaComparison(old_root, new_root, False).changes(old, new, at)

    def tag(old: Any, new: Any, at: str) -> Iterator[Change]:
        return (each for key, part in _TAG.items() for each in rewording(at, part, old.get(key), new.get(key)))

    roots = (old_root, new_root)
    yield from _owned(_operations(old_root), _operations(new_root), "operation", operation, owner)
    # The operations have shown what changed in form, but do not lead to every text.
    shapes = [each["components"]["schemas"] for each in roots]
    yield from (each for each in _owned(shapes[0], shapes[1], "shape", component, owner) if each.wording)
    tags = [{each["name"]: each for each in root.get("tags", ())} for root in roots]
    yield from (each for each in _owned(tags[0], tags[1], "module", tag, str) if each.wording)
    for part in ("title", "description"):
        yield from rewording(file, part, old_root["info"].get(part), new_root["info"].get(part))


def _answers(operation: Any, at: str) -> dict[str, str]:
    """What is said of each refusal, and whatever else is said of each status."""
    found: dict[str, str] = {}
    for status, response in operation["responses"].items():
        found |= {f"refusal {code}": text for code, text in _REFUSAL.findall(response["description"])}
        found[f"{at} status {status}"] = _REFUSAL.sub("", response["description"])
    return found


def _operations(document: Any) -> dict[str, Any]:
    found = {}
    for path, methods in document["paths"].items():
        for method, each in methods.items():
            parameters = each.get("parameters", [])
            query = {
                "properties": {parameter["name"]: _parameter(parameter) for parameter in parameters},
                "required": [parameter["name"] for parameter in parameters if parameter["required"]],
            }
            found[each["operationId"]] = {
                **each,
                "route": f"{method.upper()} {path}",
                "input": each["requestBody"]["content"]["application/json"]["schema"]
                if "requestBody" in each
                else query,
                "reply": each["responses"]["200"]["content"]["application/json"]["schema"],
            }
    return found


def _parameter(parameter: Any) -> Any:
    """Its description mostly stands twice, and a change to either must show."""
    texts = (each.get("description") for each in (parameter, parameter["schema"]))
    return {**parameter["schema"], "description": " ".join(dict.fromkeys(filter(None, texts)))}


def _status(old: int, new: int, at: str) -> Iterator[Change]:
    if old != new:
        yield Change(at, f"its status changed from {old} to {new}", True)


def _requirement(old: Any, new: Any, at: str) -> Iterator[Change]:
    prose = ("situation", "must_hold")
    for part in prose:
        yield from rewording(at, part, old.get(part), new.get(part))
    if changed := [name for name in {**old, **new} if name not in prose and old.get(name) != new.get(name)]:
        yield Change(at, f"its {', '.join(changed)} changed", changed != ["sections"])


def _lifecycle(old: Any, new: Any, at: str) -> Iterator[Change]:
    for kind in ("states", "transitions"):
        yield from (Change(at, f"a new {kind[:-1]}: {each}", True) for each in new[kind] if each not in old[kind])
        yield from (
            Change(at, f"the {kind[:-1]} {each} was removed", True) for each in old[kind] if each not in new[kind]
        )
    if old["initial"] != new["initial"]:
        yield Change(at, "it begins in another state", True)
    if (old["record"], old["field"]) != (new["record"], new["field"]):
        yield Change(at, f"it now describes {new['record']}.{new['field']}", True)


def _hash(old: Any, new: Any, at: str) -> Iterator[Change]:
    same_input = old["input"] == new["input"]
    if set(old["fields"]) != set(new["fields"]) or (
        same_input and any(old[key] != new.get(key) for key in old if key != "fields")
    ):
        yield Change(at, "what it covers, or its value, changed", True)
    elif not same_input:  # With another example, the vectors cannot show that the hash is the same.
        yield from rewording(at, "example", *(json.dumps(each["input"], ensure_ascii=False) for each in (old, new)))
