"""Whether this machine has what a run needs. The services are really started."""

import platform
import sys
from collections.abc import Iterator
from contextlib import closing

from freezeproof._engine.backend_file import Backend
from freezeproof._evidence.runs import Grade
from freezeproof._onramp.findings import Finding, fault, note, ok
from freezeproof_faults._network.toxiproxy import find_toxiproxy, running_toxiproxy
from freezeproof_faults._workspace import Workspace
from freezeproof_faults.errors import Blocked, MissingService
from freezeproof_faults.postgres.cluster import find_postgres, running_cluster
from freezeproof_faults.processes.warden import Warden


def examine_machine(backend: Backend, grade: Grade) -> Iterator[Finding]:
    with closing(Warden()) as warden:
        yield _system(warden)
        yield _postgres(warden, needed=backend.file.store == "postgres")
        yield _toxiproxy(warden, needed=grade is Grade.FREEZE)


def _system(warden: Warden) -> Finding:
    seen = f"{platform.system()}, Python {platform.python_version()}, temporary files in {warden.scratch.parent}"
    try:
        Workspace(warden).require_sound()
    except Blocked as blocked:
        return fault("machine", seen, str(blocked))
    if sys.platform != "linux":
        return note("machine", seen, "Freezeproof is tested on Linux alone. Run it there, or in a Linux container.")
    return ok("machine", seen)


def _postgres(warden: Warden, *, needed: bool) -> Finding:
    try:
        folder = find_postgres()
    except MissingService as error:
        if needed:
            return fault("PostgreSQL", "it was not found", str(error))
        return note(
            "PostgreSQL", 'it was not found. Only store = "postgres", and the reference at freeze grade, need it'
        )
    if not needed:
        return ok("PostgreSQL", f"found in {folder}; this backend does not need it")
    try:
        with running_cluster(warden) as cluster:
            return ok("PostgreSQL", f"version {cluster.postgres.version} starts")
    except MissingService as error:
        remedy = "Under root it runs as `nobody`, who must be able to reach its programs and TMPDIR."
        return fault("PostgreSQL", str(error).strip(), f"Set FREEZEPROOF_POSTGRES_BIN to a working install. {remedy}")


def _toxiproxy(warden: Warden, *, needed: bool) -> Finding:
    lacking = fault if needed else note
    try:
        find_toxiproxy()
    except MissingService as error:
        return lacking("Toxiproxy", "it was not found, and only freeze grade needs it", str(error))
    try:
        with running_toxiproxy(warden) as toxiproxy:
            return ok("Toxiproxy", f"version {toxiproxy.version} starts")
    except (MissingService, OSError) as error:
        return lacking("Toxiproxy", str(error).strip(), "Set FREEZEPROOF_TOXIPROXY to a working toxiproxy-server.")
