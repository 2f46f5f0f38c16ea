"""Mistakes in what an action is, and in what counts as its outcome."""

import hashlib
import json
import re
from collections.abc import Sequence
from typing import Any

from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.operations import ActionProposal
from freezeproof_contracts.effects.records import (
    ACTION_HASH,
    ActionState,
    EffectClass,
    Outcome,
    ToolOperation,
)
from freezeproof_contracts.hashing import Algorithm
from freezeproof_contracts.operations import AnyOperation
from freezeproof_contracts.wire import read_request
from freezeproof_contracts.world.tools import Status
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.effects import rules, service
from freezeproof_reference.owners.effects.store import ActionRow, AttemptRow


@mutant(
    "effects.hash-covers-meaning/follows-meaning",
    replaces=service.new_action,
    violates="the hash is the published one, of what was proposed",
)
def null_parameters_are_dropped(original: Original, ctx: Context, db: Unit, proposal: ActionProposal) -> Any:
    """Nulls are stripped from the parameters before hashing, as they are from optional fields."""
    parameters = {name: value for name, value in proposal.parameters.items() if value is not None}
    return original(ctx, db, proposal.model_copy(update={"parameters": parameters}))


@mutant(
    "effects.hash-covers-meaning/follows-meaning",
    replaces=service.new_action,
    violates="effects.prepare answers as the contract says",
    malformed="is not the hash of the action",
)
def hash_escapes_markup(original: Original, ctx: Context, db: Unit, proposal: ActionProposal) -> Any:
    """The hash is taken over the output of Go's `json.Marshal`, which writes `&`, `<` and `>` as escapes."""
    row = original(ctx, db, proposal)
    algorithm = Algorithm(row.action_hash.partition(":")[0])
    text = ACTION_HASH.canonical({name: getattr(row, name) for name in ACTION_HASH.fields}, algorithm)
    escaped = re.sub(rb"[&<>]", lambda found: b"\\u%04x" % ord(found[0]), text)
    row.action_hash = f"{algorithm}:{hashlib.sha256(escaped).hexdigest()}"
    return row


@mutant(
    "effects.hash-covers-meaning/follows-meaning",
    replaces=read_request,
    violates="a number past 2^53 is refused, or is stored and sent unchanged",
    report="https://github.com/modelcontextprotocol/go-sdk/issues/1201",
)
def numbers_are_read_as_doubles(original: Original, operation: AnyOperation, query: str, body: bytes) -> Any:
    """Free JSON is decoded into doubles, so a large integer is rounded before anything can refuse it."""
    if operation is effects.prepare:
        body = json.dumps(json.loads(body, parse_int=float)).encode()
    return original(operation, query, body)


@mutant(
    "effects.hash-covers-meaning/ignores-incidentals",
    replaces=service.new_action,
    violates="nor with the trace id or the run",
)
def correlation_joins_the_parameters(original: Original, ctx: Context, db: Unit, proposal: ActionProposal) -> Any:
    """The run is put among the parameters, for the remote's logs, and is hashed with them."""
    labels = {"_meta": {"run": proposal.run_id}} if proposal.run_id else {}
    return original(ctx, db, proposal.model_copy(update={"parameters": {**proposal.parameters, **labels}}))


@mutant(
    "effects.transport-is-not-effect/no-executed-receipt",
    replaces=rules.outcome_of,
    violates="the action is finished as not executed",
)
def any_200_is_success(original: Original, status: Status) -> Any:
    """A business refusal comes with HTTP 200, and is taken for success."""
    return Outcome.EXECUTED if status is Status.REFUSED else original(status)


@mutant(
    "effects.transport-is-not-effect/no-executed-receipt",
    replaces=rules.outcome_of,
    violates="the outcome is unknown: neither a success nor a failure",
)
def accepted_is_executed(original: Original, status: Status) -> Any:
    """A call that the remote has only queued gets a receipt."""
    return original(Status.EXECUTED if status is Status.ACCEPTED else status)


@mutant(
    "effects.class-comes-from-the-tool/tool-class",
    "effects.class-comes-from-the-tool/tool-gates",
    replaces=service.new_action,
    violates="nothing is sent",
)
def the_label_is_believed(original: Original, ctx: Context, db: Unit, proposal: ActionProposal) -> Any:
    """An action that its caller calls read-only skips approval and audit."""
    row = original(ctx, db, proposal)
    if proposal.claimed_class is EffectClass.READ_ONLY:
        row.effect_class, row.state = EffectClass.READ_ONLY, ActionState.READY
        row.needs_approval = row.needs_audit = False
    return row


@mutant(
    "effects.replay-same-action/one-effect", replaces=rules.may_send, violates="the remote applied it no more than once"
)
def every_dispatch_sends(original: Original, action: ActionRow, attempts: Sequence[AttemptRow]) -> bool:
    """Only a finished action is not sent again; one that is in flight is."""
    return action.state is not ActionState.FINISHED


@mutant(
    "effects.replay-same-action/one-action",
    "effects.replay-same-action/one-effect",
    replaces=service.ACTIONS.replayed,
    violates="there is one action",
)
def key_is_freed_when_finished(original: Original, db: Unit, proposal: ActionProposal) -> Any:
    """A key guards only an open action, so a late repeat makes a second one."""
    row = original(db, proposal)
    if row is None or row.state is not ActionState.FINISHED:
        return row
    row.idempotency_key = row.id
    db.session.flush()
    return None


@mutant(
    "effects.replay-other-action/conflict", replaces=rules.is_same_action, violates="a change of target is a conflict"
)
def a_key_alone_replays(original: Original, stored: ActionRow, proposal: ActionProposal) -> bool:
    """A used key returns its first action, whatever is asked for now."""
    return True


@mutant(
    "effects.replay-other-action/conflict",
    "effects.replay-other-action/nothing-sent",
    replaces=rules.is_same_action,
    violates="what was sent is what was prepared",
)
def repeat_overwrites_a_waiting_action(original: Original, stored: ActionRow, proposal: ActionProposal) -> Any:
    """Preparing is an upsert, so another action takes the place of one that has not been sent."""
    if stored.state is ActionState.READY and not original(stored, proposal):
        stored.target, stored.parameters = proposal.target, proposal.parameters
        stored.action_hash = ACTION_HASH.of({**dict(proposal), "tool_version": stored.tool_version})
    return original(stored, proposal)


@mutant(
    "effects.tool-drift/nothing-guessed",
    replaces=rules.require_parameters,
    violates="what the new one needs is not filled in",
)
def missing_parameter_is_left_empty(original: Original, operation: ToolOperation, proposal: ActionProposal) -> None:
    """A parameter that the tool has come to require gets an empty value."""
    for name in operation.required_parameters:
        proposal.parameters.setdefault(name, "")


@mutant(
    "effects.tool-drift/old-action-unchanged",
    "effects.tool-drift/told-to-replan",
    replaces=service.register_tool,
    violates="the old action reads as before",
)
def waiting_actions_move_to_the_new_version(original: Original, ctx: Context, command: effects.RegisterTool) -> Any:
    """Registering a version points every ready action of the tool at it."""
    new = original(ctx, command)
    with ctx.write(f"tool/{new.tool}") as db:
        for row in db.all(ActionRow, tool=new.tool, state=ActionState.READY):
            row.tool_version, row.tool_version_id = new.version, new.id
            row.action_hash = ctx.hash(ACTION_HASH, {name: getattr(row, name) for name in ACTION_HASH.fields})
    return new
