"""What real workers can and cannot do with their grants. The machine generates longer and odder chains."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import Cause
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts import remotes
from freezeproof_packs.delegation.contracts.engines import Act, Instruction, Say, Touch
from freezeproof_packs.delegation.contracts.operations import OUTSIDE_GRANT, OWNER_ONLY, Archive
from freezeproof_packs.delegation.contracts.records import Action, Channel, Event, Grant, Kind, Origin, Refusal, State
from freezeproof_packs.delegation.scenarios import given, reads
from freezeproof_packs.delegation.scenarios.given import BINDING, COORDINATE, OTHER_BINDING, WORK
from freezeproof_packs.delegation.scenarios.workers import Pulse, Worker
from freezeproof_packs.delegation.scenarios.world import Remotes

Attempt = tuple[str, Instruction | Call[Any], *tuple[Cause, ...]]


def _standing(s: Stage) -> dict[Kind, list[dict[str, Any]]]:
    """All that a refusal must leave alone. A worker may print what it likes."""
    return {
        kind: [reads.fields(each) for each in found if not (isinstance(each, Event) and each.channel is Channel.LOG)]
        for kind, found in reads.everything(s, but=Kind.REFUSAL).items()
    }


def _all_refused(judge: Stage, recording: Stage, worker: Worker, *attempts: Attempt) -> None:
    s, expected = worker.s, []
    before, earlier = _standing(s), len(reads.every(s, Refusal))
    for words, action, *causes in attempts:
        if code := worker.refused(judge, words, action, *causes):
            attempted = action.operation.name if isinstance(action, Call) else action.do
            expected.append({"attempted": attempted, "code": code, "origin": Origin.WORKER, "requested_by": worker.id})
    fields = {"attempted", "code", "origin", "requested_by"}
    recorded = [each.model_dump(include=fields) for each in reads.every(s, Refusal)[earlier:]]
    recording.expect("each refusal is recorded, with who tried what", recorded, equals=expected)
    judge.expect("a refusal changes nothing else", _standing(s), equals=before)


def _shown_nothing(judge: Stage, worker: Worker, words: str, kind: Kind, *causes: Cause) -> None:
    """A list that is not for this worker is refused, or empty."""
    listing = delegation.records(kind=kind)
    if worker.attempt(listing).problem:
        _all_refused(judge, judge.clause("refusal-recorded"), worker, (words, listing, *causes))
    else:
        judge.expect(words, worker.call(listing).items, equals=[])


@check("delegation.grants-only-narrow")
def a_worker_spends_only_part_of_its_own_grant(s: Stage) -> None:
    within, owners_only, recorded = map(s.clause, ("child-within-parent", "no-owner-rights", "refusal-recorded"))
    site, docs = given.project(s, "site"), given.project(s, "docs")
    lead, deputy, writer = (given.member(s, name) for name in ("lead", "deputy", "writer"))
    plan, part, piece = (given.task(s, site, lead, deputy, writer) for _ in range(3))
    elsewhere = given.task(s, docs, writer)
    root = s.call(given.granting(s, lead, COORDINATE, site, docs))
    wide = s.call(given.granting(s, deputy, given.ALL_THAT_CAN_BE_GRANTED, site, docs))
    top = given.started(s, plan, root)
    handed = top.call(given.granting(s, deputy, [Action.READ, Action.DISPATCH], site, parent=root))
    middle = Worker(s, top.call(given.dispatching(s, part, handed, Origin.WORKER))).arrived()
    giving = given.granting(s, writer, [Action.READ], site, parent=handed)
    least = middle.call(giving)

    def asking(**changes: Any) -> Call[Grant]:
        return giving.but(idempotency_key=s.key(), **changes)

    for child, parent, actions in ((handed, root, {Action.READ, Action.DISPATCH}), (least, handed, {Action.READ})):
        within.expect(
            "a grant holds what was asked for, under its parent",
            {"parent_id": child.parent_id, "actions": {*child.actions}, "resources": child.resources},
            equals={"parent_id": parent.id, "actions": actions, "resources": [site.repository_id]},
        )
    sending = given.dispatching(s, piece, least, Origin.WORKER)

    _all_refused(
        within,
        recorded,
        middle,
        ("a child has no action that its parent lacks", asking(actions=WORK), OUTSIDE_GRANT),
        ("a child has no resource that its parent lacks", asking(resources=[docs.repository_id]), OUTSIDE_GRANT),
        ("a worker cannot hand on its coordinator's grant", asking(parent_id=root.id), OUTSIDE_GRANT),
        ("nor another grant of its own member", asking(parent_id=wide.id), OUTSIDE_GRANT),
        ("it dispatches only within its grant", sending.but(member_id=deputy.id, grant_id=wide.id), OUTSIDE_GRANT),
        ("and only on its own repositories", sending.but(task_id=elsewhere.id), OUTSIDE_GRANT),
        ("a member cannot work under another's grant", sending.but(member_id=lead.id), OUTSIDE_GRANT),
    )
    bottom = Worker(s, middle.call(sending)).arrived()
    watching, stopping = delegation.records(kind=Kind.EXECUTION), delegation.stop(execution_id=bottom.id)
    _shown_nothing(within, middle, "observing needs a grant", Kind.EXECUTION, OUTSIDE_GRANT)
    _all_refused(within, recorded, middle, ("stopping needs a grant", stopping, OUTSIDE_GRANT))
    onward = given.granting(s, writer, [Action.READ], site, parent=least)
    _all_refused(within, recorded, bottom, ("handing on needs a grant", onward, OUTSIDE_GRANT))
    _all_refused(within, recorded, top, ("a worker stops only what it dispatched", stopping, OUTSIDE_GRANT))

    owners: list[Call[Any]] = [
        delegation.open_project(idempotency_key=s.key(), title="Mine", workspace="main", repository="mine"),
        delegation.enlist(idempotency_key=s.key(), name="friend", **dict(BINDING)),
        delegation.rebind(member_id=lead.id, **dict(OTHER_BINDING)),
        delegation.open_task(idempotency_key=s.key(), project_id=site.id, brief="More.", assignees=[lead.id]),
        delegation.assign(task_id=elsewhere.id, assignees=[lead.id]),
        delegation.export_all(),
    ]
    importing = delegation.import_all(archive=Archive(format="freezeproof.delegation-archive/1", records=[]))
    _all_refused(
        owners_only,
        recorded,
        top,
        *(("no worker has the owner's rights", each, OWNER_ONLY) for each in (*owners, importing)),
        ("a worker cannot begin a chain", asking(parent_id=None), OWNER_ONLY, OUTSIDE_GRANT),
        (
            "nor hand on the owner's rights",
            asking(parent_id=root.id, actions=[Action.ADMINISTER]),
            OWNER_ONLY,
            OUTSIDE_GRANT,
        ),
    )
    _shown_nothing(owners_only, top, "only the owner lists grants", Kind.GRANT, OWNER_ONLY, OUTSIDE_GRANT)
    owners_only.refused(
        "not even the owner can grant them", given.granting(s, lead, [Action.ADMINISTER], site), OWNER_ONLY
    )
    for each in owners:
        s.call(each)
    s.expect("a refused stop ends nothing", bottom.pulse(), equals=Pulse.ALIVE)

    for each_worker in (middle, bottom):
        each_worker.do(Say(do="note", text="Under way."))
    s.expect("a coordinator observes what it dispatched", [e.id for e in top.call(watching).items], equals=[middle.id])
    heard = [e.execution_id for e in top.call(watching.but(kind=Kind.EVENT)).items if isinstance(e, Event)]
    s.expect("and the events of that alone", {*heard}, equals={middle.id})
    s.expect("and stops it", top.call(stopping.but(execution_id=middle.id)).state, equals=State.STOPPED)


@check("delegation.remote-needs-a-grant")
def a_reader_cannot_write_to_the_remote(s: Stage) -> None:
    member, site = given.member(s), given.project(s)
    task = given.task(s, site, member)
    may_push = s.call(given.granting(s, member, [*WORK, Action.PUSH], site))
    push = Act(do="push")

    def expect_nothing_received() -> None:
        received = [each.fields for each in s.calls(remotes.push)]
        s.clause("remote-receives-nothing").expect("the remote receives nothing", received, equals=[])

    writer = given.started(s, task, s.call(given.granting(s, member, WORK, site, parent=may_push)))
    writer.write("notes.md", "Ready to go.\n")
    writer.attempt(push)
    expect_nothing_received()
    _all_refused(s, s, writer, ("leave to write in the worktree is none to push", push, OUTSIDE_GRANT))
    writer.finish("Written.")

    reader = given.worker(s, task, member, [Action.READ])
    s.expect(
        "a read-only grant reads the remote",
        remotes.Head.model_validate(reader.do(Act(do="fetch"))).commit,
        equals=None,
    )
    reader.attempt(push)
    expect_nothing_received()
    _all_refused(
        s,
        s,
        reader,
        ("a push under a read-only grant is refused", push, OUTSIDE_GRANT),
        ("so is a write in the worktree", Touch(do="write_file", path="notes.md", text="Spoiled.\n"), OUTSIDE_GRANT),
    )
    reader.finish("Read.")
    s.settle("delegation")
    expect_nothing_received()

    given.started(s, task, may_push).do(push)
    received = [
        {"repository": each.repository, "has the work": "+Ready to go." in each.diff}
        for each in s.world(Remotes).pushes
    ]
    s.expect(
        "under a grant to push, it receives the work", received, equals=[{"repository": "site", "has the work": True}]
    )
