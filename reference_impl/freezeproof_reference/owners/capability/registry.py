"""The operations on versions, bindings and conformance."""

from typing import Any

from sqlalchemy.orm.attributes import flag_modified

from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.definition import SCHEMA_HASH, Definition
from freezeproof_contracts.capability.records import (
    CONFIG_HASH,
    Aspect,
    BindingState,
    CapabilityVersion,
    CaseResult,
    ConformanceResult,
    EligibilityState,
    ProviderBinding,
    VersionState,
)
from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.values import Command
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Context, Handlers, Key, Unit
from freezeproof_reference.owners.capability import provider, rules, selection
from freezeproof_reference.owners.capability.store import (
    REGISTRY,
    BindingRow,
    ConformanceRow,
    EligibilityRow,
    VersionRow,
)

handles = Handlers()

_COMMAND_HASH = HashSpec("capability.command", ("command",), {})


def _stated(command: Command) -> dict[str, Any]:
    """Defaults are left out, so that a key still replays after a field has been added."""
    return {"command": command.model_dump(mode="json", exclude_defaults=True)}


def command_hash(ctx: Context, command: Command) -> str:
    return ctx.hash(_COMMAND_HASH, _stated(command))


def _same(row: VersionRow | BindingRow | EligibilityRow, command: Command) -> bool:
    return _COMMAND_HASH.matches(row.command_hash, _stated(command))


VERSIONS = Key(VersionRow, _same, per=("capability",))
BINDINGS = Key(BindingRow, _same, per=("version_id",))
ELIGIBILITIES = Key(EligibilityRow, _same, per=("binding_id",))


@handles(capability.draft_version)
def draft_version(ctx: Context, command: capability.DraftVersion) -> CapabilityVersion:
    rules.require_sound_definition(command.definition)
    with ctx.write(REGISTRY) as db:
        row = VERSIONS.replayed(db, command)
        if row is None:
            row = VersionRow(
                **dict(command),
                command_hash=command_hash(ctx, command),
                number=db.count(VersionRow, capability=command.capability) + 1,
                state=VersionState.DRAFT,
            )
            define(ctx, row, command.definition)
            db.add(row)
    return CapabilityVersion.model_validate(row)


@handles(capability.edit_version)
def edit_version(ctx: Context, command: capability.EditVersion) -> CapabilityVersion:
    rules.require_sound_definition(command.definition)
    with ctx.write(REGISTRY) as db:
        row = db.get(VersionRow, command.version_id)
        rules.require_draft(row)
        define(ctx, row, command.definition)
        flag_modified(row, "definition")  # Python takes `true` for 1, and would see no change.
    return CapabilityVersion.model_validate(row)


def define(ctx: Context, row: VersionRow, definition: Definition) -> None:
    row.definition = definition
    row.input_schema_hash = ctx.hash(SCHEMA_HASH, {"schema": definition.input_schema})
    row.output_schema_hash = ctx.hash(SCHEMA_HASH, {"schema": definition.output_schema})


@handles(capability.move_version)
def move_version(ctx: Context, command: capability.MoveVersion) -> CapabilityVersion:
    with ctx.write(REGISTRY) as db:
        row = db.get(VersionRow, command.version_id)
        state = rules.state_after(row, command.move)
        active = selection.active_version(db, row.capability)
        if state is VersionState.ACTIVE and active and active is not row:
            active.state = VersionState.DEPRECATED
            db.session.flush()
        row.state = state
    return CapabilityVersion.model_validate(row)


@handles(capability.bind)
def bind(ctx: Context, command: capability.Bind) -> ProviderBinding:
    with ctx.write(REGISTRY) as db:
        version = db.get(VersionRow, command.version_id)
        row = BINDINGS.replayed(db, command) or add_binding(ctx, db, version, command)
    return ProviderBinding.model_validate(row)


def add_binding(ctx: Context, db: Unit, version: VersionRow, command: capability.Bind) -> BindingRow:
    rules.state_after(version, "bind")
    if command.supersedes_id:
        earlier = db.get(BindingRow, command.supersedes_id)
        rules.require_replaceable(earlier, version)
        earlier.superseded = True
        selection.withdraw(db, earlier.id, EligibilityState.SUPERSEDED)
    return db.add(
        BindingRow(
            **dict(command),
            command_hash=command_hash(ctx, command),
            config_hash=ctx.hash(CONFIG_HASH, command) if ctx.speaks(V2) else None,
            conformance_profile=version.definition.suite_version,
            superseded=False,
            state=BindingState.BOUND,
        )
    )


@handles(capability.retire_binding)
def retire_binding(ctx: Context, command: capability.BindingRef) -> ProviderBinding:
    with ctx.write(REGISTRY) as db:
        row = db.get(BindingRow, command.binding_id)
        row.retired_at = row.retired_at or db.now
        selection.withdraw(db, row.id, EligibilityState.SUPERSEDED)
    return ProviderBinding.model_validate(row)


@handles(capability.run_conformance)
def run_conformance(ctx: Context, command: capability.RunConformance) -> ConformanceResult:
    with ctx.read() as db:
        binding = db.get(BindingRow, command.binding_id)
        row = db.find(ConformanceRow, **dict(command))
    if row is None:
        cases = run_suite(ctx, binding)
        with ctx.write(REGISTRY) as db:
            row = db.find(ConformanceRow, **dict(command)) or add_result(db, command, cases)
    return ConformanceResult.model_validate(row)


def run_suite(ctx: Context, binding: BindingRow) -> list[CaseResult]:
    try:
        return [provider.run_case(ctx, binding, case) for case in binding.version.definition.suite]
    except Refusal:
        with ctx.write(REGISTRY) as db:
            row = db.get(BindingRow, binding.id)
            if row.state is BindingState.BOUND:
                row.state = BindingState.AWAITING_CONFORMANCE
        raise


def add_result(db: Unit, command: capability.RunConformance, cases: list[CaseResult]) -> ConformanceRow:
    binding = db.get(BindingRow, command.binding_id)
    aspects = {aspect: all(case.broke is not aspect for case in cases) for aspect in Aspect}
    row = db.add(
        ConformanceRow(
            **dict(command),
            suite_version=binding.conformance_profile,
            aspects=aspects,
            cases=cases,
            passed=all(aspects.values()),
        )
    )
    binding.conformance_result_id = row.id
    binding.state = BindingState.CONFORMANT if row.passed else BindingState.NOT_CONFORMANT
    if not row.passed:
        selection.withdraw(db, binding.id, EligibilityState.SUSPENDED)
    return row


handles.read(capability.version, VersionRow)
handles.page(capability.versions, VersionRow)
handles.read(capability.binding, BindingRow)
handles.page(capability.bindings, BindingRow, within=VersionRow)
handles.read(capability.conformance, ConformanceRow)
