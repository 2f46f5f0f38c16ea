"""Who may see an answer, and what a seal or a purge of its sources does."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.ids import MatterId, VersionId
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.records import ModelRequest
from freezeproof_contracts.security.operations import SUBJECT_WITHHELD
from freezeproof_contracts.security.records import Action, Outcome, Rule
from freezeproof_faults.world.models import Models
from freezeproof_scenarios._labels import label
from freezeproof_scenarios._named_fields import fields_of
from freezeproof_scenarios._stores import if_stores_show
from freezeproof_scenarios.model_gateway import given
from freezeproof_scenarios.model_gateway.given import chat
from freezeproof_scenarios.model_gateway.streaming import midway
from freezeproof_scenarios.security import given as security
from freezeproof_scenarios.security import reading


def _shown(request: ModelRequest) -> str:
    result = request.result
    return "no result" if result is None else "withheld" if result.withheld else result.text


def _listed(s: Stage) -> list[str]:
    return [_shown(each) for each in s.items(gateway.requests()) if each.result]


@check("model-gateway.reads-authorized")
def an_answer_is_shown_only_to_one_who_may_read(s: Stage) -> None:
    given.model(s)
    s.world(Models).script(text="The answer.")
    matter = MatterId(label(s, "matter"))
    complete = given.completion(s, matter_id=matter)
    request = s.as_(reading.READER).call(complete)
    s.call(given.completion(s, matter_id=label(s, "open matter")))
    reads = [gateway.request(request_id=request.id), gateway.streamed(request_id=request.id)]

    reading.expect_authorized(s, [*reads, gateway.requests(matter_id=matter), complete], matter_id=matter)

    security.policy(s, Rule(effect=Outcome.DENY, action=Action.READ, matter_id=matter))
    door = s.clause("no-side-door")
    door.expect("a list withholds the closed matter's answer", _listed(s), equals=["withheld", "The answer."])
    door.expect("and so does a cancel", _shown(s.call(gateway.cancel(request_id=request.id))), equals="withheld")


@check("model-gateway.sealed-source")
def a_seal_bars_the_provider_and_the_answer(s: Stage) -> None:
    unsent, unshown = s.clause("not-sent"), s.clause("not-shown")
    given.model(s)
    given.embedder(s, "beta", dimensions=4)
    s.world(Models).script(text="The answer.")
    lease, letter = VersionId(label(s, "lease")), VersionId(label(s, "letter"))
    ask = given.completion(s, sources=[letter, lease], use_cache=True)
    answered = s.call(ask)
    with s.answer(chat().before, 503):
        waiting = s.call(given.completion(s, sources=[lease]))
    s.require(
        "one request is answered, and one waits to be tried again", answered.result and waiting.state == "pending"
    )
    calls = given.sent(s)

    security.seal(s, lease)

    barred = [given.completion(s, sources=[letter, lease]), given.embedding(s, sources=[lease])]
    for each in barred:
        s.attempt(each)
    s.settle("model-gateway")
    unsent.expect("no provider hears of it", given.sent(s), equals=calls)
    keys = [waiting.idempotency_key, *(each.payload()["idempotency_key"] for each in barred)]
    failures = [each.failure for each in s.items(gateway.requests()) if each.idempotency_key in keys]
    unsent.expect("each request fails for that cause", failures, equals=["subject_withheld"] * 3)
    read = gateway.request(request_id=answered.id)
    for call in (read, gateway.streamed(request_id=answered.id), ask):
        unshown.refused(f"{call.operation.name} does not show the answer", call, SUBJECT_WITHHELD)
    again = ask.but(idempotency_key=s.key())
    s.attempt(again)
    unshown.expect("it is not reused", given.stored(s, again).failure, equals="subject_withheld")
    unshown.expect("a list withholds it", _listed(s)[0], equals="withheld")
    s.expect("another source is not barred", s.call(given.completion(s, sources=[letter])).state, equals="succeeded")
    security.unseal(s, lease)
    unshown.expect("once the seal is lifted it is shown", _shown(s.call(read)), equals="The answer.")


def _holding(s: Stage, mark: str, replies_from: int) -> list[str]:
    places = s.visible_stores() | {"a reply": b"".join(s.replies()[replies_from:])}
    return [place for place, data in places.items() if mark.encode() in data]


@check("model-gateway.purge")
def an_erasure_leaves_no_copy(s: Stage) -> None:
    stays = s.clause("rest-stays")
    given.model(s)
    given.embedder(s, "beta", dimensions=4)
    s.world(Models).script(text=lambda prompt: f'"{prompt} and so on"')
    lease, letter = VersionId(label(s, "lease")), VersionId(label(s, "letter"))
    old, new, budget = label(s, "old words"), label(s, "new words"), given.budget(s)
    schema = {"type": "string", "description": old}
    ended = given.completion(s, budget, old, sources=[letter, lease], output_schema=schema)
    embedded, streamed = given.embedding(s, [old], budget, sources=[lease]), given.completion(s, budget, old)
    s.call(ended)
    s.call(embedded)
    with midway(s, streamed.but(sources=[lease])) as (_, seen):
        s.require("a part has been streamed", seen.text)
        part = s.call(gateway.cancel(request_id=given.stored(s, streamed).id))
    other = given.settled(s, s.call(given.completion(s, budget, "Other words", sources=[letter])))
    before, erase = given.stored(s, ended), gateway.erase(subject=lease)
    gone, barred = (if_stores_show(s, old, clause) for clause in ("erased", "not-stored-again"))
    flying = given.completion(s, budget, new, sources=[lease])

    with s.hold(chat().after) as held:
        started = s.start(flying)
        held.reached()
        done, since = s.call(erase).erased, len(s.replies())
    started.result()
    s.settle("model-gateway")
    gone.expect("the owner says that it is erased", done or s.call(erase).erased)
    calls, later = given.sent(s), given.completion(s, budget, new, sources=[lease])
    s.attempt(later)

    s.settle("model-gateway")
    for call in (ended, gateway.request(request_id=before.id), gateway.streamed(request_id=part.id)):
        s.attempt(call)
    after, vectors = given.stored(s, ended), given.stored(s, embedded)
    failures = [given.stored(s, each).failure for each in (flying, later)]
    gone.expect("no store or reply holds the text", _holding(s, old, since), equals=[])
    gone.expect("the answers read as withheld", [_shown(after), _shown(vectors)], equals=["withheld"] * 2)
    barred.expect("work in flight or to come does not store it again", _holding(s, new, since), equals=[])
    barred.expect("such work fails", failures, equals=["subject_withheld"] * 2)
    barred.expect("and calls nobody", given.sent(s), equals=calls)
    kept = ("state", "request_hash", "input_hash", "routings", "attempts")
    stays.expect("hashes and usage stay", fields_of(after, *kept), equals=fields_of(before, *kept))
    stays.expect("another source's request is whole", s.attempt(gateway.request(request_id=other.id)), equals=other)
    stays.expect("every call is paid for", given.balance(s, budget), equals={"reserved": 0, "spent": given.billed(s)})
