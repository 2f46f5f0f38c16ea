"""Every owner that has a backlog says when it is full, and finishes what it took."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.effects.records import ActionReport
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import BACKLOG_FULL
from freezeproof_contracts.runtime.records import AgentRun
from freezeproof_contracts.world import providers
from freezeproof_faults.boundaries import At
from freezeproof_scenarios.application import agents
from freezeproof_scenarios.application.given import Journey
from freezeproof_scenarios.capability import given as capabilities
from freezeproof_scenarios.effects import given as actions
from freezeproof_scenarios.evaluation import given as evaluations
from freezeproof_scenarios.knowledge import given as indexes
from freezeproof_scenarios.model_gateway import given as models
from freezeproof_scenarios.runtime import given as runs

_MOST_QUEUED = 20


@dataclass(frozen=True)
class Queue:
    offer: Callable[[], Call[Any]]
    """A new piece of work, not yet sent."""
    finish: Callable[[Any], object]
    """Sees through the work of which it is given the first reply, and returns its last state."""
    done: str
    count: Callable[[], int]
    """What a refused piece must not add to."""
    stalled_at: Sequence[At] = ()
    """The calls that get no usable answer while the backlog fills, so that work done inline stays unfinished."""


@check("system.explicit-backpressure", limits={"backlog": 2})
def the_excess_is_refused_and_the_rest_completes(s: Stage) -> None:
    journey = Journey(s, agents.LOOKUP).through("set_up")
    queues = {
        "application": _requests,
        "knowledge": _generations,
        "runtime": _runs,
        "capability": _invocations,
        "effects": _actions,
        "model-gateway": _completions,
        "evaluation": _evaluations,
    }
    for owner, queue in queues.items():
        _overfill(s, owner, queue(s, journey))


def _overfill(s: Stage, owner: str, queue: Queue) -> None:
    limit = s.description(owner).limits.backlog
    s.require(f"the backlog of {owner} is limited to {_MOST_QUEUED} or fewer", 0 < limit <= _MOST_QUEUED)
    *within, excess = (queue.offer() for _ in range(limit + 1))

    with ExitStack() as stalls:
        for at in queue.stalled_at:
            stalls.enter_context(s.answer(at, 503))
        accepted = [s.call(each) for each in within]
        before = queue.count()
        problem = s.clause("excess-refused").refused(f"{owner} refuses the excess", excess, BACKLOG_FULL, by=owner)
        if problem.code == BACKLOG_FULL.code:
            hinted = problem.retry_after_seconds is not None
            s.clause("retry-hint").expect(f"{owner} gives a retry hint in `retry_after_seconds`", hinted, by=owner)
        s.clause("excess-refused").expect(f"{owner} begins none of the excess", queue.count(), equals=before, by=owner)

    states = [queue.finish(each) for each in accepted]
    s.clause("accepted-completes").expect(
        f"{owner} completes all that it accepted", states, equals=[queue.done] * limit, by=owner
    )
    s.expect(f"{owner} then takes the excess", queue.finish(s.call(excess)), equals=queue.done, by=owner)


def _requests(s: Stage, journey: Journey) -> Queue:
    def finish(invocation: Any) -> str:
        s.settle("application", "runtime")
        return s.call(application.invocation(invocation_id=invocation.id)).state

    return Queue(
        offer=lambda: journey.submitting().but(idempotency_key=s.key()),
        finish=finish,
        done="published",
        count=lambda: len(s.items(application.invocations())),
    )


def _generations(s: Stage, journey: Journey) -> Queue:
    return Queue(
        offer=lambda: indexes.declaration(s, journey.matter_id),
        finish=lambda generation: indexes.built(s, generation).state,
        done="staged",
        count=lambda: len(s.items(knowledge.generations(matter_id=journey.matter_id))),
    )


def _runs(s: Stage, journey: Journey) -> Queue:
    def finish(run: AgentRun) -> str:
        s.call(runs.resuming(s, runs.settled(s, run)))
        return runs.settled(s, run).state

    return Queue(
        offer=lambda: runs.starting(s, journey.matter_id, [runs.interrupt_step("ask")]),
        finish=finish,
        done="completed",
        count=lambda: len(journey.runs()),
    )


def _invocations(s: Stage, journey: Journey) -> Queue:
    offered, lease = capabilities.drafting(s, model=False), s.call(domain.version(version_id=journey.documents[0]))
    return Queue(
        offer=lambda: capabilities.invoking(s, offered, lease),
        finish=lambda invocation: capabilities.ended(s, invocation).state,
        done="succeeded",
        count=lambda: len(s.items(capability.invocations())),
        stalled_at=[call(providers.turn).before],
    )


def _actions(s: Stage, journey: Journey) -> Queue:
    def finish(report: ActionReport) -> str:
        s.settle("effects")
        return actions.report(s, report.action).action.effect

    tool = actions.tool(s)
    return Queue(
        offer=lambda: actions.dispatching(s.call(actions.proposal(s, tool))),
        finish=finish,
        done="executed",
        count=lambda: len(s.calls(actions.SEND)),
        stalled_at=[actions.SEND.after, actions.INQUIRY],
    )


def _completions(s: Stage, journey: Journey) -> Queue:
    models.model(s)
    return Queue(
        offer=lambda: models.completion(s),
        finish=lambda request: models.settled(s, request).state,
        done="succeeded",
        count=lambda: len(s.items(gateway.requests())),
        stalled_at=[models.chat()],
    )


def _evaluations(s: Stage, journey: Journey) -> Queue:
    dataset, how = evaluations.dataset(s), evaluations.unhurried(s)
    return Queue(
        offer=lambda: evaluations.starting(s, dataset, **how),
        finish=lambda run: evaluations.finished(s, run).state,
        done="completed",
        count=lambda: len(s.items(evaluation.runs())),
    )
