"""Stages of the reference, for measurements that drive it themselves."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from urllib.parse import urlsplit

from benchmarks.metering import MeteredLauncher
from benchmarks.speed.options import SEED
from freezeproof._backend.deployment import Deployment
from freezeproof._checks.check import Check
from freezeproof._checks.subject import Subject
from freezeproof._checks.trial import Trial
from freezeproof._engine.backend_file import Backend
from freezeproof._engine.catalogue import Choice
from freezeproof._engine.plan import Wish
from freezeproof._evidence.runs import Grade, Task
from freezeproof.checks import Stage
from freezeproof_faults._workspace import Workspace
from freezeproof_faults.processes.child import Child
from freezeproof_faults.processes.launcher import Program


def wish_for(*only: str, backend: Backend | None = None) -> Wish:
    return Wish(backend or Backend.reference(Grade.QUICK), Choice(only=only), Grade.QUICK, SEED)


def trial(
    workspace: Workspace,
    backend: Backend | None = None,
    *,
    workers_run: bool = False,
    limits: Mapping[str, int] | None = None,
) -> Trial:
    wish = wish_for(backend=backend)
    check = Check(name="speed", requirements=(), body=lambda _: None, workers_run=workers_run, limits=limits or {})
    subject = Subject(spec=wish.spec, claimed=wish.expected_modules, reply_seconds=120)
    return Trial(Task(check=check.name), check, subject, wish.packs, workspace, wish.grade, wish.seed)


def stage(workspace: Workspace) -> AbstractContextManager[Stage]:
    return trial(workspace).stage()


def rig_of(s: Stage) -> Deployment:
    return s._scene.deployment


class UnwatchedLauncher(MeteredLauncher):
    """Starts a backend as it would run in service: the harness sees no commit, and no call between its owners."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.warden)
        self._postgres = workspace.postgres

    def start(self, program: Program, env: Mapping[str, str], *, cold: bool = False) -> Child:
        own = {k: v for k, v in env.items() if k not in ("FREEZEPROOF_COMMIT_HOOK_URL", "FREEZEPROOF_PEERS_URL")}
        if self._postgres and (relayed := own.get("FREEZEPROOF_DATABASE_URL")):
            own["FREEZEPROOF_DATABASE_URL"] = self._postgres.url(urlsplit(relayed).path.lstrip("/"))
        return super().start(program, own, cold=cold)
