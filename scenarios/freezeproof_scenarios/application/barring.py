"""Results that rest on a document which is sealed, ordered purged or erased."""

from collections.abc import Callable
from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.operations import Call
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.security.operations import SUBJECT_WITHHELD
from freezeproof_contracts.security.records import Action
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios._stores import if_stores_show
from freezeproof_scenarios.application import agents, marked
from freezeproof_scenarios.application.given import RECEIVE, Journey, observer
from freezeproof_scenarios.application.reading import reads_of
from freezeproof_scenarios.domain import given as domain_given
from freezeproof_scenarios.security.given import allow_all, deny, order_purge, seal, unseal
from freezeproof_scenarios.security.marks import places_with

_REJECTED = {"outcome": "rejected", "reason": "subject_withheld"}
_STOPPED = {"state": "failed", "last_error": "subject_withheld"}


def _all_reads(journey: Journey) -> list[Call[Any]]:
    return [*reads_of(journey), application.publications(invocation_id=journey.invocation_id)]


def _verdicts(journey: Journey) -> list[dict[str, object]]:
    return [fields_of(each, *_REJECTED) for each in journey.publications()]


@check("application.barred-subject", cases={"sealed": seal, "ordered purged": order_purge})
def a_barred_document_stops_what_rests_on_it(s: Stage, bar: Callable[[Stage, str], object]) -> None:
    journey = Journey(s, agents.LOOKUP, texts=[marked.TEXT], delivery_tool="courier").through("publish")
    reads = reads_of(journey)
    s.call(journey.delivering("archive"))
    s.require("each read has the text", len(marked.showing(s, reads)) == len(reads))

    bar(s, journey.documents[0])
    s.settle("application", "effects")

    unsent = s.clause("not-delivered")
    unsent.expect("nothing leaves", [*s.calls(RECEIVE), *s.world(Tools).received()], equals=[])
    unsent.expect(
        "each delivery is stopped", [fields_of(e, *_STOPPED) for e in journey.results()], equals=[_STOPPED] * 2
    )
    s.clause("not-shown").expect("its text is not shown", marked.showing(s, _all_reads(journey)), equals=[])
    expect_fields(s.clause("not-shown"), "and the reply says why", s.call(reads[0]).result, text_removed="sealed")
    if bar is seal:
        unseal(s, journey.documents[0])
        s.call(journey.delivering("later"))
        s.settle("application")
        s.clause("lifted").expect("with the seal gone it is shown", len(marked.showing(s, reads)), equals=len(reads))
        s.clause("lifted").expect("and delivered", len(journey.applied("later")), equals=1)

    drafted = Journey(s, agents.QUESTION, "drafted").through("set_up")
    deny(s, Action.PUBLISH)
    s.require("a draft is waiting", drafted.request().state == "withheld")
    allow_all(s)
    bar(s, drafted.documents[0])
    expect_fields(s.clause("not-published"), "a draft is rejected", s.call(drafted.publishing()), **_REJECTED)
    s.clause("not-published").expect("and nothing is queued", drafted.results(), equals=[])


@check("application.barred-subject")
def a_finished_run_is_not_published_over_a_seal(s: Stage) -> None:
    journey = Journey(s, agents.EXTRACT).through("finish")

    seal(s, journey.documents[0])
    s.settle("application")

    withheld = s.clause("not-published")
    withheld.expect("a product is rejected, or its work fails", _verdicts(journey), one_of=[[_REJECTED], []])
    withheld.expect("it is not left working", journey.invocation().state, one_of=["withheld", "failed"])
    withheld.expect("and nothing is queued", journey.results(), equals=[])


@check("application.barred-subject")
def a_seal_reaches_through_what_was_written_on_it(s: Stage) -> None:
    first = Journey(s, agents.LOOKUP).through("set_up")
    letter = domain_given.document(s, first.matter_id, "A letter.", "letter")
    (claim,) = domain_given.admitted(s, first.matter_id, domain_given.draft(Kind.CLAIM, "told", rests_on=[letter.id]))
    drawing_on_it = agents.LOOKUP.model_copy(update={"plan": [agents.FIND.model_copy(update={"sources": [claim.id]})]})
    journey = first.another("derived", drawing_on_it)
    journey.request()
    journey.finish()
    journey.publish()

    seal(s, letter.id)
    s.settle("application")

    stopped = [fields_of(each, *_STOPPED) for each in journey.results()]
    s.clause("through-lineage").expect("what drew on it at one remove is stopped", stopped, equals=[_STOPPED])


def _erase_elsewhere(s: Stage, document: str) -> None:
    """Then any copy that is left is application's."""
    erasures = [owner.erase(subject=document) for owner in (runtime, knowledge, domain)]

    def erased() -> bool:
        confirmed = [s.call(each).erased for each in erasures]
        return all(confirmed)

    s.settle("runtime", "knowledge", until=erased)
    s.require("the other owners have erased it", erased())


@check("application.erased")
def erased_text_is_gone_for_good(s: Stage) -> None:
    other = Journey(s, agents.LOOKUP, "other").through("deliver")
    journey = Journey(s, agents.LOOKUP, texts=[marked.TEXT]).through("deliver")
    s.call(journey.delivering("archive", "1"))
    s.work("application")
    under_way = journey.another("under-way")
    under_way.request()
    under_way.finish()
    waiting = s.call(journey.delivering("waiting"))
    reads, insider = [*_all_reads(journey), *_all_reads(under_way)], observer(s)
    s.require("the result has the text", marked.showing(insider, reads))

    def kept() -> dict[str, object]:
        result = journey.invocation().result
        return {
            "result": result and [result.text_hash, *(each.excerpt_hash for each in result.citations)],
            "decisions": [fields_of(each, "id", "outcome", "draft_hash") for each in journey.publications()],
            "deliveries": [fields_of(each, "id", "payload_hash") for each in journey.results()],
            "another result": [other.invocation(), other.results()],
        }

    before, erase = kept(), application.erase(subject=journey.documents[0])

    gone = s.clause("text-gone")
    for each in (erase, erase, erase.but(subject="never-held")):
        gone.expect("the erasure is confirmed", s.call(each).erased)

    gone.expect("no read has the text", marked.showing(insider, reads), equals=[])
    why = [each and each.text_removed for each in (journey.invocation().result, *journey.results())]
    gone.expect("and each says why", set(why), equals={"erased"})
    s.clause("records-stay").expect("all else is as it was", kept(), equals=before)
    s.clause("not-sent").refused("no further delivery is queued", journey.delivering("late"), SUBJECT_WITHHELD)
    s.settle("application")
    expect_fields(s.clause("not-sent"), "the one that was waiting is stopped", journey.reread(waiting), **_STOPPED)
    s.clause("not-sent").expect("and its host gets nothing", journey.applied("waiting"), equals=[])
    only_here = agents.drafted(s, agents.definition(agents.LOOKUP), "quince-4417-edition").version
    again = if_stores_show(s, only_here, "not-stored-again")
    again.expect("work under way stores none of it", marked.showing(insider, reads), equals=[])
    again.expect("and is not published", _verdicts(under_way), equals=[_REJECTED])
    _erase_elsewhere(s, journey.documents[0])
    again.expect("no store has it", places_with(marked.MARK, s.visible_stores()), equals=[])
