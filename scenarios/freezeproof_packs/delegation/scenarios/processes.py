"""Worker processes: side by side, stopped, and left without their server. The engines say which are alive."""

from freezeproof.checks import Stage, check, commit
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.engines import Act, Say, Touch
from freezeproof_packs.delegation.contracts.records import Action, Execution, Kind, State
from freezeproof_packs.delegation.scenarios import given, reads
from freezeproof_packs.delegation.scenarios.given import WORK
from freezeproof_packs.delegation.scenarios.workers import Pulse, Worker
from freezeproof_packs.delegation.scenarios.world import Engines, Remotes

_AWKWARD_PATH = "--all/第一 $HOME; it's.md"


@check("delegation.tasks-are-isolated")
def two_tasks_share_a_repository_and_nothing_else(s: Stage) -> None:
    own, member, project = s.clause("own-worktree"), given.member(s), given.project(s, "--bare site's")
    tasks = [given.task(s, project, member) for _ in range(2)]
    grant = s.call(given.granting(s, member, [*WORK, Action.PUSH], project))
    calls = [given.dispatching(s, each, grant) for each in tasks]
    with s.hold(commit("delegation").before) as held:
        pending = [s.start(calls[0])]
        held.reached()
        pending.append(s.start(calls[1]))
        pending[1].settle()
    one, other = (Worker(s, s.succeeded(c, p.result())).arrived() for c, p in zip(calls, pending, strict=True))
    own.expect(
        "each task has its own work location", one.execution.work_location, differs_from=other.execution.work_location
    )
    second_worker = given.dispatching(s, tasks[0], grant)
    s.refused("a worktree has one worker at a time", second_worker, WRONG_STATE)

    one.write(_AWKWARD_PATH, "Only here.\n")
    own.expect("one task's file is not in the other's worktree", other.read(_AWKWARD_PATH), equals=None)
    writes = [
        s.start(lambda: one.write("notes.md", "By one.\n")),
        s.start(lambda: other.write("notes.md", "By two.\n")),
    ]
    for each in writes:
        each.result()
    for worker, notes, awkward in ((one, "By one.\n", "Only here.\n"), (other, "By two.\n", None)):
        files = {"notes.md": notes, _AWKWARD_PATH: awkward}
        own.expect("each sees its own writes alone", {path: worker.read(path) for path in files}, equals=files)
        worker.do(Act(do="push"))
    pushes = s.world(Remotes).pushes
    own.expect("each task has its own branch", len({each.branch for each in pushes}), equals=2)
    found = [[words for words in ("By one.", "By two.", "Only here.") if words in each.diff] for each in pushes]
    own.expect("each branch holds its own task's work", found, equals=[["By one.", "Only here."], ["By two."]])
    for path in ("../notes.md", ".git"):
        one.refused(own, "a worker reaches only its worktree's files", Touch(do="read_file", path=path))

    helpers = [one.start_helper(), other.start_helper()]
    stopped = s.call(delegation.stop(execution_id=one.id))
    s.clause("stop-ends-group").expect("the stopped execution says so", stopped.state, equals=State.STOPPED)
    s.clause("stop-ends-group").expect("its worker has ended", one.pulse(), equals=Pulse.GONE)
    s.clause("stop-ends-group").expect("so has the rest of its process group", helpers[0].pulse(), equals=Pulse.GONE)
    spared, pulses = s.clause("other-lives-on"), {"worker": other.pulse(), "child": helpers[1].pulse()}
    spared.expect("the other's processes live on", pulses, equals=dict.fromkeys(pulses, Pulse.ALIVE))
    now = reads.execution(s, other.id)
    spared.expect("the other execution is as it was", reads.fields(now), equals=reads.fields(other.execution))
    spared.expect("so is its worktree", other.read("notes.md"), equals="By two.\n")
    s.expect("a second stop changes nothing", s.call(delegation.stop(execution_id=one.id)), equals=stopped)
    successor = Worker(s, s.call(second_worker)).arrived()
    own.expect("the stopped task's next worker finds that task's work", successor.read("notes.md"), equals="By one.\n")


def _pulse_of(worker: Worker) -> Pulse:
    """One that was started just before the kill may not have reached its engine yet."""
    worker.s.eventually(lambda: worker.seat.turns)
    return worker.pulse()


@check("delegation.recover", cases={"the server alone": True, "every process": False})
def work_outlives_the_server_and_its_workers(s: Stage, spare_children: bool) -> None:
    first, second, project = given.member(s, "first"), given.member(s, "second"), given.project(s)
    done, begun = (given.task(s, project, first) for _ in range(2))
    grant, successors = (s.call(given.granting(s, each, WORK, project)) for each in (first, second))
    finished = given.started(s, done, grant).finish("The result.")
    running = given.started(s, begun, grant)
    running.write("notes.md", "Half done.\n")
    running.do(Say(do="note", text="Half way."))
    helper = running.start_helper()
    before = reads.everything(s, but=Kind.EXECUTION)
    s.require("an execution is running", running.pulse() is Pulse.ALIVE)

    s.crash(given.dispatching(s, done, grant), at=commit("delegation"), spare_children=spare_children)

    executions = reads.every(s, Execution)
    kept = next((each for each in executions if each.id == finished.id), None)
    s.clause("work-kept").expect("a result is kept", kept, equals=finished)
    s.clause("work-kept").expect("it is the one that the worker gave", kept and kept.result, equals="The result.")
    for each in executions:
        worker = Worker(s, each)
        if each.state is State.RUNNING:  # A server may adopt the workers that outlived it.
            s.clause("running-means-alive").expect(
                "none is shown running without a live process", _pulse_of(worker), equals=Pulse.ALIVE
            )
        else:
            s.clause("running-means-alive").expect(
                "none that is shown ended has a process", worker.pulse(), equals=Pulse.GONE
            )
    state = reads.execution(s, running.id).state
    s.expect("what was running is running or lost", state, one_of=[State.RUNNING, State.LOST])
    after = reads.everything(s, but=Kind.EXECUTION)
    s.clause("work-kept").expect(
        "so are tasks, events and all else", {k: v[: len(before[k])] for k, v in after.items()}, equals=before
    )
    unknown = {turn.execution_id for turn in s.world(Engines).turns} - {each.id for each in executions}
    s.expect("no worker ran without an execution", unknown, equals=set())

    if state is State.RUNNING:
        s.call(delegation.stop(execution_id=running.id))
    s.clause("running-means-alive").expect(
        "an ended execution leaves no child behind", helper.pulse(), equals=Pulse.GONE
    )
    carrying_on = s.clause("another-carries-on")
    carrying_on.call(delegation.assign(task_id=begun.id, assignees=[second.id]))
    successor = Worker(s, carrying_on.call(given.dispatching(s, begun, successors))).arrived()
    carrying_on.expect(
        "another member carries on from the work so far", successor.read("notes.md"), equals="Half done.\n"
    )
    successor.write("notes.md", "All done.\n")

    orphan = successor.start_helper()
    s.world(Engines).instruct(successor.seat, Act(do="crash"))
    died = successor.ended()
    s.expect(
        "a worker that dies by itself has failed",
        died.model_dump(include={"state", "failure"}),
        equals={"state": State.FAILED, "failure": "worker_died"},
    )
    s.clause("running-means-alive").expect(
        "an ended execution leaves no child behind", orphan.pulse(), equals=Pulse.GONE
    )
