"""Mistakes in versions, bindings and the conformance suite."""

from typing import Any

from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.definition import ConformanceCase
from freezeproof_contracts.capability.records import (
    CaseResult,
    InvocationState,
    VersionState,
)
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.capability import (
    provider,
    registry,
    rules,
    service,
)
from freezeproof_reference.owners.capability.store import BindingRow, InvocationRow, VersionRow


@mutant(
    "capability.version-immutable/edit-refused",
    "capability.version-immutable/needs-new-version",
    replaces=rules.require_draft,
    violates="an active version cannot be edited",
)
def only_a_retired_version_is_frozen(original: Original, version: VersionRow) -> None:
    """An active version can be corrected in place."""
    if version.state is VersionState.RETIRED:
        original(version)


@mutant(
    "capability.conformance-is-run/suite-calls-both",
    "capability.conformance-is-run/only-sound-conformant",
    replaces=provider.run_case,
    violates="it was called with one case",
)
def conformance_is_a_health_check(original: Original, ctx: Context, binding: BindingRow, case: ConformanceCase) -> Any:
    """A provider that says that it runs the bound version passes, and no case is sent."""
    if provider.running_version(ctx, binding) == binding.provider_version:
        return CaseResult(name=case.name)
    return original(ctx, binding, case)


@mutant(
    "capability.conformance-is-run/only-sound-conformant",
    replaces=provider.judge_ending,
    violates="and finds what is wrong",
)
def any_ending_passes_a_case(original: Original, case: ConformanceCase, step: object) -> CaseResult:
    """A well-formed answer passes, even where the provider should have declined."""
    return CaseResult(name=case.name)


@mutant(
    "capability.upgrade-while-paused/resumes-or-replans",
    replaces=rules.stands_in_for,
    violates="only a compatible version serves the old plan",
)
def the_latest_version_always_serves(original: Original, successor: VersionRow, earlier: VersionRow) -> bool:
    """Any later version stands in for the one that was planned for."""
    return successor.capability == earlier.capability and successor.number > earlier.number


@mutant(
    "capability.upgrade-while-paused/stays-explicable",
    replaces=registry.move_version,
    violates="what the run did still names the old version",
)
def invocations_follow_the_active_version(original: Original, ctx: Context, command: capability.MoveVersion) -> Any:
    """Activating a version points the capability's invocations at it, as though they had named only the capability."""
    version = original(ctx, command)
    with ctx.write(version.id) as db:
        for row in db.all(InvocationRow):
            if version.state is VersionState.ACTIVE and row.requirement.capability == version.capability:
                row.version_id = version.id
    return version


@mutant(
    "capability.provider-rollback/history-names-provider",
    replaces=registry.add_binding,
    violates="each names the provider that served it",
)
def a_rollback_repoints_history(
    original: Original, ctx: Context, db: Unit, version: VersionRow, command: capability.Bind
) -> Any:
    """What referred to the replaced binding is moved to the new one, past invocations included."""
    binding = original(ctx, db, version, command)
    for row in db.all(InvocationRow, binding_id=command.supersedes_id):
        row.binding_id, row.provider_version = binding.id, binding.provider_version
    return binding


@mutant(
    "capability.model/allowed-or-refused",
    replaces=rules.state_after,
    violates="each operation is allowed or refused as the model says",
)
def a_retired_version_comes_back(original: Original, version: VersionRow, event: str) -> Any:
    """Any version past its draft can be activated."""
    if event == "activate" and version.state is not VersionState.DRAFT:
        return VersionState.ACTIVE
    return original(version, event)


@mutant(
    "capability.model/agrees-with-model",
    replaces=service.cancel,
    violates="the backend agrees with the model at each step",
)
def a_cancel_overwrites_a_failure(original: Original, ctx: Context, command: capability.InvocationRef) -> Any:
    """Whatever has no output is marked as cancelled, even after it has ended for another reason."""
    with ctx.write(command.invocation_id) as db:
        row = db.get(InvocationRow, command.invocation_id)
        if row.output is None:
            row.state, row.failure = InvocationState.RUNNING, None
    return original(ctx, command)
