"""One run of one check: it sets up the stages, and gathers what they show."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from freezeproof._backend.deployment import BACKEND, BORROWED, Deployment
from freezeproof._checks.check import Check
from freezeproof._checks.pack import Pack
from freezeproof._checks.replies import StateWatch
from freezeproof._checks.scene import Scene
from freezeproof._checks.stage import Stage
from freezeproof._checks.subject import Subject
from freezeproof._evidence.runs import Clause, Grade, Reading, Swept, Task, Window
from freezeproof_contracts.config import Config, Limits
from freezeproof_contracts.requirements import FaultKind
from freezeproof_faults._workspace import Workspace
from freezeproof_faults.errors import Blocked
from freezeproof_faults.history import History

_WITHOUT_A_CLOCK = {"lease_seconds": 4, "retry_seconds": 1}


class Trial:
    def __init__(
        self,
        task: Task,
        check: Check,
        subject: Subject,
        packs: Sequence[Pack],
        workspace: Workspace,
        grade: Grade,
        seed: int,
    ) -> None:
        self.task, self.check, self.subject, self.grade, self.seed = task, check, subject, grade, seed
        self.contracts = {contract.name: contract for pack in packs for contract in pack.contracts}
        rows = [row for pack in packs for row in pack.requirements if row.id in check.requirements]
        self.owners = {owner for row in rows for owner in row.owners}
        self.has_clock = subject.has_clock
        self.histories: list[History] = []
        self.clauses: dict[Clause, None] = {}
        self.notes: list[str] = []
        self.window: Window | None = None
        self.readings: list[Reading] = []
        self.swept: list[Swept] = []
        self.steps: list[Any] | None = None
        """The steps of a search: given, to replay them; or else set when it fails."""
        self.shrinks = True
        self.states = StateWatch((name, each) for name, c in self.contracts.items() for each in c.lifecycles)
        self._needs = {row.needs for row in rows}
        self._services = [service for pack in packs for service in pack.services]
        self._workspace = workspace

    def is_borrowed(self, module: str | None) -> bool:
        return module is not None and module not in self.subject.claimed

    def held(self, clause: str, by: str | None) -> None:
        self.clauses[Clause(text=clause, assumed=self.is_borrowed(by))] = None

    @contextmanager
    def stage(self) -> Iterator[Stage]:
        subject, check = self.subject, self.check
        specs = {BACKEND: subject.spec, **({BORROWED: subject.borrowed} if subject.borrowed else {})}
        if FaultKind.UPGRADE in self._needs:
            if subject.upgrade is None:
                raise Blocked("an upgrade needs two builds: give `from` and `to` under [upgrade] in the backend file")
            specs[BACKEND] = replace(subject.spec, program=subject.upgrade[0])
        specs[BACKEND] = replace(specs[BACKEND], store_may_be_cut=FaultKind.WIRE in self._needs)
        self.histories.append(History())
        deployment = Deployment(self._workspace, self._services, self._config(), self.histories[-1])
        deployment.peers, deployment.cold_restarts = not check.in_process or bool(subject.borrowed), self.task.cold
        scene = Scene(self, deployment)
        try:
            deployment.open(specs, own_cluster=check.own_cluster)
            yield Stage(scene)
            for each in scene.pending:
                each.finish()
            deployment.require_alive()
        finally:
            try:
                deployment.require_sound()
                scene.require_supported()
            finally:
                scene.killed_at = "at the end"
                deployment.close()

    def _config(self) -> Config:
        return Config(
            instance_id=BACKEND,
            identity_key=self._workspace.identity_key,
            testing=True,
            workers_run=self.check.workers_run,
            limits=Limits(**{**({} if self.has_clock else _WITHOUT_A_CLOCK), **self.check.limits}),
            telemetry=self.check.telemetry,
        )
