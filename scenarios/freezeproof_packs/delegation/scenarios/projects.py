"""Workspaces, projects and repositories."""

from freezeproof.checks import Stage, check
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.engines import Act
from freezeproof_packs.delegation.contracts.operations import NOT_LINKED, OUTSIDE_GRANT
from freezeproof_packs.delegation.contracts.records import Project, Repository, Task, Workspace
from freezeproof_packs.delegation.scenarios import given, reads
from freezeproof_packs.delegation.scenarios.given import ALL_THAT_CAN_BE_GRANTED, WORK
from freezeproof_packs.delegation.scenarios.world import Remotes


@check("delegation.projects-span-repositories")
def a_task_works_in_a_repository_that_its_project_has(s: Stage) -> None:
    many, first, there = map(s.clause, ("many-to-many", "link-comes-first", "task-works-there"))
    member, site, docs = given.member(s), given.project(s, "site"), given.project(s, "docs")
    opening = delegation.open_task(
        idempotency_key=s.key(), project_id=site.id, brief="", assignees=[member.id], repository_id=docs.repository_id
    )
    first.refused("a repository of the workspace is not yet the project's", opening, NOT_LINKED)
    first.expect("no task is opened there", reads.every(s, Task), equals=[])

    for project, repository in ((site, "docs"), (site, "art"), (docs, "art"), (site, "docs"), (site, "site")):
        given.linked(s, project, repository)
    names, projects = {each.id: each.name for each in reads.every(s, Repository)}, reads.every(s, Project)
    many.expect(
        "each project has the repositories that were linked, once each",
        [[names.get(id) for id in (each.repository_id, *(each.linked_repository_ids or ()))] for each in projects],
        equals=[["site", "docs", "art"], ["docs", "art"]],
    )
    many.expect("a shared repository exists once", [*names.values()], equals=["site", "docs", "art"])
    workspaces = [each.id for each in reads.every(s, Workspace)]
    many.expect(
        "both projects are in the one workspace", [each.workspace_id for each in projects], equals=workspaces * 2
    )

    task = s.call(opening.but(idempotency_key=s.key()))
    there.expect(
        "a task has the repository that it names, or else its project's first",
        [task.repository_id, given.task(s, site).repository_id],
        equals=[docs.repository_id, site.repository_id],
    )
    on_the_first = given.dispatching(s, task, s.call(given.granting(s, member, WORK, site)))
    there.refused("a grant on the project's first repository is not enough", on_the_first, OUTSIDE_GRANT)
    given.started(s, task, there.call(given.granting(s, member, ALL_THAT_CAN_BE_GRANTED, docs))).do(Act(do="push"))
    there.expect("its work goes there", [each.repository for each in s.world(Remotes).pushes], equals=["docs"])
