"""Mistakes in what is kept, and in whom it reaches."""

from itertools import groupby, islice
from typing import Any

import sqlalchemy as sa

from freezeproof_contracts.values import PageQuery, Shape
from freezeproof_mutants import Original, mutant
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.engines import Touch
from freezeproof_packs.delegation.contracts.records import AnyRecord, Channel, Kind, Refusal
from freezeproof_packs.delegation.reference import archives, instructions, knowledge, redaction, rules
from freezeproof_packs.delegation.reference.store import TABLES, TEAM, EntryRow, EventRow, ExecutionRow, GrantRow
from freezeproof_reference.kit import Context, Unit


@mutant("delegation.export/reads-the-same", replaces=archives.everything, violates="the export holds every record")
def export_leaves_out_refusals(original: Original, db: Unit) -> list[Any]:
    """Refusals are taken for a log, and are not exported."""
    return [each for each in original(db) if not isinstance(each, Refusal)]


@mutant("delegation.export/reads-the-same", replaces=archives.row_of, violates="all records read the same")
def import_cuts_the_chains(original: Original, record: AnyRecord) -> Any:
    """Grants are imported without their parents."""
    row = original(record)
    if isinstance(row, GrantRow):
        row.parent_id = None
    return row


@mutant(
    "delegation.knowledge-stays-in-scope/personal-stays-personal",
    replaces=knowledge.reaching,
    violates="a briefing has the entries in scope, and no other",
)
def personal_entries_reach_everyone(original: Original, member_id: str, project_id: str) -> Any:
    """Entries are filtered by project alone."""
    return sa.or_(original(member_id, project_id), EntryRow.member_id.is_not(None))


@mutant(
    "delegation.knowledge-stays-in-scope/project-stays-in-project",
    replaces=rules.require_in_scope,
    violates="an entry out of scope cannot be had by its id",
)
def an_id_opens_any_project(original: Original, post: rules.Post, entry: Any) -> None:
    """Lists are filtered by project, but an entry that is named by its id is not."""
    if entry.project_id is None:
        original(post, entry)


@mutant(
    "delegation.knowledge-stays-in-scope/has-provenance",
    replaces=rules.require_sound_entry,
    violates="an entry without provenance is refused",
)
def blank_source_will_do(original: Original, command: delegation.Remember) -> None:
    """A source must be present, but may say nothing."""
    original(command.model_copy(update={"source": command.source and "present"}))


@mutant(
    "delegation.knowledge-stays-in-scope/reuse-needs-later-use",
    replaces=rules.is_reuse,
    violates="use by its author, or by an earlier execution, is no reuse",
)
def any_use_is_reuse(original: Original, execution: ExecutionRow, entry: EntryRow) -> bool:
    """An execution that was already running when the entry was written counts as reusing it."""
    return execution.id not in (entry.requested_by, *entry.uses)


@mutant(
    "delegation.redact-before-write/nothing-stored",
    replaces=instructions.record_event,
    violates="no secret is in anything stored",
)
def logs_are_kept_raw(original: Original, ctx: Context, channel: Channel, text: str) -> None:
    """What a worker says is redacted, but what it prints is not."""
    if channel is Channel.NOTE:
        original(ctx, channel, text)
        return
    with ctx.write(TEAM) as db:
        db.add(EventRow(execution_id=ctx.principal, channel=channel, text=text))


@mutant(
    "delegation.redact-before-write/nothing-stored",
    replaces=redaction.redacted,
    violates="no secret is in anything stored",
)
def grants_are_kept_raw(original: Original, shape: Shape, real: bool = False) -> Any:
    """A grant is taken to hold only names, and is not redacted."""
    return shape if isinstance(shape, delegation.GiveGrant) else original(shape, real)


@mutant(
    "delegation.redact-before-write/nothing-stored",
    replaces=redaction.redacted,
    violates="no secret is in anything stored",
)
def files_are_kept_raw(original: Original, shape: Shape, real: bool = False) -> Any:
    """Records are redacted, but what goes into a worktree is not. No read of the server shows it."""
    return shape if isinstance(shape, Touch) else original(shape, real)


@mutant("delegation.export/reads-the-same", replaces=archives.everything, violates="the export holds every record")
def export_reads_one_page(original: Original, db: Unit) -> list[Any]:
    """Each kind is listed as a caller would list it, and the cursor is not followed."""
    kinds = groupby(original(db), key=type)
    return [each for _, records in kinds for each in islice(records, PageQuery().limit)]


@mutant("delegation.export/reads-the-same", replaces=archives.import_all, violates="a killed import stores all or none")
def import_commits_kind_by_kind(original: Original, ctx: Context, request: delegation.ImportAll) -> Any:
    """To keep transactions short, each kind of record has its own."""
    for kind in Kind:
        with ctx.write(TEAM) as db:
            records = [each for each in request.archive.records if each.kind == kind]
            if not db.count(TABLES[kind]):
                db.session.add_all(archives.row_of(archives.without_process(each)) for each in records)
    return original(ctx, request)
