"""Mistakes about the repositories' host, and about which repository is meant."""

from typing import Any

from freezeproof_contracts.problems import UNAVAILABLE, Refusal
from freezeproof_mutants import Original, mutant
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.records import Action
from freezeproof_packs.delegation.contracts.remotes import HostOutput
from freezeproof_packs.delegation.reference import callers, host, rules, service
from freezeproof_packs.delegation.reference.store import GrantRow, ProjectRow
from freezeproof_reference.kit import Context

_HOST = "delegation.host-is-read-only"
_OFFLINE = "delegation.works-without-the-remote"
_PROJECTS = "delegation.projects-span-repositories"


@mutant(f"{_HOST}/listed-reads-pass", replaces=host.send, violates="each listed read gets the host's output")
def options_are_dropped(original: Original, ctx: Context, repository: str, command: str) -> Any:
    """To be safe, only the words before the first option are sent."""
    return original(ctx, repository, command.partition(" --")[0])


@mutant(f"{_HOST}/nothing-else-passes", replaces=rules.require_read_only, violates="the host receives none of it")
def only_the_verb_is_checked(original: Original, command: str) -> None:
    """Whatever follows a listed read is let through, even `--repo`."""
    original(" ".join(command.split(" ")[:2]))


@mutant(f"{_HOST}/grant-comes-first", replaces=rules.require_action, violates="the host hears nothing of it")
def reading_is_allowed_anywhere(
    original: Original, grant: GrantRow, action: Action, repository_id: str | None = None
) -> None:
    """A read harms nothing, so its repository is not compared with the grant."""
    original(grant, action, None if action is Action.READ else repository_id)


@mutant(
    f"{_HOST}/refusal-recorded", replaces=callers.record_refusal, violates="each refusal is recorded, with who tried it"
)
def a_refused_write_is_only_a_typo(
    original: Original, ctx: Context, attempted: str, key: str | None, refusal: Refusal
) -> None:
    """A command that is not listed is taken for a bad request, and leaves no record."""
    if not refusal.is_(delegation.NOT_READ_ONLY):
        original(ctx, attempted, key, refusal)


@mutant(
    f"{_OFFLINE}/local-work-goes-on",
    replaces=service.link_repository,
    violates="a valid delegation.link_repository succeeds",
    refuses=UNAVAILABLE,
)
def a_repository_is_looked_up_first(original: Original, ctx: Context, request: delegation.LinkRepository) -> Any:
    """The host is asked whether a repository exists before it is linked."""
    host.send(ctx, request.repository, "repo view")
    return original(ctx, request)


@mutant(f"{_OFFLINE}/failure-is-told", replaces=host.send, violates="a read of the host is refused as unavailable")
def an_absent_host_has_nothing_to_say(original: Original, ctx: Context, repository: str, command: str) -> Any:
    """The host is optional, so its failure is an empty output, which reads as no issues."""
    try:
        return original(ctx, repository, command)
    except Refusal:
        return HostOutput(output="")


@mutant(
    f"{_PROJECTS}/many-to-many",
    replaces=service.link,
    violates="each project has the repositories that were linked, once each",
)
def a_link_replaces_the_last(original: Original, project: ProjectRow, repository_id: str) -> None:
    """A project has room for one further repository."""
    if repository_id != project.repository_id:
        project.linked_repository_ids = [repository_id]


@mutant(
    f"{_PROJECTS}/link-comes-first",
    replaces=rules.repository_for,
    violates="a repository of the workspace is not yet the project's",
)
def any_repository_will_do(original: Original, project: ProjectRow, asked: str | None) -> str:
    """The links are only shown, and never enforced."""
    return asked or project.repository_id


@mutant(
    f"{_PROJECTS}/task-works-there",
    replaces=rules.repository_for,
    violates="a task has the repository that it names, or else its project's first",
)
def every_task_works_in_the_first(original: Original, project: ProjectRow, asked: str | None) -> str:
    """The named repository is checked, and then not used."""
    original(project, asked)
    return project.repository_id
