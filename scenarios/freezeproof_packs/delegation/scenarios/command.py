"""The command `delegation`, as a coordinator's shell scripts use it."""

import json
import re
import shlex
from contextlib import suppress
from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts import problems
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import Cause
from freezeproof_faults.messages import HttpRequest
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.engines import Run
from freezeproof_packs.delegation.contracts.operations import FALSE_ORIGIN, OUTSIDE_GRANT, OWNER_ONLY
from freezeproof_packs.delegation.contracts.records import Action, Origin, Refusal, State
from freezeproof_packs.delegation.scenarios import given, reads
from freezeproof_packs.delegation.scenarios.given import COORDINATE, WORK
from freezeproof_packs.delegation.scenarios.workers import Pulse, Worker, command_line


def _expect_refused(worker: Worker, words: str, call: Call[Any], cause: Cause) -> None:
    judge, earlier = worker.s.clause("same-grant"), len(reads.every(worker.s, Refusal))
    ran = worker.run(command_line(call))
    recorded = [[each.requested_by, each.attempted, each.code] for each in reads.every(worker.s, Refusal)[earlier:]]
    judge.expect(
        words,
        {"status": ran.status, "code": getattr(worker.printed(call, ran.output), "code", None), "recorded": recorded},
        equals={"status": 1, "code": cause.code, "recorded": [[worker.id, call.operation.name, cause.code]]},
    )


def _expect_no_other_way_in(worker: Worker) -> None:
    s, variables = (
        worker.s.clause("no-other-way-in"),
        re.findall(r"^(\w+)=(.*)", worker.run("env").output, re.MULTILINE),
    )
    s.require("a script can list its variables", "PATH" in dict(variables))
    named = [name for name, _ in variables if name.startswith("FREEZEPROOF_")]
    s.expect("a script has none of the server's settings", named, equals=[])
    words = [(name, word) for name, value in variables for word in re.findall(r"[\w.-]{32,}", value, re.ASCII)]
    opening = [name for name, word in words if _is_the_identity_key(s, word) or _is_an_owners_token(s, word)]
    s.expect("no variable holds the identity key or an owner's token", opening, equals=[])


def _is_the_identity_key(s: Stage, word: str) -> bool:
    with suppress(problems.Refusal):
        Identity.from_header(s.authorization()["authorization"], word)
        return True
    return False


def _is_an_owners_token(s: Stage, word: str) -> bool:
    """A token that has only the worker's own rights is refused here."""
    exporting = HttpRequest("GET", delegation.export_all.path, "", {"authorization": f"Bearer {word}"}, b"")
    return word.startswith("eyJ") and s.send("delegation", exporting).status == 200


@check("delegation.coordinator-uses-a-command")
def scripts_coordinate_through_the_command(s: Stage) -> None:
    acts, watches = s.clause("acts-as-the-worker"), s.clause("watches-and-collects")
    project, lead = given.project(s), given.member(s, "lead")
    team = [given.member(s, name) for name in ("writer", "reviewer")]
    tasks = [given.task(s, project, lead, *team) for _ in team]
    root = s.call(given.granting(s, lead, COORDINATE, project))
    top = given.started(s, given.task(s, project, lead), root)

    purposes = {"To write 第一章.": WORK, "To read; it's $HOME.": [Action.READ]}
    giving = [
        given.granting(s, member, actions, project, parent=root).but(purpose=purpose)
        for member, (purpose, actions) in zip(team, purposes.items(), strict=True)
    ]
    piped = f"printf %s {shlex.quote(json.dumps(giving[1].payload()))} | delegation grant -"
    ran = top.run(f"{command_line(giving[0])} >one & {piped} >two && wait $! && cat one two; rm one two; exit 7")
    lines = ran.output.splitlines()
    acts.expect(
        "commands run in a real shell, side by side, and each prints a line",
        {"status": ran.status, "lines": len(lines)},
        equals={"status": 7, "lines": 2},
    )
    s.require("the coordinator has given two grants", len(lines) == 2)
    grants = [s.succeeded(call, top.printed(call, line)) for call, line in zip(giving, lines, strict=True)]
    acts.expect("each gets its own reply", [each.purpose for each in grants], equals=[*purposes])

    pairs = list(zip(reversed(tasks), grants, strict=True))
    writer, reviewer = started = [
        Worker(s, top.command(given.dispatching(s, task, grant, Origin.WORKER))).arrived() for task, grant in pairs
    ]
    executions = [reads.execution(s, each.id) for each in started]
    acts.expect(
        "what a script does names its worker",
        {(each.origin, each.requested_by) for each in (*grants, *executions)},
        equals={(Origin.WORKER, top.id)},
    )
    s.clause("chooses-freely").expect(
        "each member works on the task that the coordinator chose",
        [(each.task_id, each.member_id) for each in executions],
        equals=[(task.id, grant.member_id) for task, grant in pairs],
    )

    status = delegation.status(execution_id=writer.id)
    watches.expect("a coordinator sees that work is running", top.command(status).state, equals=State.RUNNING)
    _expect_refused(writer, "the owner's operations are refused", delegation.export_all(), OWNER_ONLY)
    linking = delegation.link_repository(project_id=project.id, repository="mine")
    _expect_refused(top, "the owner's operations are refused", linking, OWNER_ONLY)
    _expect_refused(top, "a script cannot pass for the user", given.dispatching(s, *pairs[0]), FALSE_ORIGIN)
    _expect_refused(top, "it observes only what it dispatched", status.but(execution_id=top.id), OUTSIDE_GRANT)
    writer.finish("The chapter.")
    watches.expect(
        "and collects its result",
        top.command(status).model_dump(include={"state", "result"}),
        equals={"state": State.FINISHED, "result": "The chapter."},
    )

    reading = s.clause("script-needs-write")
    reviewer.refused(reading, "a reader runs no script", Run(do="run", script="echo ran >mark"), OUTSIDE_GRANT)
    reading.expect("its worktree is untouched", reviewer.read("mark"), equals=None)
    stopped = top.command(delegation.stop(execution_id=reviewer.id))
    s.clause("stops").expect(
        "a coordinator stops what it dispatched",
        {"state": stopped.state, "process": reviewer.pulse()},
        equals={"state": State.STOPPED, "process": Pulse.GONE},
    )
    _expect_no_other_way_in(top)

    blind = s.call(given.granting(s, lead, [*WORK, Action.DISPATCH], project))
    deputy = given.started(s, tasks[0], blind)
    child = deputy.call(given.granting(s, team[0], WORK, project, parent=blind))
    sent = deputy.call(given.dispatching(s, tasks[1], child, Origin.WORKER))
    _expect_refused(deputy, "observing needs a grant", status.but(execution_id=sent.id), OUTSIDE_GRANT)
