"""Requests, scopes, agent versions and routes."""

from freezeproof.checks import Stage, call, check, commit
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.hosts import OLDER_HOST_CONTRACT
from freezeproof_contracts.application.operations import (
    BAD_AGENT,
    BAD_SCOPE,
    TASK_HASH,
    UNKNOWN_HOST_CONTRACT,
    UNSUPPORTED_TASK,
)
from freezeproof_contracts.application.records import AnswerPolicy, Invocation, ResultType, Target, TaskClass
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.problems import BACKLOG_FULL, IMMUTABLE, KEY_CONFLICT, NOT_FOUND, WRONG_STATE
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action
from freezeproof_scenarios.application import agents
from freezeproof_scenarios.application.given import HOST, QUESTION, TWO_TEXTS, Journey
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
    s.expect("its run is given the task", journey.run().input, equals={**asked, "constraints": ["Be brief."]})
    s.refused("its key cannot add any", journey.submitting().but(document_version_ids=[lease, letter]), KEY_CONFLICT)

    widen = journey.submitting().but(idempotency_key=s.key(), widens=first.id, document_version_ids=[letter, lease])
    elsewhere = domain_given.document(s, domain_given.matter(s))
    claim = domain_given.admitted(s, journey.matter_id, domain_given.draft(Kind.CLAIM, "rent"))[0]
    for stranger in (elsewhere.id, claim.id, "made-up"):
        s.refused("only the matter's documents can join", widen.but(document_version_ids=[stranger]), BAD_SCOPE)
    s.refused("a scope keeps its matter", widen.but(matter_id=elsewhere.matter_id, document_version_ids=[]), BAD_SCOPE)
    s.refused("which must exist", widen.but(matter_id="made-up", document_version_ids=[], widens=None), NOT_FOUND)
    wider = s.call(widen).scope
    s.work("application")

    s.expect("a new scope is created", wider.id, differs_from=first.scope.id)
    s.expect("with the old documents and then the new", wider.document_version_ids, equals=[lease, letter])
    s.expect("it names the first", wider.widens_scope_id, equals=first.scope.id)
    s.expect("the first reads as before", journey.invocation().scope, equals=first.scope)
    s.expect("and its run keeps to it", journey.run().document_version_ids, equals=[lease])


@check("application.refusal-stands", cases={"simple": agents.QUESTION, "runtime": agents.RESEARCH})
def nothing_starts_after_a_no(s: Stage, task: TaskClass) -> None:
    journey = Journey(s, task, indexed=0).through("set_up")
    before = called(s)

    def nothing_started() -> None:
        s.settle(rounds=2)
        s.expect("no model is called", called(s), equals=before)
        s.expect("no run starts", journey.runs(), equals=[])
        s.expect("or is asked for", s.calls(runtime.start_run), equals=[])
        s.expect("nothing is delivered", s.items(application.deliveries()), equals=[])

    waiting = journey.request()
    s.expect("blocked readiness makes it wait", (waiting.route, waiting.state), equals=("wait", "waiting"))
    assert waiting.readiness_id
    s.expect("on knowledge's word", s.call(knowledge.readiness(readiness_id=waiting.readiness_id)).outcome == "blocked")
    nothing_started()
    s.call(application.cancel(invocation_id=waiting.id))

    journey.index(journey.documents)
    deny(s, Action.REQUEST)
    journey.changes = {"idempotency_key": s.key()}
    denied = journey.request()
    s.expect("a deny rejects it", (denied.route, denied.request.state), equals=("reject", "rejected"))
    assert denied.authorization_id
    decision = s.call(security.authorization(authorization_id=denied.authorization_id))
    s.expect("on security's word", (decision.action, decision.outcome), equals=("request", "deny"))
    allow_all(s)
    for name, nothing in (("input", {"question": " "}), ("document_version_ids", list[str]())):
        journey.changes = {"idempotency_key": s.key(), name: nothing}
        vague = journey.request()
        s.expect("an unclear one is set aside", (vague.route, vague.request.state) == ("review", "needs_clarification"))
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
    s.expect("a draft can be edited", (edited.id, edited.state, edited.definition), equals=(draft.id, "draft", first))
    active = agents.active(s, first)
    edit = application.define_agent(agent=agents.AGENT, version="1", definition=second)

    s.refused("an activated version cannot", edit, IMMUTABLE)
    s.expect("it reads as before", s.call(application.agent_version(agent_version_id=active.id)), equals=active)
    s.expect("activating it again changes nothing", agents.active(s, first), equals=active)

    later = agents.active(s, second, "2")
    s.expect("the change needs a new version", (later.state, later.definition), equals=("active", second))
    retired = s.call(application.agent_version(agent_version_id=active.id))
    s.expect("the old one is retired, as it was", (retired.state, retired.definition), equals=("retired", first))
    s.refused("and cannot be edited either", edit, IMMUTABLE)
    s.refused("or brought back", application.activate_agent(agent_version_id=active.id), WRONG_STATE)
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
    new = agents.active(s, agents.definition(shorter, answer_policy=policy, budget="7"), "2", old.agent)

    later = s.call(journey.submitting().but(idempotency_key=s.key()))
    s.expect("the old key still gives the old invocation", journey.submit().agent_version_id, equals=old.id)
    journey.decide()
    run = journey.finish()
    decision = journey.publish()
    s.work("application")

    s.expect("that run stays on its version", run.agent_version_id, equals=old.id)
    s.expect("with its plan", [p.steps for p in s.items(runtime.plans(run_id=run.id))], equals=[agents.EXTRACT.plan])
    s.expect("and its answer policy", decision.answer_policy, equals=old.definition.answer_policy)
    s.expect("new requests take the new one", {later.agent_version_id, later.request.agent_version_id}, equals={new.id})
    runs = s.items(runtime.runs(invocation_id=later.id))
    s.expect("and so do their runs", [(r.agent_version_id, float(r.budget_limit)) for r in runs], equals=[(new.id, 7)])
    s.expect("with its plan", [p.steps for p in s.items(runtime.plans(run_id=runs[0].id))], equals=[shorter.plan])


@check("application.host-contract-mismatch")
def an_older_host_is_mapped_and_an_unknown_refused(s: Stage) -> None:
    journey = Journey(s, agents.QUESTION).through("set_up")
    raw = {"query": f" {QUESTION}\r\n", "lang": "zh"}
    journey.changes = {"host_contract_version": OLDER_HOST_CONTRACT, "input": raw}
    agents.active(s, agents.definition(agents.QUESTION, compatibility=["2", "99"]), agent="modern")
    submit, modern = journey.submitting(), journey.submitting().but(agent="modern")

    for unknown in (submit.but(host_contract_version="99"), modern.but(host_contract_version="99")):
        s.refused("the unknown is refused", unknown, UNKNOWN_HOST_CONTRACT)
    s.refused("so is one that the agent does not serve", modern, UNKNOWN_HOST_CONTRACT)
    s.refused("and a task that it does not take", submit.but(wanted=ResultType.WORK_PRODUCT), UNSUPPORTED_TASK)
    s.expect("none is stored", s.items(application.invocations()), equals=[])

    request = journey.request().request
    s.expect("the older is kept as it was sent", (request.raw_input, request.host_contract_version), equals=(raw, "1"))
    s.expect("and read by the mapping", dict(request.normalised_input), equals={"question": QUESTION, "locale": "zh"})
    sent = journey.deliver()
    further = application.deliver(
        idempotency_key=s.key(),
        publication_id=sent.publication_id,
        target=Target(host="archive", host_contract_version="2"),
    )
    unknown_target = further.but(target=Target(host="archive", host_contract_version="99"))
    s.refused("nothing is queued for an unknown version", unknown_target, UNKNOWN_HOST_CONTRACT)
    queued = s.call(further)
    s.expect("a repeated key queues no more", s.call(further).id, equals=queued.id)
    s.refused("or other", further.but(target=Target(host=HOST, host_contract_version="2")), KEY_CONFLICT)
    s.work("application")

    got = [each.message for each in journey.applied() + journey.applied("archive")]
    versions = [(each.host_contract_version, each.payload_schema_version) for each in got]
    s.expect("each host is addressed in its version", versions, equals=[("1", 1), ("2", 2)])
    names = {"subject": "kind", "text": "body", "citations": "sources"}
    mapped = {names.get(name, name): value for name, value in got[1].payload.items()}
    s.expect("the older gets the same values under its own names", got[0].payload, equals=mapped)


@check("application.accepted-reply-lost")
def a_repeat_finds_its_invocation(s: Stage) -> None:
    journey = Journey(s, agents.LOOKUP).through("set_up")
    submit = journey.submitting()

    s.lose_reply(submit)

    stored = s.items(application.invocations(matter_id=journey.matter_id))
    s.expect("the request was stored", len(stored), equals=1)
    s.work("application")
    repeated = s.attempt(submit)
    s.expect(
        "repeating it returns the same invocation",
        isinstance(repeated, Invocation) and repeated.id,
        equals=stored[0].id,
    )
    s.expect("under the task's hash", TASK_HASH.matches(stored[0].request.task_hash, submit.request))
    journey.request()
    _has_one_run(s, journey)


@check("application.accepted-reply-lost")
def a_run_whose_start_went_unanswered_is_not_started_again(s: Stage) -> None:
    journey = Journey(s, agents.LOOKUP).through("set_up")
    journey.submit()
    with s.answer(call(runtime.start_run).after, 503, times=1):
        s.work("application")
    journey.request()
    _has_one_run(s, journey)


def _has_one_run(s: Stage, journey: Journey) -> None:
    s.expect("there is one run", [run.id for run in journey.runs()], equals=[journey.invocation().run_id])
    keys = {each.fields["idempotency_key"] for each in s.calls(runtime.start_run)}
    s.expect("which was asked for under one key", len(keys), at_most=1)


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
    expected = invocation.id if case == "same task" else KEY_CONFLICT.code
    s.expect("the same task gets the same invocation, and another a conflict", seen, equals=expected)
    s.refused("a different task conflicts later too", other, KEY_CONFLICT)
    s.kill()
    s.restart()
    journey.invocation_id = invocation.id
    s.settle()
    s.expect("there is one invocation", [each.id for each in s.items(application.invocations())] == [invocation.id])
    s.expect("the first task finishes", journey.invocation().state, equals="published")
    s.expect("as it was asked", journey.run().input["question"], equals=submit.payload()["input"]["question"])
    _has_one_run(s, journey)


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

    got = [caller.call(submit) for caller in (s, abroad, s.as_("colleague"))]

    s.expect("each tenant and principal has an invocation of its own", len({each.id for each in got}), equals=3)
    s.expect("which names who asked", got[2].request.principal, equals="colleague")
    if sum(each.state == "routing" for each in s.items(application.invocations())) >= s.limits.backlog:
        full = s.refused("a full backlog takes no new key", submit.but(idempotency_key=s.key()), BACKLOG_FULL)
        s.expect("and says when to return", full.retry_after_seconds, at_least=1)
    s.expect("an old key still replays", s.call(submit).id, equals=got[0].id)
    s.work("application")
    s.expect("a new key is new work", s.call(submit.but(idempotency_key=s.key())).id, differs_from=got[0].id)
