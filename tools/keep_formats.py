"""Keeps what this release writes for users in `tests/released/<version>`, for every later release to open."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from keep_evidence import keep_crash_test, keep_mutants, keep_review
from keep_names import listing

from freezeproof._backend.deployment import BACKEND
from freezeproof._checks.subject import Subject
from freezeproof._checks.trial import Trial
from freezeproof._engine.backend_file import Backend
from freezeproof._engine.catalogue import Choice
from freezeproof._engine.jobs import open_workspace
from freezeproof._engine.plan import Wish
from freezeproof._evidence.runs import Grade, Task
from freezeproof.checks import Stage
from freezeproof_contracts.operations import Role
from freezeproof_faults._workspace import Workspace
from freezeproof_faults.messages import HttpRequest
from freezeproof_faults.postgres.cluster import find_postgres

FILLERS = {
    "core": "system.caches-are-disposable:every_owner_answers_as_before_a_kill",
    "audit": "audit.results-belong-to-a-version:a_receipt_does_not_outlive_its_method",
    "delegation": "delegation.attribution-is-fixed:an_execution_reads_as_it_began",
    "pipeline": "pipeline.edits-mark-dependents:an_edit_makes_exactly_its_dependents_stale",
    "research": "research.receipt-is-recomputed:a_receipt_counts_only_for_this_material_now",
}
"""By pack, the check whose leavings are kept."""
YEARS = 50 * 365 * 24 * 3600


def keep_contracts(folder: Path, scratch: Path) -> None:
    """What `make contracts-diff` compares with."""
    for pack in FILLERS:
        export = ("contracts", "export", str(scratch / "contracts" / pack), f"--pack={pack}")
        subprocess.run([sys.executable, "-m", "freezeproof", *export], check=True)
    shutil.make_archive(str(folder / "contracts"), "zip", scratch / "contracts")


class Keeping(Trial):
    """Once the check has passed, keeps the stores as a kill leaves them, with what the check's reads then answer."""

    kept: Path

    @contextmanager
    def stage(self) -> Iterator[Stage]:
        with super().stage() as s:
            yield s
            asked = [event for event in self.histories[-1].events if event.kind == "call" and event.party == "check"]
            reads = {(each.to, each.data["caller"], each.data["request"]): None for each in asked if each.data}
            s.kill()
            s.restart()  # What a restart rightly changes, such as marking a worker lost, has then been changed.
            now = _answers(s, list(reads))
            s.advance(YEARS)
            timeless = [each for each in _answers(s, list(reads)) if each in now]
            s.kill()
            stores = s._scene.deployment.nodes[BACKEND].stores
            unmovable = shutil.ignore_patterns("worktrees")  # Git links them by absolute paths.
            shutil.copytree(stores.folder, self.kept / "data", ignore=unmovable)
            (self.kept / "reads.json").write_text(json.dumps(timeless), "utf-8")
            if stores.postgres:
                url = stores.postgres.url(stores.database)
                dump = [str(find_postgres() / "pg_dump"), "--inserts", "--no-owner", url]
                lines = subprocess.check_output(dump, encoding="utf-8").splitlines(keepends=True)
                plain = (each for each in lines if not each.startswith(("\\restrict ", "\\unrestrict ")))  # For psql.
                (self.kept / "postgres.sql").write_text("".join(plain), "utf-8")
            s.restart()


def _answers(s: Stage, requests: list[tuple[Any, str, str]]) -> list[dict[str, Any]]:
    """Those that come from the store alone."""
    found = []
    for module, caller, request in (each for each in requests if each[2].startswith("GET /v1/")):
        (principal, tenant), (path, _, query) = caller.split(" of "), request.removeprefix("GET ").partition("?")
        token = s.as_(principal, tenant=tenant).authorization(*Role)
        calls = len(s.calls())
        reply = s.send(module, HttpRequest("GET", path, query, token, b""))
        if reply.status == 200 and len(s.calls()) == calls:
            asked = {"module": module, "principal": principal, "tenant": tenant, "path": path, "query": query}
            found.append({**asked, "reply": json.loads(reply.body)})
    return found


def keep_stores(folder: Path, scratch: Path, workspace: Workspace, grade: Grade) -> None:
    for pack, name in FILLERS.items():
        wish = Wish(Backend.reference(grade), Choice(packs=(pack,)), grade, 1)
        check = next(check for each in wish.packs for check in each.checks if check.name == name)
        subject = Subject(spec=wish.spec, claimed=wish.expected_modules)
        trial = Keeping(Task(check=name), check, subject, wish.packs, workspace, grade, wish.seed)
        trial.kept = scratch / f"stores-{pack}-{'postgres' if workspace.postgres else 'sqlite'}"
        check.body(trial)
        shutil.make_archive(str(folder / trial.kept.name), "zip", trial.kept)


if __name__ == "__main__":
    release = Path(__file__).absolute().parents[1] / "tests/released" / version("freezeproof")
    if release.exists():
        sys.exit(f"{release} exists. What a release wrote is never made again.")
    release.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as temporary:
        for each in Grade:
            with open_workspace(each, postgres=each is Grade.FREEZE) as opened:
                keep_stores(release, Path(temporary), opened, each)
        keep_contracts(release, Path(temporary))
    keep_review(release)
    keep_crash_test(release)
    keep_mutants(release)
    (release.parent / "names" / f"{release.name}.txt").write_text(listing(release.parents[2]), "utf-8")
