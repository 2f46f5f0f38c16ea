"""One run of one check: it sets up the stages."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Protocol

from freezeproof._backend.deployment import BACKEND, BORROWED, Deployment
from freezeproof._backend.surroundings import workers_share_a_name
from freezeproof._backend.versions import version_settings
from freezeproof._checks.outcomes import Finished
from freezeproof._checks.record import Record
from freezeproof._checks.scene import Scene
from freezeproof._checks.setup import Setup
from freezeproof._checks.stage import Stage
from freezeproof._checks.subject import Subject
from freezeproof._evidence.runs import Grade, Task
from freezeproof_contracts.config import Config, Limits
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.requirements import FaultKind, Requirement
from freezeproof_faults._workspace import Workspace
from freezeproof_faults.errors import Blocked
from freezeproof_faults.history import History
from freezeproof_faults.service import Service

_WITHOUT_A_CLOCK = {"lease_seconds": 4, "retry_seconds": 1}


class Declarations(Protocol):
    """What a trial needs of a pack."""

    @property
    def contracts(self) -> Sequence[Contract]: ...
    @property
    def requirements(self) -> Sequence[Requirement]: ...
    @property
    def services(self) -> Sequence[type[Service]]: ...
    @property
    def workers_may_share_a_name(self) -> bool: ...


class Trial(Record):
    def __init__(
        self,
        task: Task,
        check: Setup,
        subject: Subject,
        packs: Sequence[Declarations],
        workspace: Workspace,
        grade: Grade,
        seed: int,
    ) -> None:
        rows = [row for pack in packs for row in pack.requirements if row.id in check.requirements]
        contracts = {contract.name: contract for pack in packs for contract in pack.contracts}
        super().__init__(task, subject, contracts, {owner for row in rows for owner in row.owners}, grade, seed)
        self.check = check
        willing = (row for pack in packs if pack.workers_may_share_a_name for row in pack.requirements)
        self.workers_share_a_name = workers_share_a_name(seed) and any(row.id in check.requirements for row in willing)
        clauses = check.clauses_for(*check.requirements) or [each for row in rows for each in row.clauses]
        self.clause_ids = [each.id for each in clauses]
        self._needs = {row.needs for row in rows}
        self._services = [service for pack in packs for service in pack.services]
        self._workspace = workspace
        self._versions = version_settings(contracts.values())

    @property
    def needs_a_race(self) -> bool:
        return FaultKind.RACE in self._needs

    @contextmanager
    def stage(self) -> Iterator[Stage]:
        subject, check = self.subject, self.check
        specs = {BACKEND: subject.spec, **({BORROWED: subject.borrowed} if subject.borrowed else {})}
        if FaultKind.UPGRADE in self._needs:
            if subject.upgrade is None:
                raise Blocked("an upgrade needs two builds: give `from` and `to` under [upgrade] in the backend file")
            specs[BACKEND] = replace(subject.spec, program=subject.upgrade.old)
        specs[BACKEND] = replace(specs[BACKEND], store_may_be_cut=FaultKind.WIRE in self._needs)
        self.histories.append(History())
        deployment = Deployment(self._workspace, self._services, self._config(), self.histories[-1])
        deployment.peers, deployment.cold_restarts = not check.in_process or bool(subject.borrowed), self.task.cold
        scene = Scene(self, deployment)
        try:
            deployment.open(specs, own_cluster=check.own_cluster)
            with suppress(Finished):
                yield Stage(scene)
                for each in scene.pending:
                    each.finish()
            deployment.require_alive()
        finally:
            try:
                self._require_a_verdict(scene)
                scene.killed_at = "at the end"
                self.unseen_commits.update(deployment.unseen_commits())
                self.notes += [note for note in dict.fromkeys(deployment.notes) if note not in self.notes]
            finally:
                scene.killed_at = "at the end"
                deployment.close()

    def _require_a_verdict(self, scene: Scene) -> None:
        try:
            scene.deployment.require_sound()
            scene.require_supported()
        except Exception:
            self.violations.clear()
            raise

    def _config(self) -> Config:
        return Config(
            instance_id=BACKEND,
            identity_key=self._workspace.identity_key,
            testing=True,
            workers_run=self.check.workers_run,
            limits=Limits(**{**({} if self.has_clock else _WITHOUT_A_CLOCK), **self.check.limits}),
            telemetry=self.check.telemetry,
            **self._versions,
        )
