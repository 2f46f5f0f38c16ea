"""Export and import. An archive is a caller's word, so it is held to the rules that made its records."""

from collections.abc import Iterator, Sequence

from sqlalchemy.exc import IntegrityError

from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.values import Record
from freezeproof_contracts.versions import V2
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.operations import BAD_ARCHIVE, NOT_EMPTY, Archive, Imported
from freezeproof_packs.delegation.contracts.records import (
    SHAPES,
    AnyRecord,
    Execution,
    Grant,
    Kind,
    KnowledgeEntry,
    Project,
    Scope,
    State,
    Task,
)
from freezeproof_packs.delegation.reference import rules, skills
from freezeproof_packs.delegation.reference.callers import GuardedHandlers, post_of
from freezeproof_packs.delegation.reference.store import TABLES, TEAM, DelegationRow
from freezeproof_reference.kit import Context, Unit

_REFERENCES = {
    "workspace_id": Kind.WORKSPACE,
    "repository_id": Kind.REPOSITORY,
    "project_id": Kind.PROJECT,
    "member_id": Kind.MEMBER,
    "task_id": Kind.TASK,
    "grant_id": Kind.GRANT,
    "parent_id": Kind.GRANT,
    "execution_id": Kind.EXECUTION,
}
_YEARS = range(2, 9999)  # A time in these has a UTC form whatever its offset.
handles = GuardedHandlers()


@handles(delegation.export_all)
def export_all(ctx: Context, _: delegation.ExportAll) -> Archive:
    with ctx.read() as db:
        rules.require_owner(post_of(ctx, db))
        return Archive.model_validate({"format": "freezeproof.delegation-archive/1", "records": everything(db)})


def everything(db: Unit) -> list[Record]:
    return [SHAPES[kind].model_validate(row) for kind in Kind for row in db.all(TABLES[kind])]


@handles(delegation.import_all)
def import_all(ctx: Context, request: delegation.ImportAll) -> Imported:
    records = [without_process(each) for kind in Kind for each in request.archive.records if each.kind == kind]
    try:
        with ctx.write(TEAM) as db:
            rules.require_owner(post_of(ctx, db))
            require_sound(records, ctx.tenant)
            if ctx.speaks(V2):
                require_linked(records)
            if (present := everything(db)) and present != records:
                raise NOT_EMPTY("import into a tenant that has no records")
            for record in [] if present else records:
                db.session.add(row_of(record))
                db.session.flush()
    except IntegrityError:
        raise BAD_ARCHIVE("an id, key, name or work location is taken") from None
    return Imported(records=len(records))


def without_process(record: AnyRecord) -> AnyRecord:
    running = isinstance(record, Execution) and record.state is State.RUNNING
    return record.model_copy(update={"state": State.LOST}) if running else record


def row_of(record: AnyRecord) -> DelegationRow:
    return TABLES[Kind(record.kind)](**{name: value for name, value in record if name != "kind"})


def require_sound(records: Sequence[AnyRecord], tenant: str) -> None:
    earlier: dict[tuple[str, str], AnyRecord] = {}
    for record in records:
        for fault in _faults(record, tenant, earlier):
            raise BAD_ARCHIVE(f"{record.kind} {record.id}: {fault}")
        earlier[record.kind, record.id] = record


def _faults(record: AnyRecord, tenant: str, earlier: dict[tuple[str, str], AnyRecord]) -> Iterator[str]:
    if record.tenant != tenant:
        yield "it is another tenant's"
    if record.created_at.year not in _YEARS or record.updated_at.year not in _YEARS:
        yield "its times are out of range"
    yield from (f"{name} {fault}" for name, fault in record.disagreements().items())
    yield from (f"no {kind} {id} comes before it" for kind, id in _references(record) if (kind, id) not in earlier)
    if isinstance(record, Grant) and isinstance(parent := earlier.get((Kind.GRANT, record.parent_id or "")), Grant):
        try:
            rules.require_within(parent, record)
        except Refusal as refusal:
            yield refusal.problem.detail
    if isinstance(record, KnowledgeEntry):
        yield from _entry_faults(record, earlier)


def require_linked(records: Sequence[AnyRecord]) -> None:
    """Version 1.0 takes a task in any repository, so this is apart from `require_sound`, which must come first."""
    projects = (each for each in records if isinstance(each, Project))
    linked = {each.id: [each.repository_id, *(each.linked_repository_ids or ())] for each in projects}
    for id, repositories in linked.items():
        if len({*repositories}) < len(repositories):
            raise BAD_ARCHIVE(f"project {id}: it has a repository twice")
    for record in records:
        if isinstance(record, Task) and record.repository_id not in linked[record.project_id]:
            raise BAD_ARCHIVE(f"task {record.id}: its repository is not one of its project's")


def _entry_faults(entry: KnowledgeEntry, earlier: dict[tuple[str, str], AnyRecord]) -> Iterator[str]:
    for id in entry.evidence or ():
        if isinstance(cited := earlier.get((Kind.EXECUTION, id)), Execution) and cited.member_id != entry.member_id:
            yield "its evidence is another member's work"
    if entry.skill_name or entry.skill_description:  # The name will be that of a folder.
        try:
            name, description, _ = skills.read_skill(entry.text)
        except Refusal as refusal:
            yield refusal.problem.detail
        else:
            if (entry.scope, entry.skill_name, entry.skill_description) != (Scope.SKILL, name, description):
                yield "it is not the skill that its text describes"


def _references(record: AnyRecord) -> Iterator[tuple[Kind, str]]:
    yield from ((_REFERENCES[name], value) for name, value in record if name in _REFERENCES and value)
    match record:
        case Project():
            yield from ((Kind.REPOSITORY, each) for each in record.linked_repository_ids or ())
        case Task():
            yield from ((Kind.MEMBER, each) for each in record.assignees)
        case Grant():
            yield from ((Kind.REPOSITORY, each) for each in record.resources)
        case KnowledgeEntry():
            yield from ((Kind.EXECUTION, each) for each in (*record.uses, *(record.evidence or ())))
