"""A reference as it would run in service, for measurements that drive it themselves."""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

from benchmarks.speed import cpu
from benchmarks.speed.options import SEED, Spoilt
from freezeproof._backend.deployment import Deployment
from freezeproof._checks.check import Check
from freezeproof._checks.subject import Subject
from freezeproof._checks.trial import Trial
from freezeproof._engine.backend_file import Backend
from freezeproof._engine.catalogue import Choice
from freezeproof._engine.jobs import open_workspace
from freezeproof._engine.plan import Wish
from freezeproof._evidence.runs import Grade, Task
from freezeproof.checks import Stage
from freezeproof_faults.postgres.cluster import Cluster, Postgres, running_cluster
from freezeproof_faults.processes.child import Child
from freezeproof_faults.processes.launcher import Launcher, Program
from freezeproof_faults.processes.warden import Warden
from freezeproof_faults.waiting import wait_until

_STATEMENT = re.compile(rb"LOG:  (?:statement|execute [^:]*): (\w+)")
_MARK = "SELECT 'that was all'"


@dataclass(frozen=True)
class Served:
    stage: Stage
    cluster: Cluster
    cpu_seconds: Callable[[], float]
    """So far, of the backend, PostgreSQL, the world and the callers."""

    def statements(self, action: Callable[[], object]) -> list[str]:
        """The first word of each that the server logs meanwhile, with those that begin and end a transaction."""
        postgres, log = self.cluster.postgres, self.cluster._child.output.kept
        postgres.query("ALTER SYSTEM SET log_statement = 'all'")
        postgres.query("SELECT pg_reload_conf()")
        time.sleep(1)  # Each session hears of it by a signal.
        log.clear()
        action()
        postgres.query(_MARK)
        if not wait_until(lambda: _MARK.encode() in log, 30):
            raise Spoilt("PostgreSQL logged no statements")
        return [word.decode() for word in _STATEMENT.findall(bytes(log))[:-1]]


@contextmanager
def in_service(
    backend: Backend, *, workers_run: bool = False, limits: Mapping[str, int] | None = None
) -> Iterator[Served]:
    wish = Wish(backend, Choice(), Grade.QUICK, SEED)
    check = Check(name="speed", requirements=(), body=lambda _: None, workers_run=workers_run, limits=limits or {})
    packs = [pack.at(pack.versions[0]) for pack in wish.packs]  # The release knows no other.
    subject = Subject(spec=wish.spec, claimed=wish.expected_modules, reply_seconds=120)
    with (
        cpu.counting() as spent,
        open_workspace(Grade.QUICK, postgres=False) as workspace,
        running_cluster(workspace.warden) as cluster,
        closing(_UnwatchedLauncher(workspace.warden, cluster.postgres)) as launcher,
    ):
        workspace.postgres, workspace.launcher = cluster.postgres, launcher
        with Trial(Task(check=check.name), check, subject, packs, workspace, wish.grade, SEED).stage() as s:
            yield Served(s, cluster, spent)


def rig_of(s: Stage) -> Deployment:
    return s._scene.deployment


class _UnwatchedLauncher(Launcher):
    """The harness sees no commit, and no call between the backend's owners."""

    def __init__(self, warden: Warden, postgres: Postgres) -> None:
        super().__init__(warden)
        self._postgres = postgres

    def start(self, program: Program, env: Mapping[str, str], *, cold: bool = False) -> Child:
        own = {name: value for name, value in env.items() if name != "FREEZEPROOF_PEERS_URL"}
        own["FREEZEPROOF_DATABASE_URL"] = self._postgres.url(urlsplit(own["FREEZEPROOF_DATABASE_URL"]).path[1:])
        return super().start(program, own, cold=cold)
