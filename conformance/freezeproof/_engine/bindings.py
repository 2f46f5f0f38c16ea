"""What a report is bound to: the backend's sources, the contracts, the catalogue, the suite and the services."""

from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version

from freezeproof._backend.surroundings import workers_share_a_name
from freezeproof._checks.pack import Pack
from freezeproof._engine.plan import Plan
from freezeproof._engine.suites import suite_digest, suites
from freezeproof._engine.traces import outlines
from freezeproof._evidence.digests import digest_of_json
from freezeproof._evidence.report import (
    BackendUnderTest,
    Bindings,
    ClauseResult,
    ClauseVerdict,
    LifecycleOutline,
    ModuleResult,
    Readiness,
    Report,
    RequirementResult,
    Selection,
    Surroundings,
    TraceOutline,
)
from freezeproof._evidence.runs import Verdict
from freezeproof_contracts.documents import contract_document, requirements_document
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.requirements import Requirement
from freezeproof_faults._workspace import Workspace


def rows_needed_by(module: str, packs: Sequence[Pack]) -> list[Requirement]:
    return [row for pack in packs for row in pack.rows_of(module)]


def contract_digest(contract: Contract, packs: Sequence[Pack]) -> str:
    """Covers the rules that span owners too, where they involve this one."""
    return digest_of_json([contract_document(contract), requirements_document(rows_needed_by(contract.name, packs))])


def catalogue_digest(packs: Sequence[Pack]) -> str:
    return digest_of_json(requirements_document(row for pack in packs for row in pack.requirements))


def empty_report(plan: Plan, workspace: Workspace, source_files: dict[str, str]) -> Report:
    """The report of a run in which no check has finished yet. It still has to be judged."""
    wish, now = plan.wish, datetime.now(UTC)
    choice, file = wish.choice, wish.backend.file
    contracts = {contract.name: contract for pack in plan.packs for contract in pack.contracts}
    selected = {row.id for row in plan.rows}
    asked = choice.modules_under_test(plan.subject.claimed)
    tested = [name for name in asked if any(row.id in selected for row in rows_needed_by(name, plan.packs))]
    traces = outlines([contracts[name] for name in tested], plan.packs)
    return Report(
        grade=wish.grade,
        seed=wish.seed,
        complete=False,
        halted=plan.halted,
        started_at=now,
        finished_at=now,
        backend=BackendUnderTest(
            name=file.name,
            is_reference=wish.backend.path is None,
            build=plan.description.build if plan.description else None,
            store=file.store,
            sources=wish.backend.sources(wish.pack_names),
            sources_digest=wish.backend.digest_of(source_files, wish.pack_names),
            claimed=list(plan.subject.claimed),
            borrowed=[name for name in contracts if name not in plan.subject.claimed],
            upgrade_is_rehearsal=bool(file.upgrade and "rehearsal" in str(file.upgrade.new)),
            commit_witness="decoding" if file.store == "postgres" else "files",
            survivors=list(file.survivors),
            not_stores=list(plan.subject.spec.not_stores),
            source_files=source_files,
            launch=wish.backend.launch(),
        ),
        bindings=Bindings(
            harness_version=version("freezeproof"),
            catalogue_digest=catalogue_digest(plan.packs),
            suite_digest=suite_digest(plan.packs),
            services=workspace.versions,
            checks=suites(wish.packs),
        ),
        surroundings=Surroundings(
            time_zone=None if "TZ" in file.env else wish.spec.time_zone,
            workers_share_a_name=workers_share_a_name(wish.seed),
        ),
        selection=Selection(
            packs=list(wish.pack_names),
            modules=list(choice.modules),
            only=list(choice.only),
            checks=list(choice.checks),
            shards=["/".join(map(str, choice.shard))] if choice.shard else [],
        ),
        modules=[_module(contracts[name], plan.packs, traces.get(name)) for name in tested],
        requirements=[_row(row, plan) for row in plan.rows],
        not_tested=list(plan.not_tested),
    )


def _module(contract: Contract, packs: Sequence[Pack], trace: TraceOutline | None) -> ModuleResult:
    return ModuleResult(
        name=contract.name,
        purpose=contract.purpose,
        contract_version=contract.version,
        contract_digest=contract_digest(contract, packs),
        requirements=[row.id for row in rows_needed_by(contract.name, packs)],
        records={record.__name__: list(record.model_fields) for record in contract.records},
        lifecycles=[
            LifecycleOutline(
                name=each.name,
                states=list(dict.fromkeys([each.initial, *each.states])),
                transitions=[(t.source, t.event, t.target) for t in each.transitions],
            )
            for each in contract.lifecycles
        ],
        key_namespaces=list(contract.key_namespaces),
        leases=list(contract.leases),
        trace=trace,
        readiness=Readiness.NOT_READY,
        obstacles=[],
    )


def _row(row: Requirement, plan: Plan) -> RequirementResult:
    return RequirementResult(
        **row.model_dump(exclude={"clauses"}),
        clauses=tuple(ClauseResult(**dict(each), verdict=ClauseVerdict.BLOCKED) for each in row.clauses),
        module=row.module,
        known=plan.wish.backend.file.known.get(row.id),
        verdict=Verdict.BLOCKED,
        reason=None,
        faults=[],
        checks=plan.unrun(row),
    )
