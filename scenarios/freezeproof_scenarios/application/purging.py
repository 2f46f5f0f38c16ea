"""A purge, seen from the end of whole journeys: no owner may be left with the words."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.operations import Call
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.security import operations as security
from freezeproof_faults.world.index import Index
from freezeproof_scenarios.application import agents, marked
from freezeproof_scenarios.application.given import Journey, observer
from freezeproof_scenarios.security.given import order_purge
from freezeproof_scenarios.security.marks import places_with


def _reads(s: Stage, journey: Journey) -> list[Call[Any]]:
    """Of every record in the matter that could hold a document's words."""
    matter, runs = journey.matter_id, journey.runs()
    reads: list[Call[Any]] = [
        application.invocations(),
        application.deliveries(),
        *(application.publications(invocation_id=each.id) for each in s.items(application.invocations())),
        domain.versions(matter_id=matter),
        domain.decisions(matter_id=matter),
        domain.receipts(matter_id=matter),
        domain.version(version_id=journey.documents[0]),
        runtime.runs(matter_id=matter),
        capability.invocations(),
        gateway.requests(),
        *(effects.action(action_id=each.id) for each in s.items(effects.actions())),
        *(knowledge.items(generation_id=each.id) for each in s.items(knowledge.generations(matter_id=matter))),
    ]
    for run in runs:
        reads += [
            read(run_id=run.id) for read in (runtime.plans, runtime.steps, runtime.interrupts, runtime.checkpoints)
        ]
    retrievals = [step.refs.retrieval_id for run in runs for step in s.items(runtime.steps(run_id=run.id))]
    retrievals += [each.result.retrieval_id for each in s.items(application.invocations()) if each.result]
    return reads + [knowledge.retrieval(retrieval_id=each) for each in retrievals if each]


@check("application.purge-reaches-every-owner")
def a_complete_purge_leaves_no_words(s: Stage) -> None:
    memo = Journey(s, agents.MEMO, texts=[marked.TEXT]).through("deliver")
    extract = memo.another("extract", agents.EXTRACT, delivery_tool="courier")
    for journey in (extract, memo.another("research", agents.RESEARCH), memo.another("question", agents.QUESTION)):
        for name, stage in list(journey.stages.items())[1:]:
            stage()
            if name == "deliver":
                break
    document, reads, insider = memo.documents[0], _reads(s, memo), observer(s)
    generations = s.items(knowledge.generations(matter_id=memo.matter_id))

    def in_the_index() -> list[str]:
        held = {str(each.id): repr(s.world(Index).held(s.tenant, each.id)).encode() for each in generations}
        return places_with(marked.MARK, held)

    holders = {each.partition(".")[0] for each in marked.showing(insider, reads)}
    s.require("the words have spread", {"application", "domain", "knowledge", "runtime"} <= holders and in_the_index())
    s.require("and can be seen in the stores", places_with(marked.MARK, s.visible_stores()))
    commands = [each for each in s.acknowledged() if "idempotency_key" in each.call.payload()]

    order_purge(s, document)
    standing = security.lifecycle(subject=document)
    s.settle(until=lambda: s.call(standing).purge_complete)

    summary = s.call(standing)
    seen = {"complete": summary.purge_complete, "waiting for": summary.incomplete_stores}
    s.clause("completes").expect("the purge completes", seen, equals={"complete": True, "waiting for": []})
    s.clause("in-no-index").expect("the index has none of the words", in_the_index(), equals=[], by="knowledge")
    shown = marked.showing(insider, reads)
    shown += [found for each in commands for found in marked.showing(s.as_(each.principal), [each.call])]
    for owner in sorted({each.operation.party for each in reads}):
        its_own = [each for each in shown if each.startswith(f"{owner}.")]
        s.clause("in-no-reply").expect(f"no reply of {owner} has the words", its_own, equals=[], by=owner)
    s.clause("in-no-store").expect("no store has the words", places_with(marked.MARK, s.visible_stores()), equals=[])
