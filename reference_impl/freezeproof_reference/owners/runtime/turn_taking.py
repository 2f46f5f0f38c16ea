"""Keys that a step holds undeclared. Only effects knows what a tool does, so they are taken as the step begins."""

import hashlib
import json
from collections.abc import Sequence

import sqlalchemy as sa

from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import EffectClass, PreparedAction
from freezeproof_contracts.problems import NOT_FOUND, Refusal
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.runtime import rules
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import DispatchRow, RunRow, StepRow

IRREVERSIBLE = "effects.irreversible"


class Taken(Exception):
    """Another step has the turn."""


def keys_of_action(action: PreparedAction) -> list[str]:
    danger = action.raised_class or action.effect_class
    if danger is EffectClass.READ_ONLY:
        return []
    resource = hashlib.sha256(json.dumps([action.tool, action.target]).encode()).hexdigest()
    return [f"effects.write/{resource}", *([IRREVERSIBLE] if danger is EffectClass.HIGH_RISK else [])]


def keys_of_tools(ctx: Context, tools: Sequence[str]) -> list[str]:
    """For a capability, which chooses its operations and targets later."""
    for tool in tools:
        try:
            operations = ctx.call(effects.tool(tool=tool)).operations
        except Refusal as refusal:
            if not refusal.is_(NOT_FOUND):
                raise
            continue
        if any(each.effect_class is EffectClass.HIGH_RISK for each in operations):
            return [IRREVERSIBLE]
    return []


def take(c: Control, step: StepRow, keys: Sequence[str]) -> None:
    if not keys:
        return
    family = sa.select(RunRow.id).where((RunRow.id == c.run.root_id) | (RunRow.parent_run_id == c.run.root_id))
    begun = (StepRow.run_id.in_(family), StepRow.state.in_(rules.OUT), DispatchRow.begun_at.is_not(None))
    held = c.db.session.scalars(sa.select(DispatchRow.conflict_keys).join(StepRow).where(*begun))
    if any(not set(keys).isdisjoint(each) for each in held):
        raise Taken
    step.branch.conflict_keys = list(dict.fromkeys([*step.branch.conflict_keys, *keys]))
