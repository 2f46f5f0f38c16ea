"""Gives a name that a write refers to another spelling, from the set-up onwards."""

from typing import Any

from pydantic import ValidationError

from freezeproof._checks.stage import Stage
from freezeproof._laws.fields import all_places, is_keyed, with_key
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import Problem


def renamed(s: Stage, into: Stage, call: Call[Any], field: str, old: object, new: object) -> Call[Any] | None:
    """Sends the writes of one tenant again with the new name, and returns the call as it would then be.

    In the same tenant only those are sent that held the name, or the id of something that did. None if one is refused.
    A name that the call holds twice is its own, and needs none.
    A number is only taken for the same under the same field's name.
    """
    ids: dict[str, str] = {}

    def swap(value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            return {key: swap(part, key) for key, part in value.items()}
        if isinstance(value, list):
            return [swap(part, name) for part in value]
        if value == old and (isinstance(old, str) or name == field):
            return new
        return ids.get(value, value) if isinstance(value, str) else value

    def again(earlier: Call[Any]) -> Call[Any]:
        return Call(earlier.operation, earlier.operation.request.model_validate(swap(earlier.request.model_dump())))

    is_own = into is s and sum(each.value == old for each in all_places(call.request)) > 1 and isinstance(old, str)
    try:
        for each in [each for each in s.acknowledged() if each.tenant == s.tenant and not is_own]:
            if (other := again(each.call)).request != each.call.request or into is not s:
                outcome = into.as_(each.principal).attempt(with_key(other, s.key()) if is_keyed(other) else other)
                if isinstance(outcome, Problem):
                    return None
                before, after = (_ids(reply) for reply in (each.reply, outcome))
                ids |= {id: after[path] for path, id in before.items() if after.get(path, id) != id}
        return again(call)
    except ValidationError:
        return None


def _ids(reply: object) -> dict[object, str]:
    return {each.path: each.value for each in all_places(reply) if each.id_type and isinstance(each.value, str)}
