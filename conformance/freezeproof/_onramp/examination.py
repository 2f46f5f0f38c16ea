"""Examines the machine and a backend, in the order in which a run would meet their faults."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import replace

from freezeproof._engine.backend_file import Backend
from freezeproof._engine.building import FailedBuild, build
from freezeproof._engine.catalogue import Choice
from freezeproof._engine.jobs import open_workspace
from freezeproof._engine.plan import Wish, make_plan
from freezeproof._errors import UsageError
from freezeproof._evidence.runs import Grade
from freezeproof._onramp import controls
from freezeproof._onramp.commits import examine_commits
from freezeproof._onramp.findings import Fatal, Finding, fault, note, ok
from freezeproof._onramp.machine import examine_machine
from freezeproof._onramp.stepping import SteppedProcess
from freezeproof._text import redact
from freezeproof_contracts.control import Description
from freezeproof_faults._workspace import Workspace


def examine(backend: Backend, grade: Grade) -> Iterator[Finding]:
    wish = Wish(backend, Choice(), Grade.QUICK, seed=1)
    yield from examine_machine(backend, grade)
    try:
        sources = build(backend)
    except FailedBuild as error:
        yield fault("build", str(error), "Install what `build` needs, and run that command by hand until it works.")
        yield note("the rest", "not tried until that is fixed")
        return
    if not sources:
        remedy = 'Name its code in the backend file, such as sources = ["src/**"].'
        yield note("sources", "none are named, so evidence cannot be bound to the code", remedy)
    with ExitStack() as resources:
        try:
            workspace = resources.enter_context(open_workspace(wish.grade, postgres=wish.needs_postgres))
        except UsageError:
            yield note("the rest", "not tried, since the backend's store is PostgreSQL")
            return
        for finding in examine_backend(wish, workspace):
            yield replace(finding, seen=redact(finding.seen, workspace.secrets))


def examine_backend(wish: Wish, workspace: Workspace) -> Iterator[Finding]:
    try:
        with ExitStack() as resources:
            described, claimed = yield from _examine_process(SteppedProcess(wish, workspace, resources))
    except Fatal as fatal:
        yield fatal.finding
        yield note("the rest", "not tried until that is fixed")
        return
    yield from examine_commits(make_plan(replace(wish, choice=Choice(modules=tuple(claimed))), described), workspace)


def _examine_process(process: SteppedProcess) -> Generator[Finding, None, tuple[Description, list[str]]]:
    yield process.start()
    described = controls.description_of(process)
    claimed = controls.claimed_modules(process, described)
    yield controls.examine_operations(described, claimed)
    yield from controls.examine_tokens(process)
    yield from controls.examine_controls(process, described, claimed)
    yield process.kill()
    process.restart()
    if controls.description_of(process).boot_id == described.boot_id:
        remedy = "Make a random `boot_id` at each start. In an `app`, make it in the factory: an import happens once."
        yield fault("restart", "it has the same boot id as before, so no kill can be counted", remedy)
    else:
        yield ok("restart", "it comes back on the same stores, with a new boot id")
    return described, claimed
