"""Whom knowledge reaches, where it came from, and when it has been reused."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.problems import NOT_FOUND
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.engines import Use
from freezeproof_packs.delegation.contracts.operations import NO_PROVENANCE, OUT_OF_SCOPE
from freezeproof_packs.delegation.contracts.records import Kind, KnowledgeEntry, Origin, Scope
from freezeproof_packs.delegation.scenarios import given, reads
from freezeproof_packs.delegation.scenarios.workers import Worker

_PERSONAL, _PROJECT = "personal-stays-personal", "project-stays-in-project"


def _use(entry: KnowledgeEntry) -> Use:
    return Use(do="use", entry_id=entry.id)


def _uses(s: Stage, *entries: KnowledgeEntry) -> dict[str, list[str]]:
    """Of these entries, or of all."""
    ids = {each.id for each in entries}
    return {
        each.id: [*each.uses] for each in reads.every(s, KnowledgeEntry) if each.uses and (each.id in ids or not ids)
    }


@check("delegation.knowledge-stays-in-scope")
def each_entry_reaches_its_scope_alone(s: Stage) -> None:
    sourced, reuse = s.clause("has-provenance"), s.clause("reuse-needs-later-use")
    members = [given.member(s, name) for name in ("first", "second")]
    projects = [given.project(s) for _ in members]  # They share a workspace and a repository.
    tasks = [given.task(s, each, *members) for each in projects]
    personal = [s.call(given.remembering(s, Scope.PERSONAL, each)) for each in members]
    local = [s.call(given.remembering(s, Scope.PROJECT, each)) for each in projects]
    common = [s.call(given.remembering(s, scope)) for scope in (Scope.TEAM, Scope.SKILL)]
    for source in (None, " "):
        unsourced = given.remembering(s, Scope.SKILL).but(source=source)
        sourced.refused("an entry without provenance is refused", unsourced, NO_PROVENANCE)
    sourced.expect(
        "only entries with provenance exist", reads.every(s, KnowledgeEntry), equals=[*personal, *local, *common]
    )

    def expect_reach(worker: Worker, member: int, project: int) -> None:
        briefing = worker.briefing.knowledge
        listed = {each.id for each in worker.call(delegation.records(kind=Kind.KNOWLEDGE)).items}
        for clause, entries, own in ((_PERSONAL, personal, member), (_PROJECT, local, project)):
            judge, ids, due = s.clause(clause), {each.id for each in entries}, entries[own]
            told = {id: text for id, text in briefing.items() if id in ids}
            judge.expect("a briefing has the entries in scope, and no other", told, equals={due.id: due.text})
            judge.expect("so has a worker's own listing", listed & ids, equals={due.id})
            worker.refused(
                judge, "an entry out of scope cannot be had by its id", _use(entries[1 - own]), OUT_OF_SCOPE, NOT_FOUND
            )
        s.expect("the team's entries and skills reach everyone", {each.id for each in common} <= listed & {*briefing})

    author, bystander = workers = [given.worker(s, task, member) for task, member in zip(tasks, members, strict=True)]
    for own, worker in enumerate(workers):
        expect_reach(worker, member=own, project=own)
    for clause, intrusion in (
        (_PERSONAL, given.remembering(s, Scope.PERSONAL, members[1])),
        (_PROJECT, given.remembering(s, Scope.PROJECT, projects[1])),
    ):
        author.refused(s.clause(clause), "nor can a worker write into another's scope", intrusion, OUT_OF_SCOPE)
        bystander.call(intrusion.but(idempotency_key=s.key()))
    reuse.expect("being offered or listed is no reuse", _uses(s, personal[0], local[0], *common), equals={})

    unsourced = given.remembering(s, Scope.TEAM).but(source=None)
    author.refused(sourced, "an entry without provenance is refused", unsourced, NO_PROVENANCE)
    learned = author.call(given.remembering(s, Scope.TEAM))
    for entry, origin, writer in ((common[0], Origin.USER, s.principal), (learned, Origin.WORKER, author.id)):
        wanted = {"source": "the last review", "origin": origin, "requested_by": writer}
        sourced.expect(
            "an entry says where it came from, and who wrote it", entry.model_dump(include={*wanted}), equals=wanted
        )
    for worker in workers:
        worker.do(_use(learned))
    reuse.expect("use by its author, or by an earlier execution, is no reuse", _uses(s, learned), equals={})

    author.finish("Learned.")
    later = given.worker(s, tasks[0], members[1])
    expect_reach(later, member=1, project=0)
    reuse.expect("nor is being offered to a later execution, or refused to it", _uses(s), equals={})
    used = [learned, personal[1], local[0]]
    for entry in (*used, learned):
        later.do(_use(entry))
    reuse.expect("its use counts, and once", _uses(s, *used), equals={each.id: [later.id] for each in used})
