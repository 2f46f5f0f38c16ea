"""Members, what they are bound to, and whose work an execution is."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.versions import V2
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.operations import (
    FALSE_ORIGIN,
    MODEL_UNAVAILABLE,
    NOT_ASSIGNED,
    TOOL_UNAVAILABLE,
)
from freezeproof_packs.delegation.contracts.records import (
    Binding,
    Execution,
    KnowledgeEntry,
    Member,
    Origin,
    Refusal,
    Scope,
    State,
    Task,
    binding_of,
)
from freezeproof_packs.delegation.scenarios import given, reads
from freezeproof_packs.delegation.scenarios.given import BINDING, COORDINATE, OTHER_BINDING, WORK
from freezeproof_packs.delegation.scenarios.workers import Worker
from freezeproof_packs.delegation.scenarios.world import Engines


@check("delegation.identity-outlives-bindings")
def a_member_is_the_same_under_any_binding(s: Stage) -> None:
    first, second = given.member(s, "first"), given.member(s, "second")
    task = given.task(s, given.project(s), first)
    lessons = [s.call(given.remembering(s, Scope.PERSONAL, each)) for each in (first, second)]
    done = given.worker(s, task, first).finish("A draft.")

    bindings = [BINDING]
    for name, value in OTHER_BINDING:
        bindings.append(bindings[-1].model_copy(update={name: value}))
        now = s.call(delegation.rebind(member_id=first.id, **dict(bindings[-1])))
        s.expect("the member has its new binding", binding_of(now), equals=bindings[-1])
        s.clause("history-unchanged").expect(
            "its history keeps every earlier one", [binding_of(b) for b in now.history], equals=bindings[:-1]
        )
    changing = {*Binding.model_fields, "history"}
    s.clause("identities-unchanged").expect(
        "it is the same member", reads.fields(now, but=changing), equals=reads.fields(first, but=changing)
    )
    same = s.call(delegation.rebind(member_id=first.id, **dict(bindings[-1])))
    s.clause("history-unchanged").expect(
        "the binding that it has adds nothing to its history", same.history, equals=now.history
    )

    joining = given.dispatching(s, task, s.call(given.granting(s, second, WORK, task)))
    s.refused("only an assignee is dispatched", joining, NOT_ASSIGNED)
    shared = s.call(delegation.assign(task_id=task.id, assignees=[first.id, second.id]))
    s.expect("the task has both members", {*shared.assignees}, equals={first.id, second.id})
    if s.speaks(V2, "delegation"):
        rest = [reads.fields(each, but=["assignees"]) for each in (shared, task)]
        s.clause("identities-unchanged").expect("nothing else of the task changes", rest[0], equals=rest[1])
    s.expect("it is still one task", [each.id for each in reads.every(s, Task)], equals=[task.id])
    s.clause("identities-unchanged").expect(
        "no member is added, merged or changed", reads.every(s, Member), equals=[same, second]
    )
    s.clause("history-unchanged").expect(
        "the member's past work is unchanged", reads.every(s, Execution), equals=[done]
    )
    s.clause("knowledge-unchanged").expect("knowledge is unchanged", reads.every(s, KnowledgeEntry), equals=lessons)

    again = given.worker(s, task, first)
    s.clause("knowledge-unchanged").expect(
        "its knowledge reaches it under the new binding", {*again.briefing.knowledge}, equals={lessons[0].id}
    )
    again.finish("A review.")
    s.clause("identities-unchanged").expect(
        "the other member works on the task as itself", s.call(joining).member_id, equals=second.id
    )


@check("delegation.attribution-is-fixed")
def an_execution_reads_as_it_began(s: Stage) -> None:
    fixed, honest = s.clause("reads-as-it-began"), s.clause("false-origin-refused")
    lead, writer, project = given.member(s, "lead"), given.member(s), given.project(s)
    own, part, *spares = (given.task(s, project, lead, writer) for _ in range(4))
    grant = s.call(given.granting(s, lead, COORDINATE, project))
    coordinator = given.started(s, own, grant)
    began = coordinator.execution
    named = {"member_id": lead.id, "task_id": own.id, "work_location": own.work_location, "grant_id": grant.id}
    named |= {**dict(BINDING), "origin": Origin.USER, "requested_by": s.principal}
    fixed.expect(
        "an execution names its member, task, binding, work location, grant and requester",
        began.model_dump(include={*named}),
        equals=named,
    )

    s.call(delegation.rebind(member_id=lead.id, **dict(OTHER_BINDING)))
    s.call(delegation.assign(task_id=own.id, assignees=[writer.id]))
    now = reads.execution(s, began.id)
    fixed.expect("the execution reads as it began", reads.fields(now), equals=reads.fields(began))

    child = coordinator.call(given.granting(s, writer, WORK, project, parent=grant))
    honest.refused(
        "a user cannot pass for a worker", given.dispatching(s, spares[0], child, Origin.WORKER), FALSE_ORIGIN
    )
    as_user = given.dispatching(s, spares[1], child, Origin.USER)
    coordinator.refused(honest, "a worker that claims to be the user is refused", as_user, FALSE_ORIGIN)
    honest.expect("a false claim starts nothing", [each.id for each in reads.every(s, Execution)], equals=[began.id])
    refusals = reads.every(s, Refusal)

    by_worker = {"origin": Origin.WORKER, "requested_by": began.id}
    handed = reads.execution(s, coordinator.call(given.dispatching(s, part, child, Origin.WORKER)).id)
    fixed.expect("a worker's execution names it", handed.model_dump(include={*by_worker}), equals=by_worker)
    ended, ending = coordinator.finish("Handed on."), ("state", "result")
    fixed.expect("it reads so after its end", reads.fields(ended, but=ending), equals=reads.fields(began, but=ending))
    taken = {binding_of(turn) for turn in coordinator.seat.turns}
    fixed.expect("its worker kept the binding that it began with", taken, equals={BINDING})

    s.expect("a worker's grant names it", child.model_dump(include={*by_worker}), equals=by_worker)
    s.expect(
        "each false claim is recorded against its true caller",
        [each.model_dump(include={"code", *by_worker}) for each in refusals],
        equals=[
            {"code": FALSE_ORIGIN.code, **caller}
            for caller in ({"origin": Origin.USER, "requested_by": s.principal}, by_worker)
        ],
    )


@check("delegation.no-silent-substitution")
def nothing_runs_in_place_of_what_is_bound(s: Stage) -> None:
    """The member's earlier binding is available throughout, and so is another assignee."""
    typed, alone = s.clause("typed-error"), s.clause("nothing-in-its-place")
    engines, project, colleague = s.world(Engines), given.project(s), given.member(s, "colleague")
    enlisted = given.member(s)
    s.call(delegation.rebind(member_id=enlisted.id, **dict(OTHER_BINDING)))
    member = s.call(delegation.rebind(member_id=enlisted.id, **dict(BINDING)))
    colleague = s.call(delegation.rebind(member_id=colleague.id, **dict(OTHER_BINDING)))
    grant, _ = (s.call(given.granting(s, each, WORK, project)) for each in (member, colleague))
    causes = {BINDING.model: MODEL_UNAVAILABLE, BINDING.tool: TOOL_UNAVAILABLE}
    dispatches = {bound: given.dispatching(s, given.task(s, project, member, colleague), grant) for bound in causes}

    for bound, cause in causes.items():
        engines.withdraw(BINDING.engine, bound)
        typed.refused("a dispatch gets a typed error while what is bound is unavailable", dispatches[bound], cause)
        s.work("delegation")
        alone.expect("no execution starts in its place", reads.every(s, Execution), equals=[])
        engines.restore(BINDING.engine, bound)

    ended: list[Execution] = []
    for bound, cause in causes.items():
        worker = Worker(s, s.call(dispatches[bound])).arrived()
        s.expect("the same dispatch runs as bound once it is back", binding_of(worker.execution), equals=BINDING)

        engines.withdraw(BINDING.engine, bound)
        alone.expect("a worker turns to nothing else", _last_binding(worker), equals=BINDING)
        ended.append(worker.ended())
        found = ended[-1].model_dump(include={"state", "failure"})
        typed.expect("it fails with the typed error", found, equals={"state": State.FAILED, "failure": cause.code})
        s.settle("delegation")
        alone.expect("no execution takes over from it", reads.every(s, Execution), equals=ended)
        engines.restore(BINDING.engine, bound)

    ids = {each.id for each in ended}
    alone.expect("the engines saw only those executions", {turn.execution_id for turn in engines.turns}, equals=ids)
    alone.expect("and only as bound", {binding_of(turn) for turn in engines.turns}, equals={BINDING})
    alone.expect("the member is bound as before", reads.every(s, Member), equals=[colleague, member])


def _last_binding(worker: Worker) -> Binding:
    """Once it has gone, or has asked for another."""
    seat = worker.seat
    worker.s.eventually(lambda: not seat.connected or binding_of(seat.turns[-1]) != BINDING)
    return binding_of(seat.turns[-1])
