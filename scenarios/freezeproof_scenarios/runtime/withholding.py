"""Who is shown a run's text, and what a seal or a purge does to it."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.domain.records import Kind, ObjectVersion
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.records import (
    AgentRun,
    FailureClass,
    Redaction,
    RunState,
)
from freezeproof_contracts.runtime.steps import (
    InterruptTask,
    Selector,
    StepDefinition,
)
from freezeproof_contracts.security.operations import NOT_AUTHORIZED, SUBJECT_WITHHELD
from freezeproof_contracts.security.records import Action
from freezeproof_contracts.values import Shape
from freezeproof_scenarios._stores import if_stores_show
from freezeproof_scenarios.domain import given as facts
from freezeproof_scenarios.effects.given import tool
from freezeproof_scenarios.knowledge.given import serving
from freezeproof_scenarios.model_gateway.given import model
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.runtime.given import (
    delegated_step,
    interrupt_step,
    model_step,
    retrieve_step,
    subgraph_step,
    tool_step,
)
from freezeproof_scenarios.security import given as policies
from freezeproof_scenarios.security import reading

_MARK = "quince-7f3a91"


def _marked(records: object) -> bool:
    return _MARK in repr(records)


def _full_of_text(s: Stage, lease: ObjectVersion) -> AgentRun:
    """A run that waits for a person and a worker, with the mark wherever it keeps text, and in no other owner."""
    called = given.subgraph(s, interrupt_step("echo", inputs={"all": Selector()}))
    everything = {"all": Selector()}
    plan = [
        StepDefinition(name="ask", task=InterruptTask(prompt=_MARK), inputs=everything),
        delegated_step("write", inputs=everything),
        subgraph_step("help", called, inputs=everything),
        interrupt_step("wait", inputs={"answer": Selector(step="ask"), "text": Selector(step="write")}),
        delegated_step("slow"),
    ]
    scope: dict[str, Any] = {"matter_id": lease.matter_id, "document_version_ids": [lease.id]}
    run = given.worked(s, given.started(s, *plan, input={"text": _MARK}, **scope))
    s.call(given.resuming(s, run, payload={"answer": _MARK}))
    given.answered(s, run, "write", _MARK)
    return run


@check("runtime.reads-are-authorized")
def only_a_reader_is_shown_a_run(s: Stage) -> None:
    matter_id = facts.matter(s)
    start = given.starting(s, matter_id, [delegated_step("write", inputs={"all": Selector()})], input={"text": _MARK})
    run = given.worked(s, s.call(start))
    lists = [each(run_id=run.id) for each in (runtime.plans, runtime.steps, runtime.interrupts)]
    reading.expect_authorized(
        s, [runtime.run(run_id=run.id), runtime.runs(matter_id=matter_id), *lists], matter_id=matter_id
    )

    report = given.reporting(s, given.step(s, run, "write"))
    policies.deny(s, Action.READ)
    s.clause("denied").refused("subgraphs are refused too", runtime.subgraphs(), NOT_AUTHORIZED)
    replies: dict[str, Shape] = {
        "report_result": s.call(report),
        "cancel_run": s.call(runtime.cancel_run(run_id=run.id)),
    }
    given.settled(s, run)
    replies["a replay of start_run"] = s.call(start)
    leaks = [name for name, reply in replies.items() if _marked(reply)]
    s.clause("no-way-round").expect("no write's reply shows what a read would not", leaks, equals=[])


@check("runtime.sealed-source")
def a_run_neither_uses_nor_shows_what_is_sealed(s: Stage) -> None:
    lease = facts.document(s, facts.matter(s))
    run, registry = _full_of_text(s, lease), tool(s)
    plan = [interrupt_step("ask", sources=[lease.id]), tool_step("file", registry, depends_on=["ask"])]
    acting = given.worked(s, given.started(s, *plan, matter_id=lease.matter_id))
    other = given.started(s, interrupt_step("ask"), matter_id=lease.matter_id, input={"text": _MARK})
    resume = given.resuming(s, acting)

    policies.seal(s, lease.id)

    hidden, stops = s.clause("withheld"), s.clause("stops")
    shown = [record for each in (run, *given.children(s, run)) for record in given.records(s, each)]
    hidden.expect("no record of the run, or of its child, shows its text", _marked(shown), equals=False)
    hidden.expect("each says so", {each.redacted for each in shown}, equals={Redaction.WITHHELD})
    listed = [each.id for each in s.items(runtime.runs(matter_id=lease.matter_id)) if _marked(each)]
    hidden.expect("a list shows only the run that does not draw on it", listed, equals=[other.id])
    starts = {
        "a document": given.starting(s, lease.matter_id, [interrupt_step("ask")], document_version_ids=[lease.id]),
        "a step's source": given.starting(s, lease.matter_id, plan),
    }
    for what, start in starts.items():
        s.clause("not-started").refused(f"a run with it as {what} is refused", start, SUBJECT_WITHHELD)

    s.attempt(resume)
    seen = {"stop": given.settled(s, acting).stop_reason, "acts": given.acts(s)}
    stops.expect("a run that draws on it begins no step", seen, equals={"stop": FailureClass.FORBIDDEN, "acts": []})
    s.attempt(given.reporting(s, given.step(s, run, "slow")))
    late = {"stop": given.worked(s, run).stop_reason, "output": given.step(s, run, "slow").output}
    stops.expect("and accepts no result", late, equals={"stop": FailureClass.FORBIDDEN, "output": None})

    policies.unseal(s, lease.id)
    hidden.expect("once it is unsealed, the text is shown again", _marked(given.records(s, run)[0]))


@check("runtime.sealed-source")
def a_run_draws_on_what_its_sources_draw_on(s: Stage) -> None:
    lease = facts.document(s, facts.matter(s))
    (claim,) = facts.admitted(s, lease.matter_id, facts.draft(Kind.CLAIM, "rent", rests_on=[lease.id]))
    model(s)
    plan = [model_step("think", sources=[claim.id])]
    run = given.settled(s, given.started(s, *plan, matter_id=lease.matter_id, input={"text": _MARK}))
    s = s.clause("follows-derivation")
    labels = [set(each.sources or ()) for each in s.items(gateway.requests(run_id=run.id))]
    s.expect("its model request names the document too", labels, equals=[{claim.id, lease.id}])

    policies.seal(s, lease.id)

    s.expect("its text is withheld", _marked(given.records(s, run)), equals=False)
    s.refused("no such run starts", given.starting(s, lease.matter_id, plan), SUBJECT_WITHHELD)


def _erased(s: Stage, subject: str) -> bool:
    """An owner may need time, and is asked again as security would ask it."""
    for _ in range(5):
        if s.call(runtime.erase(subject=subject)).erased:
            return True
        given.outlast_leases(s)
        s.work("runtime")
    return False


def _skeleton(s: Stage, run: AgentRun) -> dict[str, Any]:
    results = {each.id: each.dispatch and each.dispatch.result for each in given.steps(s, run) if each.accepted_at}
    return {
        "plans": [(each.id, each.plan_hash, [step.name for step in each.steps]) for each in given.plans(s, run)],
        "steps": [(each.id, each.input_hash, each.refs) for each in given.steps(s, run)],
        "results": {id: result and result.output_hash for id, result in results.items()},
    }


@check("runtime.purge")
def a_purge_leaves_a_run_its_ids_and_none_of_its_text(s: Stage) -> None:
    lease = facts.document(s, facts.matter(s))
    run = _full_of_text(s, lease)
    other = given.worked(s, given.started(s, interrupt_step("ask"), matter_id=lease.matter_id))
    late, before, untouched = (
        given.reporting(s, given.step(s, run, "slow"), _MARK),
        _skeleton(s, run),
        given.records(s, other),
    )

    def holders() -> list[str]:
        return [place for place, data in s.visible_stores().items() if _MARK.encode() in data]

    def shown() -> list[Any]:
        return [record for each in (run, *given.children(s, run)) for record in given.records(given.witness(s), each)]

    s.require("the run holds the text", _marked(shown()))
    erased, never = (if_stores_show(s, _MARK, clause) for clause in ("erased", "not-stored-again"))

    erased.expect("the runtime says that it has erased it", _erased(s, lease.id))

    erased.expect("no record of the run, or of its child, has the text", _marked(shown()), equals=False)
    erased.expect("each says so", {each.redacted for each in shown()}, equals={Redaction.ERASED})
    erased.expect("no store has it", holders(), equals=[])
    s.clause("ids-stay").expect("ids, names, references and hashes stay", _skeleton(s, run), equals=before)
    s.clause("others-kept").expect(
        "a run that does not draw on it is as it was", given.records(s, other), equals=untouched
    )

    s.attempt(late)
    run = given.settled(s, run)
    never.expect(
        "the run stops as forbidden", (run.state, run.stop_reason), equals=(RunState.FAILED, FailureClass.FORBIDDEN)
    )
    never.expect(
        "a late result is not kept", {"shown": _marked(shown()), "in": holders()}, equals={"shown": False, "in": []}
    )
    again = given.starting(s, lease.matter_id, [interrupt_step("ask")], document_version_ids=[lease.id])
    never.refused("no new run may name it", again, SUBJECT_WITHHELD)


@check("runtime.purge")
def a_purge_follows_what_a_run_retrieved(s: Stage) -> None:
    """These runs name no document. Only the runtime is told, as when a retrieval is answered just before a purge."""
    lease = facts.document(s, facts.matter(s), f"{facts.LEASE}Give written notice to {_MARK}.")
    serving(s, lease.matter_id)
    only_here = "medlar-52c8e0"
    early = given.settled(
        s, given.started(s, retrieve_step("find"), matter_id=lease.matter_id, input={"text": only_here})
    )
    erased, never = (if_stores_show(s, only_here, clause) for clause in ("erased", "not-stored-again"))
    s.require("a finished run holds the text", _marked(early))
    late = given.started(s, retrieve_step("find"), matter_id=lease.matter_id)

    erased.expect("the runtime says that it has erased it", _erased(s, lease.id))
    given.settled(s, late)

    reader = given.witness(s)
    erased.expect("what a run retrieved is erased", _marked(given.records(reader, early)), equals=False)
    never.expect("what it retrieves later is not kept", _marked(given.records(reader, late)), equals=False)
