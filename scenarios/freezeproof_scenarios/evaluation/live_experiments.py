"""An experiment runs the systems that it compares. Its figures must be those of the world's ledgers."""

from decimal import Decimal

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.operations import BAD_SYSTEM, UNEQUAL_ARMS
from freezeproof_contracts.evaluation.records import Comparability, Experiment, Variable
from freezeproof_contracts.evaluation.runs import Metric, Obstacle, RunConfig
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.records import View
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.steps import ModelTask, Selector, StepDefinition
from freezeproof_contracts.world import index
from freezeproof_faults.world.models import Models
from freezeproof_scenarios.domain.given import LEASE, NOTICE_PERIOD
from freezeproof_scenarios.evaluation import _systems as systems
from freezeproof_scenarios.evaluation import given
from freezeproof_scenarios.evaluation.experiments import RECALL, told
from freezeproof_scenarios.evaluation.given import case
from freezeproof_scenarios.knowledge import given as knowledge_given
from freezeproof_scenarios.model_gateway import given as gateway_given
from freezeproof_scenarios.runtime import given as runtime_given

QUESTION = Selector(field="text")
WAIT_SECONDS = 2


def asking(name: str, arm: str, **inputs: Selector) -> StepDefinition:
    """Its prompt names the arm, so that the provider's ledger shows whom each call served."""
    return StepDefinition(name=name, task=ModelTask(role=gateway_given.ROLE, prompt=f"Arm {arm}."), inputs=inputs)


PLANS = {
    "single": [asking("answer", "single", question=QUESTION)],
    "planned": [
        runtime_given.retrieve_step("find", inputs={"query": QUESTION}),
        asking("answer", "planned", question=QUESTION, found=Selector(step="find", field="text")),
    ],
    "swarm": [
        asking("draft", "swarm", question=QUESTION),
        asking("answer", "swarm", question=QUESTION, draft=Selector(step="draft", field="text")),
    ],
}


def findings(experiment: Experiment) -> list[dict[str, object]]:
    by_run = {each.run_id: told(each, "quality", "cost") for each in experiment.differences}
    return [by_run.get(arm.run_id, {}) for arm in experiment.arms[1:]]


@check("evaluation.experiment-runs-the-runtime")
def three_plans_are_run_and_compared(s: Stage) -> None:
    corpus = knowledge_given.corpus(s, LEASE)
    knowledge_given.serving(s, corpus.matter_id)
    gateway_given.model(s)
    s.world(Models).script(text=lambda prompt: "Sixty days." if NOTICE_PERIOD in prompt else "No idea.")
    question = "How much written notice may end the lease?"
    version = given.dataset(s, [case("notice", input=question, expected_answer="Sixty days.")])
    arms = [
        given.config(runtime_profile=name, system=systems.plan(corpus.matter_id, *steps), budget="1", seed=7)
        for name, steps in PLANS.items()
    ]
    start, terms = systems.experimenting(s, version, Variable.RUNTIME_PROFILE, *arms), s.clause("terms-first")

    richer = [*arms[:2], arms[2].model_copy(update={"budget": "2"})]
    terms.refused("arms with unequal budgets are refused", start.but(arms=richer), UNEQUAL_ARMS)
    alike = [each.model_copy(update={"runtime_profile": "alike"}) for each in arms]
    terms.refused("so are plans that differ unasked", start.but(arms=alike, variable=Variable.SUBJECT), UNEQUAL_ARMS)
    terms.refused(
        "and an arm with no system",
        start.but(arms=[arms[0], given.config(budget="1", seed=7)]),
        BAD_SYSTEM,
        UNEQUAL_ARMS,
    )
    terms.expect("no run was stored", s.items(evaluation.runs()), equals=[])
    began, planned = s.now(), s.call(start.but(idempotency_key=s.key()))
    s.work("evaluation")
    begun = s.items(runtime.runs())
    s.advance(WAIT_SECONDS)
    held_up = {each.id for each in begun if runtime_given.reread(s, each).outcome is None}
    first = systems.concluded(s, planned)

    runs, ended = s.clause("really-runs"), s.now()
    for run_id, steps in zip(planned.run_ids, PLANS.values(), strict=True):
        ran = systems.agent_runs(s, run_id)
        runs.expect("each arm has one run of the case", [e.input for e in ran], equals=[{"text": question, "seed": 7}])
        done = {each.step for agent in ran for each in s.items(runtime.steps(run_id=agent.id))}
        runs.expect("with its own plan", done, equals={each.name for each in steps})
        linked = [each.agent_run_id for each in s.items(evaluation.samples(run_id=run_id))]
        runs.expect("which its sample names", linked, equals=[each.id for each in ran])
    samples = [systems.observed(s, each)[0] for each in planned.run_ids]
    runs.expect(
        "each is scored on what its run answered and retrieved",
        [(each.answer, each.evidence) for each in samples],
        equals=[("No idea.", []), ("Sixty days.", corpus.ids), ("No idea.", [])],
    )
    calls = s.world(Models).completions()
    single, *others = bills = [
        sum((gateway_given.cost(each.billed) for each in calls if f"Arm {name}." in each.prompt), Decimal(0))
        for name in PLANS
    ]
    measures = s.clause("measures-observed")
    measures.expect("each arm's cost is its bill", [gateway_given.amount(each.cost) for each in samples], equals=bills)
    waited = max(each.latency_ms or 0 for each in samples)
    measures.expect("a run that waited has that latency", waited, at_least=WAIT_SECONDS * 1000)
    measures.expect("and none has more than it took", waited, at_most=(ended - began).total_seconds() * 1000 + 100)
    for run_id, seen in zip(planned.run_ids, samples, strict=True):
        for agent in systems.agent_runs(s, run_id):
            steps_begun = [each.created_at for each in s.items(runtime.steps(run_id=agent.id))]
            known_to_run = (max(steps_begun, default=agent.created_at) - agent.created_at).total_seconds()
            least = max(known_to_run, WAIT_SECONDS if agent.id in held_up else 0) * 1000
            most = (agent.updated_at - agent.created_at).total_seconds() * 1000
            latency = -1 if seen.latency_ms is None else seen.latency_ms
            measures.expect("each arm has its own run's latency", latency, at_least=max(least - 1, 0))
            measures.expect("and no more", latency, at_most=most + 1)
    gains = [
        {"quality": {Metric.ANSWER_MATCH: gain}, "cost": bill - single}
        for gain, bill in zip((1, 0), others, strict=True)
    ]
    measures.expect("the experiment reports those differences", findings(first), equals=gains)
    run = s.call(evaluation.run(run_id=planned.run_ids[0]))
    times = [run.created_at, run.started_at, run.finished_at]
    known = [each for each in times if each]
    s.clause("run-is-dated").expect("it was created, begun and finished, in that order", times, equals=sorted(known))

    second, agrees = systems.concluded(s, s.call(start.but(idempotency_key=s.key()))), s.clause("repeat-agrees")
    agrees.expect("a repeat runs every arm again", len(s.items(runtime.runs())), equals=2 * len(arms))
    agrees.expect("it finds the same", findings(second), equals=findings(first))
    agrees.expect(
        "on the same configs", [a.config_hash for a in second.arms], equals=[a.config_hash for a in first.arms]
    )


DOCUMENTS = (
    "The warehouse was sublet to Harbour Foods.",
    "Harbour Foods went into liquidation last spring.",
    "A deposit equals three months of rent.",
)


@check("evaluation.experiment-runs-retrieval")
def graph_and_keyword_are_searched_and_compared(s: Stage) -> None:
    corpus = knowledge_given.corpus(s, *DOCUMENTS)
    matter, (sublet, liquidation, deposit) = corpus.matter_id, corpus.ids
    views = {"plain": [View.KEYWORD], "graph": [View.KEYWORD, View.GRAPH]}
    generations = [knowledge_given.serving(s, matter, profile=name, views=each).id for name, each in views.items()]
    cases = [
        case("one", task_class="lookup", input="deposit", expected_evidence=[deposit]),
        case("two", task_class="multi-hop", input="warehouse", expected_evidence=[sublet, liquidation]),
    ]
    version = given.dataset(s, cases)

    def arm(name: str, profile: str, price: str) -> RunConfig:
        system = systems.search(matter, profile=profile, views=views[name], price=price)
        return given.config(retrieval=name, metrics=RECALL, system=system)

    plain, graph = arm("plain", "plain", "0.01"), arm("graph", "graph", "0.03")
    planned = s.call(systems.experimenting(s, version, Variable.RETRIEVAL, plain, graph))
    with s.answer(call(knowledge.decide_readiness).before, 503, times=1):
        experiment = systems.concluded(s, planned)
    s.clause("outage-waited-out").expect("the arms are comparable", experiment.outcome, equals=Comparability.COMPARABLE)

    searches = s.clause("really-searches")
    for run_id, generation in zip(planned.run_ids, generations, strict=True):
        for each in s.items(evaluation.samples(run_id=run_id)):
            searches.expect("each sample names a search", bool(each.retrieval_id and each.sample))
            if each.retrieval_id and each.sample:
                found = s.call(knowledge.retrieval(retrieval_id=each.retrieval_id))
                searches.expect(
                    "which was of the arm's generation, and found its evidence",
                    {"generation": found.generation_id, "documents": {c.document_version_id for c in found.candidates}},
                    equals={"generation": generation, "documents": set(each.sample.evidence)},
                )
    searches.expect(
        "the graph finds more only where a second hop is needed, and always costs more",
        {e.task_class: told(e, "quality", "cost", "failures", "manual_seconds") for e in experiment.differences},
        equals={
            name: {
                "quality": {Metric.EVIDENCE_RECALL: gain},
                "cost": Decimal("0.02"),
                "failures": 0,
                "manual_seconds": 0,
            }
            for name, gain in (("lookup", 0), ("multi-hop", 0.5))
        },
    )

    hop = given.dataset(s, cases[1:])
    with s.cut((call(index.inventory[View.GRAPH]) | call(index.search[View.GRAPH])).before):
        broken = systems.concluded(s, s.call(systems.experimenting(s, hop, Variable.RETRIEVAL, plain, graph)))
    failures = [[summary.failures for summary in each.by_class.values()] for each in broken.arms]
    s.clause("failures-counted").expect("a view that is down is a failure of its arm", failures, equals=[[0], [1]])
    planned = s.call(systems.experimenting(s, hop, Variable.RETRIEVAL, plain, arm("graph", "unbuilt", "0.03")))
    outcome = systems.concluded(s, planned).outcome
    ending = {"outcome": outcome, "reason": s.call(evaluation.run(run_id=planned.run_ids[1])).blocked_reason}
    blocked = {"outcome": Comparability.BLOCKED, "reason": Obstacle.SYSTEM_REFUSED}
    s.clause("unbuilt-blocks").expect("an arm with no index gives no verdict", ending, equals=blocked)
