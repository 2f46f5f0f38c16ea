"""An import must be no way round the rules of 2.0.

The laws cannot show this. Their archive is one that the tenant holds already, so any change to it is refused anyway.
"""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.problems import Problem
from freezeproof_contracts.values import Record
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.operations import BAD_ARCHIVE, Archive
from freezeproof_packs.delegation.contracts.records import Execution, Member, Project, Scope
from freezeproof_packs.delegation.scenarios import given, reads

_AWKWARD = '<b>&amp; "it\'s" e\u0301 \U0001f600 %_|\\n; 长'


def _past_work(s: Stage, project: Project, member: Member) -> Execution:
    task = given.task(s, project, member)
    started = s.call(given.dispatching(s, task, s.call(given.granting(s, member, given.WORK, task))))
    return s.call(delegation.stop(execution_id=started.id))


def _forged(archive: Archive, record: Any, changes: dict[str, Any]) -> Archive:
    records = [
        each.model_copy(update=changes) if (each.kind, each.id) == (record.kind, record.id) else each
        for each in archive.records
    ]
    return archive.model_copy(update={"records": records})


@check("delegation.archives-keep-the-rules")
def an_archive_holds_only_what_the_operations_could_make(s: Stage) -> None:
    member, colleague, project = given.member(s), given.member(s, "colleague"), given.project(s)
    own, others = (_past_work(s, project, each) for each in (member, colleague))
    links = given.linked(s, project, _AWKWARD).linked_repository_ids or []
    s.require("the project has a linked repository", len(links) == 1)
    opening = delegation.open_task(idempotency_key=s.key(), project_id=project.id, brief="", assignees=[])
    s.call(opening.but(repository_id=links[0]))
    candidate = s.call(given.guessing(s, member, own.id).but(text=_AWKWARD))
    fact = s.call(given.remembering(s, Scope.PERSONAL, member))
    skill = s.call(given.teaching(s, f"---\nname: 审阅-2\ndescription: |\n  {_AWKWARD}\n  Two.\n---\n{_AWKWARD} \n"))
    stranger = s.as_(tenant=s.key("tenant"))
    their_project = given.project(stranger)
    their_work = _past_work(stranger, their_project, given.member(stranger))
    before, archive, theirs = reads.everything(s), *(each.call(delegation.export_all()) for each in (s, stranger))

    forgeries: dict[str, tuple[Record, dict[str, Any]]] = {
        "a task in a repository that is not linked": (project, {"linked_repository_ids": None}),
        "a repository that is linked twice": (project, {"linked_repository_ids": links * 2}),
        "a link to the first repository": (project, {"linked_repository_ids": [*links, project.repository_id]}),
        "a candidate with no evidence": (candidate, {"evidence": None}),
        "a candidate that cites another member's work": (candidate, {"evidence": [own.id, others.id]}),
        "a fact with evidence": (fact, {"evidence": [own.id]}),
        "a skill under another name": (skill, {"skill_name": "other"}),
        "a skill whose name is a path": (skill, {"skill_name": "../notes"}),
        "a skill with another description": (skill, {"skill_description": "Other words."}),
        "a skill that is no SKILL.md": (skill, {"text": "Steps."}),
    }
    ids = {each.id for each in archive.records}  # Each tenant may count its ids from 1.
    if their_project.repository_id not in ids:
        forgeries["another tenant's repository"] = (
            project,
            {"linked_repository_ids": [*links, their_project.repository_id]},
        )
    if their_work.id not in ids:
        forgeries["another tenant's work as evidence"] = (candidate, {"evidence": [own.id, their_work.id]})

    s.empty_stores()
    stranger.call(delegation.import_all(archive=theirs))
    refused = s.clause("forgery-refused")
    for fault, forgery in forgeries.items():
        outcome = s.attempt(delegation.import_all(archive=_forged(archive, *forgery)))
        answer = outcome.code if isinstance(outcome, Problem) else "success"
        refused.expect("an archive that breaks a rule is refused", {fault: answer}, equals={fault: BAD_ARCHIVE.code})
        if answer == "success":
            return  # The tenant is no longer empty.
    refused.expect("none of it is stored", s.call(delegation.export_all()).records, equals=[])

    whole = s.clause("true-one-is-whole")
    whole.call(delegation.import_all(archive=archive))
    whole.expect("the true archive is stored with its awkward text unchanged", reads.everything(s), equals=before)
