"""Each writing operation of capability, killed at every boundary."""

from dataclasses import replace
from typing import Any

from freezeproof.checks import Stage, Write, sweep
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.operations import Move
from freezeproof_contracts.capability.records import CapabilityInvocation
from freezeproof_contracts.operations import Call
from freezeproof_contracts.versions import V2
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
            "invocations": given.witness(s).items(capability.invocations()),
        }

    return Write(call, records)


def _offer(s: Stage) -> given.Offer:
    return given.drafting(s, model=False, quality_floor=0)


def _invoking(s: Stage) -> Call[CapabilityInvocation]:
    lease = given.lease(s)
    return given.invoking(s, _offer(s), lease)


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
    offered = _offer(s)
    return _write(s, given.binding(s, offered.version, supersedes_id=offered.binding.id))


def _run_conformance(s: Stage) -> Write:
    bound = s.call(given.binding(s, given.active_version(s)))
    return replace(
        _write(s, capability.run_conformance(idempotency_key=s.key(), binding_id=bound.id)),
        midway=lambda: s.call(capability.binding(binding_id=bound.id)).state == "awaiting_conformance",
    )


def _decide_eligibility(s: Stage) -> Write:
    bound = _offer(s).binding
    proof = given.measured(s, bound) if s.speaks(V2) else None
    return _write(s, given.deciding(s, bound, quality_floor=60, release_evidence_id=proof))


def _resolve(s: Stage) -> Write:
    return _write(s, capability.resolve(requirement=_offer(s).requirement()))


def _invoke(s: Stage) -> Write:
    invoke = _invoking(s)
    return replace(
        _write(s, invoke),
        midway=lambda: [(each.state in given.OPEN, each.output) for each in given.stored(s, invoke)] == [(True, None)],
        ending=lambda: [(each.state, each.output) for each in given.witness(s).items(capability.invocations())],
    )


def _cancel(s: Stage) -> Write:
    return _write(s, capability.cancel(invocation_id=waiting(s, _invoking(s)).id))


def _use_output(s: Stage) -> Write:
    return _write(s, using(given.ended(s, _invoking(s))))


def _retire_binding(s: Stage) -> Write:
    return _write(s, capability.retire_binding(binding_id=_offer(s).binding.id))


def _erase(s: Stage) -> Write:
    invoke = _invoking(s).but(sources=["annex"])
    given.ended(s, invoke)
    waiting(s, invoke.but(idempotency_key=s.key()))
    return _write(s, capability.erase(subject="annex"))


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
        capability.retire_binding: _retire_binding,
        capability.erase: _erase,
    },
    populate=populate,
    failures=outages.FAILURES,
)
