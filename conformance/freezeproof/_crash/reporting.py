"""The report of a crash test, before any of its runs."""

from datetime import UTC, datetime
from importlib.metadata import version

from freezeproof._crash.file import Program
from freezeproof._crash.planning import Plan
from freezeproof._crash.points import Manner
from freezeproof._crash.verdicts import clause_of, name_of
from freezeproof._engine.catalogue import installed_requirements
from freezeproof._engine.suites import suite_digest, suites
from freezeproof._errors import UsageError
from freezeproof._evidence.digests import digest_of_json
from freezeproof._evidence.report import (
    BackendUnderTest,
    Bindings,
    CheckResult,
    ProgramUnderTest,
    Report,
    RequirementResult,
    Selection,
    Support,
)
from freezeproof._evidence.runs import Verdict
from freezeproof._evidence.sources import digest_of_sources
from freezeproof._toml import suggestion
from freezeproof_contracts.requirements import FaultKind
from freezeproof_faults._workspace import Workspace


def supports_of(program: Program) -> list[Support]:
    found = []
    for place, promise in enumerate(program.file.promises):
        for id in promise.supports:
            rows = installed_requirements()
            if id not in rows:
                hint = suggestion(id, list(rows)) or "; `freezeproof list` shows them"
                raise UsageError(f"{program.path}: promises.{place}.supports: there is no requirement {id}{hint}")
            promise_id = f"{program.file.name}.{promise.name}"
            found.append(
                Support(row=id, situation=rows[id].situation, must_hold=rows[id].must_hold, promise=promise_id)
            )
    return found


def empty_report(plan: Plan, workspace: Workspace, source_files: dict[str, str], started_at: datetime) -> Report:
    wish, program, file = plan.wish, plan.wish.program, plan.wish.program.file
    kills = not plan.chosen or any(each.aims[0].manner is Manner.KILL for each in plan.chosen)
    return Report(
        grade=wish.grade,
        seed=wish.seed,
        complete=False,
        started_at=started_at,
        finished_at=datetime.now(UTC),
        backend=BackendUnderTest(
            name=file.name,
            is_reference=False,
            build=None,
            store="postgres" if program.on_postgres else "own",
            sources=list(file.sources),
            sources_digest=digest_of_sources(source_files),
            source_files=source_files,
            claimed=[],
            borrowed=[],
            upgrade_is_rehearsal=False,
            commit_witness="decoding" if program.on_postgres else None,
        ),
        program=ProgramUnderTest(
            file_digest=program.digest(),
            left_out=[name_of(each, plan.unharmed) for each in plan.usual.left_out] if plan.usual else [],
            is_worker=bool(file.done),
            repeatable=[name_of(each, plan.unharmed) for each in plan.repeatable],
            supports=[each for each in supports_of(program) if each.promise in map(plan.row_id, plan.promises)],
        ),
        bindings=Bindings(
            harness_version=version("freezeproof"),
            catalogue_digest=digest_of_json({name: clause_of(file, name) for name in plan.all_promises}),
            suite_digest=suite_digest([]),
            services=workspace.versions,
            checks=suites([]),
        ),
        selection=Selection(packs=[], only=list(wish.only)),
        modules=[],
        requirements=[
            RequirementResult(
                id=plan.row_id(name),
                revision=1,
                needs=FaultKind.KILL if kills else None,
                situation="A fault is injected at each crash point in turn, and started again if it dies",
                must_hold=name_of(clause_of(file, name), plan.unharmed),
                module=file.name,
                verdict=Verdict.BLOCKED,
                reason=None,
                faults=[],
                checks=[CheckResult(name=f"{plan.row_id(name)}:at_each_crash_point", cases=[], runs=[])],
            )
            for name in plan.promises
        ],
        not_tested=[],
    )
