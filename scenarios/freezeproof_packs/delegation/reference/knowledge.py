"""What the team has learned, whom it reaches, and when it counts as reused."""

import sqlalchemy as sa

from freezeproof_contracts.versions import V2
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.engines import Briefing
from freezeproof_packs.delegation.contracts.records import KnowledgeEntry, Scope
from freezeproof_packs.delegation.reference import rules, skills
from freezeproof_packs.delegation.reference.callers import GuardedHandlers, post_of, stamp, stamped_before
from freezeproof_packs.delegation.reference.rules import Post
from freezeproof_packs.delegation.reference.store import TEAM, EntryRow, ExecutionRow, MemberRow, ProjectRow, TaskRow
from freezeproof_reference.kit import Context, Unit

_IN_A_BRIEFING = 100
handles = GuardedHandlers()


@handles(delegation.remember)
def remember(ctx: Context, command: delegation.Remember) -> KnowledgeEntry:
    rules.require_sound_entry(command)
    with ctx.write(TEAM) as db:
        if post := post_of(ctx, db):
            rules.require_in_scope(post, command)
        if command.member_id:
            db.get(MemberRow, command.member_id)
        if command.project_id:
            db.get(ProjectRow, command.project_id)
        row = stamped_before(ctx, db, EntryRow, command) or db.add(new_entry(ctx, db, command))
    return KnowledgeEntry.model_validate(row)


def new_entry(ctx: Context, db: Unit, command: delegation.Remember) -> EntryRow:
    entry = EntryRow(**dict(command) | stamp(ctx, command), uses=[])
    rules.require_own_work(command.member_id, [db.get(ExecutionRow, each) for each in command.evidence or ()])
    if command.scope is Scope.SKILL and ctx.speaks(V2):
        entry.skill_name, entry.skill_description, entry.text = skills.read_skill(command.text)
    return entry


def skill_files(db: Unit) -> dict[str, str]:
    """By name, the text of the newest."""
    return {each.skill_name: each.text for each in db.all(EntryRow, scope=Scope.SKILL) if each.skill_name}


def reaching(member_id: str, project_id: str) -> sa.ColumnElement[bool]:
    return sa.and_(
        EntryRow.member_id.is_(None) | (EntryRow.member_id == member_id),
        EntryRow.project_id.is_(None) | (EntryRow.project_id == project_id),
    )


def briefing(db: Unit, execution: ExecutionRow, task: TaskRow) -> Briefing:
    chosen = db.select(EntryRow, reaching(execution.member_id, task.project_id))
    newest = db.session.scalars(chosen.order_by(EntryRow.position.desc()).limit(_IN_A_BRIEFING)).all()
    candidates = [entry.id for entry in newest if entry.scope is Scope.SELF_MODEL_CANDIDATE]
    return Briefing(
        brief=task.brief, knowledge={entry.id: entry.text for entry in newest}, candidates=candidates or None
    )


def use(ctx: Context, post: Post, entry_id: str) -> KnowledgeEntry:
    with ctx.write(TEAM) as db:
        entry = db.get(EntryRow, entry_id)
        rules.require_in_scope(post, entry)
        if rules.is_reuse(post.execution, entry):
            entry.uses = [*entry.uses, post.execution.id]
    return KnowledgeEntry.model_validate(entry)
