"""Each writing operation of capability, killed at every boundary."""

from dataclasses import replace
from typing import Any

from freezeproof.checks import Stage, Write, sweep
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.operations import Move
from freezeproof_contracts.capability.records import CapabilityInvocation
from freezeproof_contracts.operations import Call
from freezeproof_scenarios.capability import given, outages
from freezeproof_scenarios.capability.population import populate
from freezeproof_scenarios.capability.steps import using, waiting


def _write(s: Stage, call: Call[Any]) -> Write:
    def records() -> object:
        versions = s.items(capability.versions(capability=given.DRAFTING))
        return {
            "versions": versions,
            "bindings": [s.items(capability.bindings(version_id=each.id)) for each in versions],
            "eligibilities": [s.items(capability.eligibilities(version_id=each.id)) for each in versions],
            "invocations": s.items(capability.invocations()),
        }

    return Write(call, records)


def _invoking(s: Stage) -> Call[CapabilityInvocation]:
    lease = given.lease(s)
    return given.invoking(s, given.drafting(s, model=False), lease)


def _draft_version(s: Stage) -> Write:
    first = given.draft(s)
    second = given.definition(meaning=2)
    return _write(s, capability.draft_version(idempotency_key=s.key(), capability=first.capability, definition=second))


def _edit_version(s: Stage) -> Write:
    return _write(s, capability.edit_version(version_id=given.draft(s).id, definition=given.definition(meaning=2)))


def _move_version(s: Stage) -> Write:
    given.active_version(s)
    successor = given.moved(s, given.draft(s, meaning=2), Move.REGISTER)
    return _write(s, capability.move_version(version_id=successor.id, move=Move.ACTIVATE))


def _bind(s: Stage) -> Write:
    offered = given.drafting(s, model=False)
    return _write(s, given.binding(s, offered.version, supersedes_id=offered.binding.id))


def _run_conformance(s: Stage) -> Write:
    bound = s.call(given.binding(s, given.active_version(s)))
    return replace(
        _write(s, capability.run_conformance(idempotency_key=s.key(), binding_id=bound.id)),
        midway=lambda: s.call(capability.binding(binding_id=bound.id)).state == "awaiting_conformance",
    )


def _decide_eligibility(s: Stage) -> Write:
    return _write(s, given.deciding(s, given.drafting(s, model=False).binding, quality_floor=60))


def _resolve(s: Stage) -> Write:
    return _write(s, capability.resolve(requirement=given.drafting(s, model=False).requirement()))


def _invoke(s: Stage) -> Write:
    invoke = _invoking(s)
    return replace(
        _write(s, invoke),
        midway=lambda: [(each.state in given.OPEN, each.output) for each in given.stored(s, invoke)] == [(True, None)],
        ending=lambda: [(each.state, each.output) for each in s.items(capability.invocations())],
    )


def _cancel(s: Stage) -> Write:
    return _write(s, capability.cancel(invocation_id=waiting(s, _invoking(s)).id))


def _use_output(s: Stage) -> Write:
    return _write(s, using(given.ended(s, _invoking(s))))


SWEEP = sweep(
    "capability.model",
    {
        capability.draft_version: _draft_version,
        capability.edit_version: _edit_version,
        capability.move_version: _move_version,
        capability.bind: _bind,
        capability.run_conformance: _run_conformance,
        capability.decide_eligibility: _decide_eligibility,
        capability.resolve: _resolve,
        capability.invoke: _invoke,
        capability.cancel: _cancel,
        capability.use_output: _use_output,
    },
    populate=populate,
    failures=outages.FAILURES,
)
