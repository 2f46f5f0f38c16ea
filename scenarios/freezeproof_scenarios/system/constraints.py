"""A constraint is tightened only after the history has been scanned for conflicts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Judgement
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.operations import Call
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.security import operations as security
from freezeproof_scenarios.application import agents
from freezeproof_scenarios.application.given import Journey
from freezeproof_scenarios.capability import given as capability_given
from freezeproof_scenarios.effects import given as effects_given
from freezeproof_scenarios.evaluation import given as evaluation_given
from freezeproof_scenarios.model_gateway import given as gateway_given
from freezeproof_scenarios.system.protocol.inputs import http_request

_SAME = "twice"


@dataclass(frozen=True)
class _Constraint:
    unique: str
    write: Call[Any]
    """Under each new key, it stores one more record with the same value in that field."""
    listing: Call[Any]

    @property
    def module(self) -> str:
        return self.write.operation.party

    def again(self, s: Stage) -> Call[Any]:
        return self.write.but(idempotency_key=s.key())


@check("system.upgrade-scans-first")
def a_conflict_stops_the_migration(s: Stage) -> None:
    constraints = _of_claimed_modules(s)
    conflicts = [[s.call(each.again(s)).id for _ in range(2)] for each in constraints]
    s.upgrade()

    for each, ids in zip(constraints, conflicts, strict=True):
        before, printed = s.items(each.listing), len(s.printed())
        s.require(f"{each.module} stored two records that conflict", len(set(ids)) == 2)

        started = s.starts_with(each.module, unique=each.unique)

        s.clause("stops-on-conflict").expect(f"{each.module}: it does not start", started, equals=False)
        if not started:
            named = any(id in s.printed()[printed:] for id in ids)
            s.clause("names-conflict").expect(f"{each.module}: its output names a record in the conflict", named)
        s.clause("history-whole").expect(
            f"{each.module}: both records read as before", s.items(each.listing), equals=before
        )


@check("system.upgrade-scans-first")
def a_clean_history_is_tightened(s: Stage) -> None:
    constraints = _of_claimed_modules(s)
    for each in constraints:
        s.call(each.again(s))
    s.upgrade()
    s = s.clause("tightens-when-clean")

    for each in constraints:
        before = s.items(each.listing)
        s.expect(f"{each.module}: it starts", s.starts_with(each.module, unique=each.unique))

        # No contract has a refusal for this made-up rule, so the answer is not judged.
        operation, headers = each.write.operation, s.authorization(*filter(None, [each.write.operation.role]))
        s.send(each.module, http_request(operation, each.again(s).payload(), headers))

        s.expect(f"{each.module}: a second such record is not stored", s.items(each.listing), equals=before)


def _of_claimed_modules(s: Stage) -> list[_Constraint]:
    return [each for each in _constraints(s) if s.claims(each.module)]


def _constraints(s: Stage) -> Iterator[_Constraint]:
    journey = Journey(s, agents.LOOKUP, indexed=0).through("set_up")
    matter, key = journey.matter_id, _SAME
    yield _Constraint("Invocation.matter_id", journey.submitting(), application.invocations())
    yield _Constraint(
        "HumanDecision.proposal",
        domain.decide(idempotency_key=key, matter_id=matter, proposal=_SAME, judgement=Judgement.REJECT),
        domain.decisions(matter_id=matter),
    )
    yield _Constraint(
        "KnowledgeGeneration.matter_id",
        knowledge.declare(idempotency_key=key, matter_id=matter),
        knowledge.generations(matter_id=matter),
    )
    starting = runtime.start_run(
        idempotency_key=key, matter_id=matter, steps=agents.LOOKUP.plan, input={"question": journey.question}
    )
    yield _Constraint("AgentRun.matter_id", starting, runtime.runs())
    yield _Constraint(
        "CapabilityVersion.capability",
        capability.draft_version(idempotency_key=key, capability=_SAME, definition=capability_given.definition()),
        capability.versions(capability=_SAME),
    )
    yield _Constraint("PreparedAction.target", effects_given.proposal(s, effects_given.tool(s)), effects.actions())
    yield _Constraint("Qualification.model", gateway_given.registration(s, model=_SAME), gateway.qualifications())
    yield _Constraint(
        "LifecycleDecision.subject",
        security.decide_lifecycle(idempotency_key=key, subject=_SAME, may_be_recalled=True, reason="A drill"),
        security.lifecycle_decisions(subject=_SAME),
    )
    yield _Constraint(
        "DatasetVersion.dataset",
        evaluation.draft_dataset(idempotency_key=key, dataset=_SAME, cases=[evaluation_given.case("a")]),
        evaluation.datasets(),
    )
