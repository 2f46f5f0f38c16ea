"""Who sees an invocation's text, and what a seal or a purge does to it."""

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.records import Advice, CapabilityInvocation, Failure
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import Problem
from freezeproof_contracts.security.operations import NOT_AUTHORIZED, SUBJECT_WITHHELD
from freezeproof_contracts.security.records import Action, Outcome, Rule
from freezeproof_contracts.world.providers import Decline
from freezeproof_faults.world.models import Models
from freezeproof_faults.world.providers import Providers
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios._stores import if_stores_show
from freezeproof_scenarios.capability import given
from freezeproof_scenarios.capability.given import PROVIDER
from freezeproof_scenarios.capability.steps import TOOL, TURN, expect_success, using, waiting
from freezeproof_scenarios.domain import given as domain
from freezeproof_scenarios.security import given as security
from freezeproof_scenarios.security.marks import places_with
from freezeproof_scenarios.security.reading import READER, expect_authorized

_MARK = "medlar-0815-marker"
_REASON = f"{_MARK} is too little."
"""Only capability is told it."""


def _expect_withheld(s: Stage, text: str, shown: CapabilityInvocation, words: str = domain.NOTICE_PERIOD) -> None:
    seen = {"withheld": shown.withheld, "holds the text": words in shown.model_dump_json()}
    s.expect(text, seen, equals={"withheld": True, "holds the text": False})


def _reading(invocation: CapabilityInvocation) -> Call[CapabilityInvocation]:
    return capability.invocation(invocation_id=invocation.id)


@check("capability.reads-authorized")
def excerpts_and_outputs_need_a_reader(s: Stage) -> None:
    lease, elsewhere, reader = given.lease(s), given.lease(s), s.as_(READER)
    offered = given.drafting(s, model=False, quality_floor=0)
    invoke = given.invoking(s, offered, lease)
    done, other = given.ended(reader, invoke), given.ended(s, given.invoking(s, offered, elsewhere))

    expect_authorized(s, [_reading(done), using(done)], matter_id=lease.matter_id)

    security.policy(s, Rule(effect=Outcome.DENY, action=Action.READ, matter_id=lease.matter_id))
    s.clause("by-matter").expect("a closed matter is not listed", s.items(capability.invocations()), equals=[other])
    security.deny(s, Action.READ, lease.id)
    _expect_withheld(s.clause("by-document"), "a closed document is not shown", s.call(_reading(done)))
    _expect_withheld(s.clause("by-document"), "nor in the list", s.items(capability.invocations())[0])

    security.allow_all(s)
    invoke = invoke.but(idempotency_key=s.key())
    done = given.ended(reader, invoke)
    security.suspend(s, READER)
    reader.clause("suspended").refused("the list is refused to them too", capability.invocations(), NOT_AUTHORIZED)
    reader.clause("suspended").refused("and so is a use on their own allow", using(done), NOT_AUTHORIZED)
    for write in (capability.cancel(invocation_id=done.id), invoke):
        shown = reader.attempt(write)
        if not (isinstance(shown, Problem) and shown.code == NOT_AUTHORIZED.code):
            text = f"{write.operation.name} shows them no text"
            _expect_withheld(s.clause("writes-show-nothing"), text, s.succeeded(write, shown))


@check("capability.source-barred")
def a_sealed_text_is_neither_sent_nor_shown(s: Stage) -> None:
    lease, world = given.lease(s), s.world(Providers)
    offered = given.drafting(s, model=False, quality_floor=0)
    as_evidence = given.invoking(s, offered, lease)
    as_source = given.invoking(s, offered, lease, evidence=[], input={"question": lease.text}, sources=[lease.id])
    done = [given.ended(s, each) for each in (as_evidence, as_source)]
    paused, turns = waiting(s, as_evidence.but(idempotency_key=s.key())), len(world.served())
    unsent, unseen = s.clause("not-sent"), s.clause("not-shown")

    security.seal(s, lease.id)

    for invoke in (as_evidence, as_source):
        unsent.refused("no invocation begins with it", invoke.but(idempotency_key=s.key()), SUBJECT_WITHHELD)
    stopped = given.ended(s, paused)
    unsent.expect("no provider is sent it", len(world.served()), equals=turns)
    expect_fields(unsent, "what was open ends", stopped, failure=Failure.NOT_AUTHORIZED, advice=Advice.STOP)
    for each in done:
        unseen.refused("an output is not usable", using(each), SUBJECT_WITHHELD)
        given.witness(unseen).refused("not even by another owner", using(each), SUBJECT_WITHHELD)
        _expect_withheld(unseen, "it is not shown", s.call(_reading(each)))
    for each in s.items(capability.invocations()):
        _expect_withheld(unseen, "nor listed", each)
    security.unseal(s, lease.id)
    s.expect("a seal erases nothing", [s.call(_reading(each)) for each in done], equals=done)
    expect_success(s, "and the output stands again", done[0])


def _places_with_the_mark(s: Stage) -> list[str]:
    return places_with(_MARK, s.visible_stores())


def _facts_of(invocation: CapabilityInvocation) -> dict[str, object]:
    output = invocation.output and {
        **fields_of(invocation.output, "id", "payload_hash"),
        "cites": [fields_of(each, "document_version_id", "excerpt_hash") for each in invocation.output.citations],
    }
    return {**fields_of(invocation, "input_hash", "binding_id", "state", "children"), "output": output}


@check("capability.source-barred")
def a_purge_takes_the_text_and_leaves_the_facts(s: Stage) -> None:
    lease, provider = given.lease(s), s.world(Providers).provider(PROVIDER)
    secret = domain.document(s, lease.matter_id, f"# {_MARK}\n\nThe code is {_MARK}.", "annex")
    offered = given.drafting(s, tools=[TOOL], quality_floor=0)
    s.world(Models).script(text=f"It says {_MARK}.")
    place = given.evidence(secret, _MARK).location.model_copy(update={"section": _MARK})
    invoke = given.invoking(s, offered, secret, evidence=[given.evidence(secret, _MARK, location=place)])
    as_source = invoke.but(idempotency_key=s.key(), evidence=[], input={"question": _MARK}, sources=[secret.id])
    done = [given.ended(s, invoke)]
    provider.answers = Decline(type="insufficient_evidence", reason=_REASON)
    done.append(given.ended(s, as_source))
    provider.answers = None
    plain = given.offer(s, offered.version, "clerk", quality_floor=0)
    bystander = given.ended(s, given.invoking(s, plain, lease))
    erased, stays = (if_stores_show(s, _REASON, clause) for clause in ("erased", "stays-erased"))

    with s.hold(call(gateway.complete).after | TURN.after.where(lambda turn: turn.fields.get("results"))) as held:
        late = s.start(lambda: given.ended(s, invoke.but(idempotency_key=s.key(), binding_id=offered.binding.id)))
        held.reached()
        summary = security.purge(s, secret.id)
        s.require("the purge is complete", summary.purge_complete)
        for each in done:
            _expect_withheld(erased, "the text is gone from each invocation", given.reread(s, each), _MARK)
        erased.expect("and from the stores", _places_with_the_mark(s), equals=[])
    stopped = late.result()
    s.settle("capability", "model-gateway", "effects")

    erased.expect("another invocation keeps its own", given.reread(s, bystander), equals=bystander)
    stays.expect("a late result is not stored", _places_with_the_mark(s), equals=[])
    expect_fields(stays, "what was in flight ends", given.reread(s, stopped), failure=Failure.NOT_AUTHORIZED)
    s.call(capability.erase(subject="unlisted"))
    unlisted = as_source.but(idempotency_key=s.key(), input={}, sources=["unlisted"])
    stays.refused("the owner itself remembers what it erased", unlisted, SUBJECT_WITHHELD)
    kept = [_facts_of(given.reread(s, each)) for each in done]
    s.clause("facts-kept").expect("ids and hashes stay", kept, equals=[_facts_of(each) for each in done])
