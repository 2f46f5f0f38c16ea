"""Mistakes that show only over a whole journey, or when processes and stores come and go."""

import hashlib
from collections import defaultdict
from pathlib import Path
from typing import Any

from freezeproof_contracts.application.operations import Submit
from freezeproof_contracts.capability.records import CapabilityInvocation
from freezeproof_contracts.domain.records import HumanDecision, Matter
from freezeproof_contracts.effects.records import Method
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import UNAVAILABLE, Refusal
from freezeproof_contracts.values import Page
from freezeproof_contracts.world.tools import Status, ToolAnswer
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Claim, Context, _engines, migrations, store, workers
from freezeproof_reference.kit.backend import Backend
from freezeproof_reference.kit.owner import Job, Owner
from freezeproof_reference.owners.application import outbox
from freezeproof_reference.owners.application import service as application
from freezeproof_reference.owners.domain import reading as domain_reading
from freezeproof_reference.owners.domain import service as domain
from freezeproof_reference.owners.effects import jobs as reconciling
from freezeproof_reference.owners.model_gateway import attempts, provider
from freezeproof_reference.owners.model_gateway import gates as gateway_gates
from freezeproof_reference.owners.model_gateway.store import AttemptRow, QualificationRow, RequestRow
from freezeproof_reference.owners.runtime.tasks import capability as capability_step
from freezeproof_reference.owners.runtime.turns import Turn

_woken: set[Backend] = set()
_decisions: defaultdict[str, list[HumanDecision]] = defaultdict(list)
_matters: dict[str, Matter] = {}


@mutant(
    "system.journey/refs-lead-back",
    replaces=capability_step.take_stock,
    violates="runtime keeps a ref to the capability invocation",
)
def step_keeps_no_ref_to_its_invocation(original: Original, turn: Turn, invocation: CapabilityInvocation) -> Any:
    """A step keeps the capability's output and version, but not which invocation made it."""
    waiting = original(turn, invocation)
    turn.refs = turn.refs.model_copy(update={"capability_invocation_id": None})
    return waiting


@mutant("system.journey/end-to-end", replaces=outbox.consumers, violates="the notice is sent")
def only_those_who_acknowledged_get_notice(original: Original, db: store.Unit, fact: Any) -> Any:
    """A host counts as a consumer only once it has acknowledged the product, so a silent one is never warned."""
    return [each for each in original(db, fact) if each.observation == "acknowledged"]


@mutant(
    "system.journey-crash-sweep/model-calls-have-attempts",
    replaces=attempts.give_up,
    violates="no two model calls share an attempt",
)
def orphaned_attempt_is_sent_again(original: Original, ctx: Context, attempt: AttemptRow) -> None:
    """Recovery finishes an attempt whose sender died by making its call, though that may have been made already."""
    with ctx.read() as db:
        request, model = db.get(RequestRow, attempt.request_id), db.get(QualificationRow, attempt.qualification_id)
        db.session.refresh(request, ["attempts"])
    cleared: Any = gateway_gates.clear(ctx.acting_for(request.principal), request, model)
    attempts.record(ctx, attempt, provider.chat(ctx, attempt, request.command, cleared.credential.secret))


@mutant("system.journey-crash-sweep/same-ending", replaces=workers.take_lease, violates="the request is taken up")
def work_leaves_the_queue_when_taken(original: Original, ctx: Context, job: Job, row_id: str, worker: str) -> Any:
    """A worker takes its work off the queue, with no lease, so what a dead worker had taken is never done."""
    with ctx.write(f"lease/{row_id}") as db:
        row = db.get(job.table, row_id)
        row.fence, row.worker, row.due_at = row.fence + 1, worker, None
    return Claim(row_id, row.fence, worker)


@mutant(
    "system.recovery-without-traces/same-recovery",
    "system.journey-crash-sweep/applied-once",
    replaces=reconciling.inquire,
    violates="the tool acted once",
)
def no_span_means_never_sent(original: Original, ctx: Context, *doubt: Any) -> Any:
    """Reconciliation asks the remote only if the call left a span. With telemetry off, no call does."""
    if ctx.config.telemetry.endpoints:
        return original(ctx, *doubt)
    return reconciling.Inquiry(Method.CLOSE, "no span of the call", answer=ToolAnswer(status=Status.CLOSED))


def _wake_on_a_write(original: Original, backend: Backend, call: Call[Any], *caller: Any) -> Any:
    if call.operation.writes:
        _woken.add(backend)
    return original(backend, call, *caller)


@mutant(
    "system.recovers-unattended/finishes-unprompted",
    replaces=workers.step,
    violates="with no prompting, the model request is answered",
    also={Backend.handle: _wake_on_a_write},
)
def workers_wait_to_be_woken(original: Original, backend: Backend, owner: Owner, tenant: str | None, name: str) -> Any:
    """Workers sleep until a write wakes them, and nothing looks for waiting work at start-up."""
    return (tenant is not None or backend in _woken) and original(backend, owner, tenant, name)


@mutant(
    "system.commit-outcome-unknown/written-once",
    "system.commit-outcome-unknown/first-result",
    replaces=application.submit,
    violates="application: nothing is written twice",
)
def unanswered_commit_is_taken_as_failed(original: Original, ctx: Context, command: Submit) -> Any:
    """When the store does not answer, the request is stored again, under a suffixed key to avoid a collision."""
    try:
        return original(ctx, command)
    except Refusal as refusal:
        if not refusal.is_(UNAVAILABLE):
            raise
    return original(ctx, command.model_copy(update={"idempotency_key": f"{command.idempotency_key}-retry"}))


@mutant(
    "system.store-crash/all-there", replaces=migrations.migrate, violates="application: every record reads the same"
)
def acknowledgements_are_unlogged(
    original: Original, opened: store.Store, folders: tuple[Path, ...], **options: Any
) -> Any:
    """A busy table is made UNLOGGED for speed, so PostgreSQL empties it when it recovers."""
    revision = original(opened, folders, **options)
    if opened.owner == "application" and opened.engine.name == "postgresql":
        with opened.engine.begin() as connection:
            connection.exec_driver_sql("ALTER TABLE application_acknowledgements SET UNLOGGED")
    return revision


def _write_through(original: Original, ctx: Context, command: Any) -> Any:
    decision = original(ctx, command)
    if decision not in _decisions[command.matter_id]:
        _decisions[command.matter_id].append(decision)
    return decision


@mutant(
    "system.caches-are-disposable/answers-as-before",
    "system.journey-crash-sweep/nothing-lost",
    replaces=domain_reading.decisions,
    violates={
        "system.caches-are-disposable": "domain: every record reads the same",
        "system.journey-crash-sweep": "domain: nothing acknowledged is lost",
    },
    also={domain.decide: _write_through},
)
def decision_cache_is_never_loaded(original: Original, ctx: Context, query: Any) -> Page[HumanDecision]:
    """Decisions are listed from a cache that each write fills, and that starts empty."""
    return Page(items=[each for each in _decisions[query.matter_id] if query.proposal in (None, each.proposal)])


def _evict(original: Original, ctx: Context, command: Any) -> Any:
    receipt = original(ctx, command)
    _matters.pop(command.matter_id, None)
    return receipt


@mutant(
    "system.two-replicas/same-outcomes",
    replaces=domain.matter.answer,
    violates="domain: both processes read the same",
    also={domain.admit: _evict},
)
def matter_cache_is_evicted_only_locally(original: Original, ctx: Context, query: Any) -> Matter:
    """A matter's head is cached, and only the process that admits to it drops its copy."""
    if query.matter_id not in _matters:
        _matters[query.matter_id] = original(ctx, query)
    return _matters[query.matter_id]


@mutant(
    "system.backup-and-restore/records-same",
    "system.backup-and-restore/keys-replay",
    replaces=_engines.sqlite,
    violates="evaluation: every record reads the same",
)
def store_is_named_for_its_folder(original: Original, path: Path) -> Any:
    """One store's file is named for the absolute path of its folder, so a copy elsewhere opens as empty."""
    if path.stem == "evaluation":
        path = path.with_stem(f"evaluation-{hashlib.sha256(bytes(path.parent)).hexdigest()[:8]}")
    return original(path)
