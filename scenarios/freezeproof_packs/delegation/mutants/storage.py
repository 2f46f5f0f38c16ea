"""Mistakes in what is kept, and in whom it reaches."""

from typing import Any

import sqlalchemy as sa

from freezeproof_contracts.values import Shape
from freezeproof_mutants import Original, mutant
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.engines import Touch
from freezeproof_packs.delegation.contracts.records import AnyRecord, Channel, Refusal
from freezeproof_packs.delegation.reference import archives, instructions, knowledge, redaction, rules
from freezeproof_packs.delegation.reference.store import TEAM, EntryRow, EventRow, ExecutionRow, GrantRow
from freezeproof_reference.kit import Context, Unit


@mutant("delegation.export", replaces=archives.everything, violates="the export holds every record")
def export_leaves_out_refusals(original: Original, db: Unit) -> list[Any]:
    """Refusals are taken for a log, and are not exported."""
    return [each for each in original(db) if not isinstance(each, Refusal)]


@mutant("delegation.export", replaces=archives.row_of, violates="all records read the same")
def import_cuts_the_chains(original: Original, record: AnyRecord) -> Any:
    """Grants are imported without their parents."""
    row = original(record)
    if isinstance(row, GrantRow):
        row.parent_id = None
    return row


@mutant(
    "delegation.knowledge-stays-in-scope",
    replaces=knowledge.reaching,
    violates="a briefing has the entries in scope, and no other",
)
def personal_entries_reach_everyone(original: Original, member_id: str, project_id: str) -> Any:
    """Entries are filtered by project alone."""
    return sa.or_(original(member_id, project_id), EntryRow.member_id.is_not(None))


@mutant(
    "delegation.knowledge-stays-in-scope",
    replaces=rules.require_in_scope,
    violates="an entry out of scope cannot be had by its id",
)
def an_id_opens_any_project(original: Original, post: rules.Post, entry: Any) -> None:
    """Lists are filtered by project, but an entry that is named by its id is not."""
    if entry.project_id is None:
        original(post, entry)


@mutant(
    "delegation.knowledge-stays-in-scope",
    replaces=rules.require_sound_entry,
    violates="an entry without provenance is refused",
)
def blank_source_will_do(original: Original, command: delegation.Remember) -> None:
    """A source must be present, but may say nothing."""
    original(command.model_copy(update={"source": command.source and "present"}))


@mutant(
    "delegation.knowledge-stays-in-scope",
    replaces=rules.is_reuse,
    violates="use by its author, or by an earlier execution, is no reuse",
)
def any_use_is_reuse(original: Original, execution: ExecutionRow, entry: EntryRow) -> bool:
    """An execution that was already running when the entry was written counts as reusing it."""
    return execution.id not in (entry.requested_by, *entry.uses)


@mutant(
    "delegation.redact-before-write", replaces=instructions.record_event, violates="no secret is in anything stored"
)
def logs_are_kept_raw(original: Original, ctx: Context, channel: Channel, text: str) -> None:
    """What a worker says is redacted, but what it prints is not."""
    if channel is Channel.NOTE:
        original(ctx, channel, text)
        return
    with ctx.write(TEAM) as db:
        db.add(EventRow(execution_id=ctx.principal, channel=channel, text=text))


@mutant("delegation.redact-before-write", replaces=redaction.redacted, violates="no secret is in anything stored")
def grants_are_kept_raw(original: Original, shape: Shape) -> Any:
    """A grant is taken to hold only names, and is not redacted."""
    return shape if isinstance(shape, delegation.GiveGrant) else original(shape)


@mutant("delegation.redact-before-write", replaces=redaction.redacted, violates="no secret is in anything stored")
def files_are_kept_raw(original: Original, shape: Shape) -> Any:
    """Records are redacted, but what goes into a worktree is not. No read of the server shows it."""
    return shape if isinstance(shape, Touch) else original(shape)
