"""Requests, scopes, agent versions and routes."""

from typing import Any

from freezeproof.checks import Stage, call, check, commit
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.hosts import OLDER_HOST_CONTRACT
from freezeproof_contracts.application.operations import (
    BAD_AGENT,
    BAD_SCOPE,
    MAX_SCOPE,
    TASK_HASH,
    UNKNOWN_HOST_CONTRACT,
    UNSUPPORTED_TASK,
)
from freezeproof_contracts.application.records import AnswerPolicy, Invocation, ResultType, Target, TaskClass
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.ids import InvocationId
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import (
    BACKLOG_FULL,
    IMMUTABLE,
    INVALID_REQUEST,
    KEY_CONFLICT,
    NOT_FOUND,
    WRONG_STATE,
)
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios.application import agents
from freezeproof_scenarios.application.given import HOST, QUESTION, TWO_TEXTS, Journey, observer
from freezeproof_scenarios.domain import given as domain_given
from freezeproof_scenarios.model_gateway.given import called
from freezeproof_scenarios.security.given import allow_all, deny


@check("application.scope-never-widens")
def more_documents_make_a_new_scope(s: Stage) -> None:
    journey = Journey(s, agents.LOOKUP, texts=TWO_TEXTS).through("set_up")
    lease, letter = journey.documents
    asked = {"question": QUESTION, "locale": "zh"}
    journey.changes = {"document_version_ids": [lease], "input": asked, "constraints": ["Be brief."]}
    first = journey.request()
    s.expect("the task is accepted", first.request.state, equals="accepted")
    s.expect(
        "its scope is what was asked for",
        first.scope.model_dump(exclude={"id", "tenant", "schema_version", "created_at", "updated_at"}),
        equals={
            "request_id": first.request.id,
            "matter_id": journey.matter_id,
            "document_version_ids": [lease],
            "allowed_result": "answer",
            "locale": "zh",
            "security_scopes": ["internal"],
            "constraints": ["Be brief."],
            "widens_scope_id": None,
        },
    )
    task = {**asked, "constraints": ["Be brief."]}
    s.expect("its run is given the task", {k: v for k, v in journey.run().input.items() if k in task}, equals=task)
    s.refused("its key cannot add any", journey.submitting().but(document_version_ids=[lease, letter]), KEY_CONFLICT)

    widen = journey.submitting().but(idempotency_key=s.key(), widens=first.id, document_version_ids=[letter, lease])
    elsewhere = domain_given.document(s, domain_given.matter(s))
    claim = domain_given.admitted(s, journey.matter_id, domain_given.draft(Kind.CLAIM, "rent"))[0]
    for stranger in (elsewhere.id, claim.id):
        s.refused("only the matter's documents can join", widen.but(document_version_ids=[stranger]), BAD_SCOPE)
    s.refused("a made-up document cannot", widen.but(document_version_ids=["made-up"]), BAD_SCOPE, NOT_FOUND)
    s.refused("a scope keeps its matter", widen.but(matter_id=elsewhere.matter_id, document_version_ids=[]), BAD_SCOPE)
    nowhere = widen.but(matter_id="made-up", document_version_ids=[], widens=None)
    s.refused("which must exist", nowhere, NOT_FOUND, BAD_SCOPE)
    wider = s.call(widen)
    s.work("application")

    new, old = s.clause("new-scope"), s.clause("first-unchanged")
    new.expect("a new scope is created", wider.scope.id, differs_from=first.scope.id)
    new.expect("with the old documents and then the new", wider.scope.document_version_ids, equals=[lease, letter])
    new.expect("it names the first", wider.scope.widens_scope_id, equals=first.scope.id)
    given_to = [run.document_version_ids for run in s.items(runtime.runs(invocation_id=wider.id))]
    new.expect("and has a run of its own", given_to, equals=[[lease, letter]])
    old.expect("the first reads as before", journey.invocation().scope, equals=first.scope)
    old.expect("and its run keeps to it", journey.run().document_version_ids, equals=[lease])


@check("application.scope-never-widens", in_process=True)
def a_widened_scope_has_the_same_bound(s: Stage) -> None:
    journey = Journey(s, agents.QUESTION, indexed=0).through("set_up")
    drafts = [domain_given.draft(Kind.DOCUMENT, f"note-{n}", "A note.") for n in range(MAX_SCOPE)]
    notes = s.call(domain_given.admission(s, journey.matter_id, domain_given.write(*drafts))).version_ids
    widen = journey.submitting().but(idempotency_key=s.key(), widens=journey.submit().id)

    s.refused("one document too many is refused", widen.but(document_version_ids=notes), BAD_SCOPE, INVALID_REQUEST)

    full = s.call(widen.but(document_version_ids=notes[1:])).scope.document_version_ids
    s.clause("new-scope").expect("a scope may be widened to the bound", full, equals=journey.documents + notes[1:])


@check("application.refusal-stands", cases={"simple": agents.QUESTION, "runtime": agents.RESEARCH})
def nothing_starts_after_a_no(s: Stage, task: TaskClass) -> None:
    journey = Journey(s, task, indexed=0).through("set_up")
    before = called(s)

    def nothing_started() -> None:
        s.settle(rounds=2)
        s.clause("no-model-call").expect("no model is called", called(s), equals=before)
        s.clause("no-run").expect("no run starts", journey.runs(), equals=[])
        s.clause("no-run").expect("or is asked for", s.calls(runtime.start_run), equals=[])
        s.expect("nothing is delivered", s.items(application.deliveries()), equals=[])

    waiting = journey.request()
    routed = s.clause("reject-or-wait")
    expect_fields(routed, "blocked readiness makes it wait", waiting, route="wait", state="waiting")
    readiness = waiting.readiness_id and s.call(knowledge.readiness(readiness_id=waiting.readiness_id)).outcome
    routed.expect("on knowledge's word", readiness, equals="blocked")
    nothing_started()
    s.call(application.cancel(invocation_id=waiting.id))

    journey.index(journey.documents)
    deny(s, Action.REQUEST)
    journey.changes = {"idempotency_key": s.key()}
    denied = journey.request()
    expect_fields(routed, "a deny rejects it", denied, route="reject", state="declined")
    routed.expect("and its request", denied.request.state, equals="rejected")
    decision = denied.authorization_id and s.call(security.authorization(authorization_id=denied.authorization_id))
    word = decision and fields_of(decision, "action", "outcome")
    routed.expect("on security's word", word, equals={"action": "request", "outcome": "deny"})
    nothing_started()

    allow_all(s)
    gaps: list[dict[str, Any]] = [
        {"input": {"question": " "}},
        {"document_version_ids": []},
        {"document_version_ids": [], "matter_id": None},
    ]
    for gap in gaps:
        journey.changes = {"idempotency_key": s.key(), **gap}
        vague = journey.request()
        expect_fields(s, "an unclear one is set aside", vague, route="review", state="declined")
        s.expect("until it is clarified", vague.request.state, equals="needs_clarification")
    nothing_started()

    journey.changes = {"idempotency_key": s.key()}
    journey.request()
    s.settle()
    s.expect("with the causes gone, the same task is answered", journey.invocation().state, equals="published")
    s.expect("the rejection stands", s.call(application.invocation(invocation_id=denied.id)), equals=denied)


@check("application.agent-version-immutable")
def only_a_draft_can_be_edited(s: Stage) -> None:
    first, second = agents.definition(agents.QUESTION), agents.definition(agents.QUESTION, budget="5")
    draft = agents.drafted(s, second)
    edited = agents.drafted(s, first)
    expect_fields(s, "a draft can be edited", edited, id=draft.id, state="draft", definition=first)
    active, bystander = agents.active(s, first), agents.active(s, first, agent="clerk")
    edit = application.define_agent(agent=agents.AGENT, version="1", definition=second)
    refusal, versioned = s.clause("edit-refused"), s.clause("needs-new-version")
    changes = {
        "task_classes": [agents.QUESTION.model_copy(update={"plan": [agents.FIND]})],
        "capability_profile": "other",
        "model_role": "other",
        "budget": "5",
        "security_profile": "other",
        "answer_policy": AnswerPolicy(require_citations=False),
        "compatibility": ["2"],
    }

    for part, value in changes.items():
        changed = edit.but(definition=first.model_copy(update={part: value}))
        refusal.refused(f"an activated version's {part} cannot", changed, IMMUTABLE)
    reading = application.agent_version(agent_version_id=active.id)
    versioned.expect("it reads as before", s.call(reading), equals=active)
    s.expect("activating it again changes nothing", agents.active(s, first), equals=active)

    later = agents.active(s, second, "2")
    expect_fields(versioned, "the change needs a new version", later, state="active", definition=second)
    retired = s.call(reading)
    kept = {"definition": first, "activated_at": active.activated_at}
    expect_fields(versioned, "the old one is retired, as it was", retired, state="retired", **kept)
    refusal.refused("and cannot be edited either", edit, IMMUTABLE)
    s.expect("sending its own definition changes nothing", agents.drafted(s, first), equals=retired)
    s.refused("it cannot be brought back", application.activate_agent(agent_version_id=active.id), WRONG_STATE)
    s.expect("another agent is untouched", s.call(reading.but(agent_version_id=bystander.id)), equals=bystander)
    for unsound in (
        [agents.QUESTION, agents.QUESTION],
        [TaskClass(name="memo", result_type=ResultType.WORK_PRODUCT)],
        [TaskClass(name="twice", result_type=ResultType.ANSWER, plan=[agents.FIND, agents.FIND])],
    ):
        s.refused("no version may be unsound", edit.but(version="3", definition=agents.definition(*unsound)), BAD_AGENT)


@check("application.agent-upgrade-mid-run")
def a_run_stays_on_its_version(s: Stage) -> None:
    journey = Journey(s, agents.EXTRACT).through("draft")
    old, policy = journey.agent, AnswerPolicy(allow_partial=False)
    shorter = agents.EXTRACT.model_copy(update={"plan": [agents.FIND]})
    queued = s.call(journey.submitting().but(idempotency_key=s.key()))
    new = agents.active(s, agents.definition(shorter, answer_policy=policy, budget="7"), "2", old.agent)
    stays, moves = s.clause("run-keeps-version"), s.clause("new-requests-take-new")

    def runs_of(invocation_id: InvocationId) -> list[dict[str, Any]]:
        return [
            {"version": run.agent_version_id, "plans": [plan.steps for plan in s.items(runtime.plans(run_id=run.id))]}
            for run in s.items(runtime.runs(invocation_id=invocation_id))
        ]

    later = s.call(journey.submitting().but(idempotency_key=s.key()))
    stays.expect("the old key still gives the old invocation", journey.submit().agent_version_id, equals=old.id)
    journey.decide()
    journey.finish()
    decision = journey.publish()
    s.work("application")

    as_begun = [{"version": old.id, "plans": [agents.EXTRACT.plan]}]
    stays.expect("that run stays on its version, with its plan", runs_of(journey.invocation_id), equals=as_begun)
    stays.expect("and its answer policy", decision.answer_policy, equals=old.definition.answer_policy)
    stays.expect("so does a request that had no run yet", runs_of(queued.id), equals=as_begun)
    moves.expect("new requests take the new one", later.request.agent_version_id, equals=new.id)
    moves.expect("as their invocations say", later.agent_version_id, equals=new.id)
    moves.expect("and so do their runs", runs_of(later.id), equals=[{"version": new.id, "plans": [shorter.plan]}])
    for run in s.items(runtime.runs(invocation_id=later.id)):
        moves.expect("within its budget", float(run.budget_limit), at_most=7, differs_from=0)


@check("application.host-contract-mismatch")
def an_older_host_is_mapped_and_an_unknown_refused(s: Stage) -> None:
    journey = Journey(s, agents.QUESTION).through("set_up")
    raw = {"query": f" {QUESTION}\r\n", "lang": "zh"}
    journey.changes = {"host_contract_version": OLDER_HOST_CONTRACT, "input": raw}
    agents.active(s, agents.definition(agents.QUESTION, compatibility=["2", "99"]), agent="modern")
    submit, modern = journey.submitting(), journey.submitting().but(agent="modern")

    for unknown in (submit.but(host_contract_version="99"), modern.but(host_contract_version="99")):
        s.clause("unknown-refused").refused(
            "the unknown is refused", unknown.but(idempotency_key=s.key()), UNKNOWN_HOST_CONTRACT
        )
    s.clause("unknown-refused").refused(
        "so is one that the agent does not serve", modern, UNKNOWN_HOST_CONTRACT, UNSUPPORTED_TASK
    )
    s.clause("unknown-refused").expect("none is stored", s.items(application.invocations()), equals=[])
    for task in ({"wanted": ResultType.WORK_PRODUCT}, {"task_class": "other"}):
        s.refused("a task that the agent does not take is refused too", submit.but(**task), UNSUPPORTED_TASK)

    request = journey.request().request
    expect_fields(
        s.clause("older-mapped"), "the older is kept as it was sent", request, raw_input=raw, host_contract_version="1"
    )
    expect_fields(
        s.clause("older-mapped"), "and read by the mapping", request.normalised_input, question=QUESTION, locale="zh"
    )
    sent = journey.deliver()
    further = application.deliver(
        idempotency_key=s.key(),
        publication_id=sent.publication_id,
        target=Target(host="archive", host_contract_version="2"),
    )
    unknown_target = further.but(target=Target(host="archive", host_contract_version="99"))
    s.clause("unknown-refused").refused(
        "nothing is queued for an unknown version", unknown_target, UNKNOWN_HOST_CONTRACT
    )
    queued = s.call(further)
    s.expect("a repeated key queues no more", s.call(further).id, equals=queued.id)
    s.refused("or other", further.but(target=Target(host=HOST, host_contract_version="2")), KEY_CONFLICT)
    s.work("application")

    got = [each.message for each in journey.applied() + journey.applied("archive")]
    s.clause("older-mapped").expect(
        "each host is addressed in its version",
        [fields_of(each, "host_contract_version", "payload_schema_version") for each in got],
        equals=[{"host_contract_version": str(n), "payload_schema_version": n} for n in (1, 2)],
    )
    names = {"subject": "kind", "text": "body", "citations": "sources"}
    mapped = {names.get(name, name): value for name, value in got[1].payload.items()}
    s.clause("older-mapped").expect("the older gets the same values under its own names", got[0].payload, equals=mapped)


@check("application.accepted-reply-lost")
def a_repeat_finds_its_invocation(s: Stage) -> None:
    journey = Journey(s, agents.LOOKUP).through("set_up")
    submit = journey.submitting()

    s.lose_reply(submit)

    stored = s.items(application.invocations(matter_id=journey.matter_id))
    s.expect("the request was stored", len(stored), equals=1)
    journey.invocation_id = stored[0].id
    _is_repeated(s, submit, journey)
    journey.take_up()
    _is_repeated(s, submit, journey)
    s.work("application")
    _has_one_run(s, journey)
    s.expect("it is stored under the task's hash", TASK_HASH.matches(stored[0].request.task_hash, submit.request))


@check("application.accepted-reply-lost")
def a_run_whose_start_went_unanswered_is_not_started_again(s: Stage) -> None:
    journey = Journey(s, agents.LOOKUP).through("set_up")
    journey.submit()
    with s.answer(call(runtime.start_run).after, 503, times=1):
        s.work("application")
    journey.take_up()
    _has_one_run(s, journey)


def _is_repeated(s: Stage, submit: Call[Invocation], journey: Journey) -> None:
    repeated = s.attempt(submit)
    seen = repeated.id if isinstance(repeated, Invocation) else repeated.code
    s.clause("same-invocation").expect("repeating it returns the same invocation", seen, equals=journey.invocation_id)


def _has_one_run(s: Stage, journey: Journey) -> None:
    s.clause("one-run").expect(
        "there is one run", [run.id for run in journey.runs()], equals=[journey.invocation().run_id]
    )
    keys = {each.fields["idempotency_key"] for each in s.calls(runtime.start_run)}
    s.clause("one-run").expect("which was asked for under one key", len(keys), at_most=1)


@check("application.duplicate-request", cases=["same task", "other task"])
def one_key_has_one_invocation(s: Stage, case: str) -> None:
    journey = Journey(s, agents.LOOKUP).through("set_up")
    submit = journey.submitting()
    other = submit.but(input={"question": "What is the rent?"})

    with s.hold(commit("application").before) as held:
        first = s.start(submit)
        held.reached()
        second = s.start(submit if case == "same task" else other)
        second.settle()

    ahead, rival = first.result(), second.result()
    if isinstance(rival, Invocation) and not isinstance(ahead, Invocation):  # With no lock, the held one may lose.
        ahead, rival = rival, ahead
        if case == "other task":
            submit, other = other, submit
    invocation = s.succeeded(submit, ahead)
    seen = rival.id if isinstance(rival, Invocation) else rival.code
    if case == "same task":
        s.clause("same-invocation").expect("the same task gets the same invocation", seen, equals=invocation.id)
    else:
        s.clause("conflict").expect("another task gets a conflict", seen, equals=KEY_CONFLICT.code)
    s.clause("conflict").refused("a different task conflicts later too", other, KEY_CONFLICT)
    s.kill()
    s.restart()
    journey.invocation_id = invocation.id
    journey.take_up()
    _is_repeated(s, submit, journey)
    s.settle()

    stored = [each.id for each in s.items(application.invocations())]
    s.clause("same-invocation").expect("there is one invocation", stored, equals=[invocation.id])
    _has_one_run(s, journey)
    s.expect("the first task finishes", journey.invocation().state, equals="published")
    asked = submit.payload()["input"]["question"]
    s.clause("conflict").expect("as it was asked", journey.run().input.get("question"), equals=asked)


@check("application.duplicate-request", limits={"backlog": 2})
def a_key_belongs_to_its_caller(s: Stage) -> None:
    submit = application.submit(
        idempotency_key="shared",
        host=HOST,
        agent=agents.AGENT,
        task_class="question",
        wanted=ResultType.ANSWER,
        input={},
    )
    abroad = s.as_(tenant=s.key("tenant"))
    s.refused("an agent needs an active version", submit, NOT_FOUND)
    for tenant in (s, abroad):
        agents.active(tenant, agents.definition(agents.QUESTION))

    got = [caller.clause("same-invocation").call(submit) for caller in (s, abroad, s.as_("colleague"))]

    s.clause("same-invocation").expect(
        "each tenant and principal has an invocation of its own", len({each.id for each in got}), equals=3
    )
    s.expect("which names who asked", got[2].request.principal, equals="colleague")
    if sum(each.state == "routing" for each in observer(s).items(application.invocations())) >= s.limits.backlog:
        full = s.refused("a full backlog takes no new key", submit.but(idempotency_key=s.key()), BACKLOG_FULL)
        s.expect("and says when to return", full.retry_after_seconds, at_least=1)
    s.clause("same-invocation").expect("an old key still replays", s.call(submit).id, equals=got[0].id)
    s.work("application")
    s.expect("a new key is new work", s.call(submit.but(idempotency_key=s.key())).id, differs_from=got[0].id)
