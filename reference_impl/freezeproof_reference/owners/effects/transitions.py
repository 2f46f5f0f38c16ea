"""The ways in which an action's row moves on. Each runs inside the caller's write."""

from freezeproof_contracts.effects.lifecycles import WAITING
from freezeproof_contracts.effects.records import ActionState, Confirmation, Effect, Gate, Outcome
from freezeproof_contracts.world.tools import Particulars
from freezeproof_reference.kit import Unit
from freezeproof_reference.owners.effects.store import ActionRow, AttemptRow, ReceiptRow


def move(action: ActionRow, state: ActionState, effect: Effect) -> None:
    """State and effect are constrained together, so they change together."""
    action.state, action.effect = state, effect
    action.blocked_by = action.blocked_code = action.due_at = None


def block(action: ActionRow, gate: Gate, code: str) -> None:
    action.state, action.blocked_by, action.blocked_code = ActionState.BLOCKED, gate, code


def call_off(action: ActionRow) -> None:
    if action.state is not ActionState.FINISHED:
        action.cancel_requested = True
    if action.state in WAITING:
        move(action, ActionState.CANCELLED, action.effect)


def finish(db: Unit, action: ActionRow, outcome: Outcome, confirmed_by: Confirmation, said: Particulars) -> None:
    move(action, ActionState.FINISHED, Effect(outcome))
    db.add(
        ReceiptRow(
            action_id=action.id,
            action_hash=action.action_hash,
            outcome=outcome,
            confirmed_by=confirmed_by,
            remote_reference=said.reference,
            remote_version=said.version,
            result=None if action.withheld else said.result,
            attempt_ids=[attempt.id for attempt in db.all(AttemptRow, action_id=action.id)],
        )
    )
