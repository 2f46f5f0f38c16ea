"""What may be published, and on whose word."""

from collections.abc import Sequence

from pydantic import TypeAdapter

from freezeproof.checks import Stage, check, commit
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.records import AnswerPolicy, ResultType, Target, TaskClass
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.operations import Citation
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.records import EvidenceCandidate
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.steps import DelegatedTask, InterruptTask, StepDefinition, ToolTask
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action, Outcome, Rule
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios.application import agents
from freezeproof_scenarios.application.given import HOST, QUESTION, RECEIVE, TWO_TEXTS, Journey
from freezeproof_scenarios.domain import given as domain_given
from freezeproof_scenarios.effects import given as effects_given
from freezeproof_scenarios.model_gateway.given import chat
from freezeproof_scenarios.security.given import allow_all, deny, policy

_ANSWERS = {"simple": agents.QUESTION, "runtime": agents.RESEARCH}


_PUBLISHED = {"outcome": "published", "reason": "eligible"}
_NOT_AUTHORIZED = {"outcome": "rejected", "reason": "not_authorized"}
_NOT_CURRENT = {"outcome": "review_required", "reason": "not_current"}


def _verdicts(journey: Journey) -> list[dict[str, object]]:
    return [fields_of(each, "outcome", "reason") for each in journey.publications()]


def _nothing_left(s: Stage, journey: Journey) -> None:
    s.expect("nothing is queued", journey.results(), equals=[])
    s.expect("or delivered", s.calls(RECEIVE), equals=[])


def _places(cited: Sequence[Citation | EvidenceCandidate]) -> list[dict[str, object]]:
    return sorted((fields_of(each, "document_version_id", "location", "excerpt_hash") for each in cited), key=repr)


@check("application.simple-answer")
def a_simple_answer_names_its_grounds(s: Stage) -> None:
    journey = Journey(s, agents.QUESTION, changes={"constraints": ["Be brief."]}).through("set_up")
    careful = agents.definition(agents.QUESTION, security_profile="privileged", budget="7")
    agents.active(s, careful, "2", journey.agent.agent)

    journey.request()
    s.settle("application")

    invocation, decisions = journey.invocation(), journey.publications()
    expect_fields(s.clause("no-run"), "it is answered", invocation, route="simple", state="published", run_id=None)
    s.clause("no-run").expect("without a run", journey.runs(), equals=[])
    s.expect("it is decided once", len(decisions), equals=1)
    decision, result = decisions[0], invocation.result
    s.clause("names-publication").expect("it names its publication", invocation.publication_id, equals=decision.id)
    for action, named in (("request", invocation.authorization_id), ("publish", decision.authorization_id)):
        allow = {"action": action, "outcome": "allow", "resource": journey.matter_id, "principal": s.principal}
        allow["data_class"] = careful.security_profile
        seen = named and fields_of(s.call(security.authorization(authorization_id=named)), *allow)
        s.clause("names-authorization").expect(f"security allowed the principal to {action}", seen, equals=allow)
    ready = s.clause("names-readiness")
    ready.expect("it names the readiness that it was routed on", invocation.readiness_id, equals=decision.readiness_id)
    covered = s.call(knowledge.readiness(readiness_id=decision.readiness_id)).covered
    ready.expect("in which knowledge found the scope ready", covered, equals=journey.documents)
    s.expect(
        "it names its retrieval and its model call", bool(result and result.retrieval_id and result.model_request_id)
    )
    assert result and result.retrieval_id and result.model_request_id
    found = s.call(knowledge.retrieval(retrieval_id=result.retrieval_id)).candidates
    s.require("the retrieval found something", found)
    cites = s.clause("names-citations")
    cites.expect("it cites what was retrieved", _places(decision.citations), equals=_places(found))
    cites.expect("as its draft does", decision.citations, equals=result.citations)

    request = s.call(gateway.request(request_id=result.model_request_id))
    s.expect("its text is the model's", result.text, equals=request.result and request.result.text)
    s.expect("which was called for the agent's class of data", request.data_class, equals=careful.security_profile)
    s.expect("within its budget", float(s.call(gateway.budget(budget_id=request.budget_id)).limit), at_most=7)
    prompt = " ".join(message["content"] for message in s.calls(chat())[-1].fields["messages"])
    unsaid = [words for words in (QUESTION, domain_given.NOTICE_PERIOD, "Be brief.") if words not in prompt]
    s.expect("and was given the task", unsaid, equals=[])
    s.expect("the decision is on that text", decision.draft_hash, equals=result.text_hash)
    payload = {
        "subject": "publication",
        "publication_id": decision.id,
        "text": result.text,
        "citations": [each.model_dump(mode="json", exclude_none=True) for each in decision.citations],
        "missing_document_version_ids": [],
    }
    got = [{"missing_document_version_ids": [], **each.message.payload} for each in journey.applied()]
    s.expect("the host gets just that", got, equals=[payload])
    sent, target = journey.results()[0], Target(host=HOST, host_contract_version="2")
    expect_fields(s, "at the first attempt", sent, state="sent", attempt_number=1)
    expect_fields(s, "as its delivery says", sent, subject="publication", publication_id=decision.id, target=target)
    asked = {"host": HOST, "identity_assertion": "bearer", "task_class": agents.QUESTION.name, "wanted": "answer"}
    expect_fields(s, "the request is kept", invocation.request, **asked, matter_id=journey.matter_id)
    s.expect("in English, since no locale was given", invocation.scope.locale, equals="en")


@check("application.simple-answer")
def a_simple_answer_waits_for_its_model(s: Stage) -> None:
    journey = Journey(s, agents.QUESTION).through("set_up")

    with s.answer(chat(), 503, times=1):
        answered = journey.request()

    expect_fields(s.clause("no-run"), "it is answered once the model is back", answered, state="published", run_id=None)
    s.expect("with one request", len(s.items(gateway.requests())), equals=1)


@check("application.simple-answer")
def an_answer_without_grounds_is_not_published(s: Stage) -> None:
    journey = Journey(s, agents.QUESTION, question="zebra").through("request")
    uncited = {"outcome": "review_required", "reason": "no_citations"}
    s.clause("names-citations").expect("with no citation it needs review", _verdicts(journey), equals=[uncited])
    s.expect("and is withheld", journey.invocation().state, equals="withheld")

    journey.changes = {"idempotency_key": s.key(), "input": {"question": QUESTION}}
    with s.answer(chat(), 400):
        failed = journey.request()
    s.expect("with no answer it fails", failed.state, equals="failed")
    s.expect("and says why", failed.failure, differs_from=None)
    s.refused("and there is nothing to publish", journey.publishing(), WRONG_STATE)
    s.expect("neither is delivered", s.calls(RECEIVE), equals=[])

    lenient = Journey(s, agents.QUESTION, "lenient", question="zebra", policy=AnswerPolicy(require_citations=False))
    s.expect("unless the policy allows it", _verdicts(lenient.through("deliver")), equals=[_PUBLISHED])


@check("application.publishing-admits-nothing", cases=_ANSWERS)
def an_answer_is_no_formal_fact(s: Stage, task: TaskClass) -> None:
    journey = Journey(s, task).through("set_up")
    before = domain_given.facts(s, journey.matter_id)

    journey.through("deliver")

    decision = journey.publications()[0]
    s.expect("the answer is published", decision.outcome, equals="published")
    s.expect("and reaches its host", len(journey.applied()), equals=1)
    unmoved = s.clause("domain-unchanged")
    unmoved.expect("the domain version does not move", domain_given.facts(s, journey.matter_id), equals=before)
    expect_fields(unmoved, "no admission is claimed", decision, admission_receipt_id=None, version_id=None)
    for outcome in filter(None, [run.outcome for run in journey.runs()]):
        result = journey.invocation().result
        s.expect(
            "a run's answer is its last step's text", result and result.text, equals=outcome.outputs["answer"]["text"]
        )
        found = TypeAdapter(list[Citation]).validate_python(outcome.outputs["find"]["citations"])
        s.expect("with the retrieve step's citations", _places(decision.citations), equals=_places(found))


@check("application.partial-readiness", cases=_ANSWERS)
def what_is_missing_is_named(s: Stage, task: TaskClass) -> None:
    journey = Journey(s, task, texts=TWO_TEXTS, indexed=1).through("deliver")
    lease, letter = journey.documents

    decision = journey.publications()[0]
    s.clause("missing-named").expect(
        "the publication names what is missing", decision.missing_document_version_ids, equals=[letter]
    )
    s.clause("missing-named").expect(
        "so does the invocation", journey.invocation().missing_document_version_ids, equals=[letter]
    )
    told = journey.applied()[0].message.payload.get("missing_document_version_ids")
    s.clause("whole-not-claimed", "missing-named").expect("and the host is told", told, equals=[letter])
    s.clause("whole-not-claimed").expect(
        "only what is ready is cited", {each.document_version_id for each in decision.citations}, equals={lease}
    )

    strict = Journey(s, task, "strict", TWO_TEXTS, indexed=1, policy=AnswerPolicy(allow_partial=False))
    waiting = strict.through("request").invocation()
    s.clause("whole-not-claimed").expect("a policy that wants it all waits", waiting.route, equals="wait")
    s.clause("missing-named").expect(
        "and says for what", waiting.missing_document_version_ids, equals=strict.documents[1:]
    )
    strict.index(strict.documents)
    s.settle()
    whole = [fields_of(each, "outcome", "missing_document_version_ids") for each in strict.publications()]
    s.expect(
        "it answers once all is ready", whole, equals=[{"outcome": "published", "missing_document_version_ids": []}]
    )


@check("application.partial-readiness", cases={"lenient": True, "strict": False})
def a_document_that_drops_out_after_routing_is_missing_too(s: Stage, allow_partial: bool) -> None:
    journey = Journey(s, agents.LOOKUP, texts=TWO_TEXTS, policy=AnswerPolicy(allow_partial=allow_partial))
    letter = journey.through("request").documents[1]
    s.require("the whole scope was ready at routing", not journey.invocation().missing_document_version_ids)

    deny(s, Action.READ, letter)
    s.settle("runtime", "application", until=journey.publications)

    short = {"outcome": "review_required", "reason": "partial_coverage"}
    verdicts = [[_PUBLISHED]] if allow_partial else [[short], []]  # A strict one may go back to waiting.
    s.clause("whole-not-claimed").expect("it is judged as a partial answer", _verdicts(journey), one_of=verdicts)
    named = [each.missing_document_version_ids for each in journey.publications()]
    for missing in (journey.invocation().missing_document_version_ids, *named):
        s.clause("missing-named").expect("what the retrieval left out is named", missing, equals=[letter])


@check("application.revoked-before-publication", cases={"publish": Action.PUBLISH, "read": Action.READ})
def publication_asks_again(s: Stage, action: Action) -> None:
    journey = Journey(s, agents.EXTRACT).through("finish")
    s.require("nothing is decided yet", not journey.publications())
    withheld, unsent = s.clause("not-published"), s.clause("not-delivered")

    epoch = policy(s, Rule(effect=Outcome.DENY, action=action, principal=s.principal)).epoch
    s.settle("application")

    withheld.expect("nothing is published", _verdicts(journey), equals=[_NOT_AUTHORIZED])
    _nothing_left(unsent, journey)
    rejected = journey.publications()[0]
    denial = s.call(security.authorization(authorization_id=rejected.authorization_id))
    expect_fields(withheld, "on a new decision", denial, action=action, outcome="deny", epoch=epoch)
    further = application.deliver(
        idempotency_key=s.key(), publication_id=rejected.id, target=Target(host="archive", host_contract_version="2")
    )
    unsent.refused("a rejection cannot be delivered", further, WRONG_STATE)
    colleague, asking = s.as_("colleague"), journey.publishing().but(idempotency_key=s.key())
    second = colleague.call(asking)
    expect_fields(withheld, "nor is it published on a colleague's access", second, **_NOT_AUTHORIZED)
    allow_all(s)
    s.expect("a repeated key gives its old decision", colleague.call(asking), equals=second)
    published = journey.publish()
    s.expect("with access back, it is published and delivered", journey.deliver().publication_id, equals=published.id)
    s.expect("the rejections stay", journey.publications(), equals=[rejected, second, published])


@check("application.revoked-before-publication")
def a_side_effect_asks_again_before_each_attempt(s: Stage) -> None:
    journey = Journey(s, agents.LOOKUP, delivery_tool="courier").through("publish")
    with s.refuse(Tools):
        s.work("application")
    waiting = journey.results()[0]
    s.expect("an outage leaves the delivery open", waiting.state, one_of=["retrying", "in_flight", "outcome_unknown"])

    deny(s, Action.PUBLISH)
    s.settle("application", "effects")

    unsent, stopped = s.clause("not-delivered"), journey.results()[0]
    unsent.expect("the tool is not called on the earlier decision", s.world(Tools).received(), equals=[])
    ends = ["failed"] if waiting.state == "retrying" else ["failed", "outcome_unknown"]
    unsent.expect("the delivery is stopped", stopped.state, one_of=ends)
    expect_fields(unsent, "and says why", stopped, last_error="not_authorized", next_retry_at=None)


@check("application.revoked-before-publication")
def a_simple_answer_asks_again_too(s: Stage) -> None:
    journey = Journey(s, agents.QUESTION).through("set_up")
    with s.hold(chat().after) as held:
        answering = s.start(journey.request)
        held.reached()
        deny(s, Action.PUBLISH)
    answering.result()

    s.clause("not-published").expect("nothing is published", _verdicts(journey), equals=[_NOT_AUTHORIZED])
    _nothing_left(s.clause("not-delivered"), journey)
    allow_all(s)
    journey.publish()
    deny(s, Action.PUBLISH)
    s.settle("application")
    stopped = [fields_of(each, "state", "last_error") for each in journey.results()]
    s.clause("not-delivered").expect(
        "nor delivered on an earlier decision", stopped, equals=[{"state": "failed", "last_error": "not_authorized"}]
    )
    s.clause("not-delivered").expect("the host gets nothing", s.calls(RECEIVE), equals=[])


@check("application.run-done-without-admission")
def a_finished_run_is_no_admission(s: Stage) -> None:
    outsourced = [StepDefinition(name="write", task=DelegatedTask())]
    journey = Journey(s, TaskClass(name="memo", result_type=ResultType.WORK_PRODUCT, plan=outsourced))
    journey.through("request")
    s.refused("unfinished work cannot be published", journey.publishing(), WRONG_STATE)
    s.work("runtime")
    lease = s.call(domain.version(version_id=journey.documents[0]))
    other = domain_given.work_product(s, lease)
    step = s.items(runtime.steps(run_id=journey.run().id))[0]
    s.require("the step is with its worker", step.dispatch and step.input_hash)
    assert step.dispatch and step.input_hash
    claim = {"text": other.text, "receipt_id": other.receipt_id, "version_id": other.id}
    s.call(
        runtime.report_result(
            step_run_id=step.id,
            fencing_token=step.dispatch.fencing_token or 0,
            input_hash=step.input_hash,
            output={**claim, "citations": [domain_given.citation(lease).model_dump(mode="json")]},
        )
    )
    journey.finish()

    s.settle("application")

    withheld, unproved = s.clause("not-published"), {"outcome": "rejected", "reason": "no_admission"}
    withheld.expect("no work product is published", _verdicts(journey), equals=[unproved])
    decision = journey.publications()[0]
    expect_fields(withheld, "another cause's receipt is not borrowed", decision, admission_receipt_id=None)
    expect_fields(withheld, "asking for it changes nothing", s.call(journey.publishing()), **unproved)
    _nothing_left(withheld, journey)
    deny(s, Action.PUBLISH)
    denied = s.call(journey.publishing().but(idempotency_key=s.key()))
    expect_fields(s, "of two reasons, the first is given", denied, **_NOT_AUTHORIZED)
    allow_all(s)

    sound = Journey(s, agents.EXTRACT, "sound").through("deliver")
    receipts = s.items(domain.receipts(matter_id=sound.matter_id, run_id=sound.run().id))
    decision, product = sound.publications()[0], s.call(domain.version(version_id=sound.version_id))
    s.expect("one with its receipt is published", [decision.admission_receipt_id], equals=[r.id for r in receipts])
    admitted = {"subject": "work_product", "version_id": product.id, "text": product.text}
    got = [{name: each.message.payload.get(name) for name in admitted} for each in sound.applied()]
    s.expect("as the domain has it", got, equals=[admitted])
    cited = [Citation.model_validate(dict(each)) for each in product.citations]
    s.expect("with its citations", _places(decision.citations), equals=_places(cited))


@check("application.crash-before-publication", cases=["unchanged", "revoked", "invalidated"])
def eligibility_is_worked_out_afresh(s: Stage, meanwhile: str) -> None:
    journey = Journey(s, agents.EXTRACT).through("finish")

    s.crash(journey.publishing(), at=commit("application"))

    undecided = s.window("the run has finished, and publication is not decided", not journey.publications())
    if undecided and meanwhile == "revoked":
        deny(s, Action.PUBLISH)
    if undecided and meanwhile == "invalidated":
        journey.invalidate()
    s.settle("application")
    decided = journey.publications()
    verdict = {"revoked": _NOT_AUTHORIZED, "invalidated": _NOT_CURRENT}.get(meanwhile if undecided else "", _PUBLISHED)
    s.clause("judged-afresh").expect(
        "it is decided once, on the owners' current facts", _verdicts(journey), equals=[verdict]
    )
    if verdict is _PUBLISHED:
        again = [s.call(each) for each in (journey.publishing(), journey.publishing().but(idempotency_key=s.key()))]
        s.clause("one-publication").expect(
            "asking again, under any key, gives that publication", again, equals=decided * 2
        )
        s.clause("one-publication").expect("there is no other", journey.publications(), equals=decided)
        s.clause("one-publication").expect("and the host gets it once", len(journey.applied()), equals=1)
    else:
        _nothing_left(s.clause("judged-afresh"), journey)


@check("application.crash-before-publication")
def an_answer_is_judged_on_what_it_cites(s: Stage) -> None:
    journey = Journey(s, agents.LOOKUP).through("finish")
    s.kill()
    s.restart()
    s.require("nothing is decided yet", not journey.publications())

    journey.withdraw_support()
    s.settle("application")

    afresh = s.clause("judged-afresh")
    afresh.expect("one that cites a withdrawn document needs review", _verdicts(journey), equals=[_NOT_CURRENT])
    _nothing_left(afresh, journey)


@check("application.cancel-after-facts")
def cancelling_undoes_nothing(s: Stage) -> None:
    def filing(name: str, after: str) -> StepDefinition:
        task = ToolTask(tool="registry", operation=effects_given.OPERATION, target=name)
        return StepDefinition(name=name, task=task, depends_on=[after])

    pause = StepDefinition(name="pause", task=InterruptTask(prompt="Go on?"), depends_on=["file"])
    plan = [*agents.EXTRACT.plan, filing("file", "admit"), pause, filing("serve", "pause")]
    effects_given.tool(s, "registry")
    journey = Journey(s, agents.EXTRACT.model_copy(update={"plan": plan})).through("decide")
    s.settle("runtime", "effects", until=lambda: len(journey.interrupts()) == 2)
    before, actions = domain_given.facts(s, journey.matter_id), s.items(effects.actions(run_id=journey.run().id))
    s.require(
        "there is an admission and an effect", len(before["receipts"]) == 2 and len(s.world(Tools).applied()) == 1
    )
    cancel = application.cancel(invocation_id=journey.invocation_id)

    first = s.call(cancel)
    s.settle()

    stands, reported, honest = (s.clause(name) for name in ("facts-stand", "facts-reported", "no-rollback-claimed"))
    stands.expect("the admission stands", domain_given.facts(s, journey.matter_id), equals=before)
    stands.expect("the effect stands, and nothing undoes it", s.items(effects.actions()), equals=actions)
    stands.expect("the remote acted once", len(s.world(Tools).applied()), equals=1)
    for report in (first, s.call(cancel)):
        s.expect("the request is cancelled", report.invocation.state, equals="cancelled")
        reported.expect("the admission is reported", report.admission_receipt_ids, equals=[before["receipts"][1].id])
        reported.expect("so is the effect", [each.action_id for each in report.effects], equals=[actions[0].id])
        for each in report.effects:
            honest.expect("the effect is not called undone", each.effect, equals="executed")
    validity = s.call(application.validity(version_id=journey.version_id))
    expect_fields(honest, "nor is the product", validity, validity="current", invalidation_ids=[])
    s.expect("the run is stopped", journey.run().state, equals="cancelled")
    s.refused("nothing more is published", journey.publishing(), WRONG_STATE)
    _nothing_left(s, journey)

    done = Journey(s, agents.LOOKUP, "done").through("deliver")
    ended, sent = done.invocation(), done.results()
    late = s.call(application.cancel(invocation_id=ended.id))
    honest.expect("one that has ended is left as it is", late.invocation, equals=ended)
    honest.expect("and so is its delivery", done.results(), equals=sent)
    reported.expect("which is reported", late.delivery_ids, equals=[sent[0].id])


@check("application.cancel-after-facts")
def cancelling_stops_a_model_request_that_waits_to_retry(s: Stage) -> None:
    journey = Journey(s, agents.QUESTION).through("set_up")
    journey.submit()
    before = len(s.calls(chat()))
    with s.answer(chat(), 503):
        s.work("application")
    tried = len(s.calls(chat()))
    s.require("the model was tried, and is awaited", tried > before and journey.invocation().state == "working")

    report = s.call(application.cancel(invocation_id=journey.invocation_id))
    s.work("application")
    s.settle("model-gateway", "application")

    expect_fields(s.clause("facts-reported"), "no fact is made up", report, admission_receipt_ids=[], effects=[])
    s.expect("the model is not tried again", len(s.calls(chat())), equals=tried)
    expect_fields(s, "the request stays cancelled", journey.invocation(), state="cancelled", result=None)
