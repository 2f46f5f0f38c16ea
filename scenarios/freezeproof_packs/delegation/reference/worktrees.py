"""Git repositories, and a worktree and branch for each task.

Git is never run through a shell, and is never given a caller's text: folders and branches are named by digests.
"""

import hashlib
import logging
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from freezeproof_contracts.problems import UNAVAILABLE

_log = logging.getLogger(__name__)
_GIT_SECONDS = 60
_SETTINGS = {
    "user.name": "Delegation worker",
    "user.email": "worker@delegation.invalid",
    "maintenance.auto": "false",  # It would leave the process group, to run in the background.
    "gc.auto": "0",
    "core.quotePath": "false",
}


def environment() -> dict[str, str]:
    """For git and for workers. It has none of the server's keys, and none of the user's git settings or hooks."""
    env = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    for number, (key, value) in enumerate(_SETTINGS.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env | {"GIT_CONFIG_COUNT": str(len(_SETTINGS))}


def digest(*names: str) -> str:
    return hashlib.sha256("\0".join(names).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Worktree:
    repository: Path
    folder: Path
    branch: str

    @classmethod
    def of(cls, home: Path, tenant: str, repository_id: str, work_location: str) -> "Worktree":
        name = digest(tenant, work_location)
        return cls(home / "repositories" / digest(tenant, repository_id), home / "worktrees" / name, f"task-{name}")

    @property
    def skills(self) -> Path:
        """Beside the worktree, so that no skill is committed with the task's work."""
        return self.folder.with_suffix(".skills")

    def check_out(self) -> None:
        """Build it afresh from its branch, so that nothing half done by a killed process is left in it.

        No worker may be in it, and no other check-out under way.
        """
        if not self.repository.exists():
            _create(self.repository)
        registered = self.repository / "worktrees"
        unfinished = [lock.parent for lock in registered.glob("*/locked")]  # Git locks one while it makes it.
        for folder in (self.folder, registered / self.folder.name, *unfinished):
            shutil.rmtree(folder, ignore_errors=True)
        (self.repository / "refs" / "heads" / f"{self.branch}.lock").unlink(missing_ok=True)
        if _git(self.repository, "branch", "--list", self.branch):
            _git(self.repository, "worktree", "add", "--", str(self.folder), self.branch)
        else:
            _git(self.repository, "worktree", "add", "-b", self.branch, "--", str(self.folder), "main")

    def changes(self) -> tuple[str, str]:
        """The branch's commit, and its diff from where it began."""
        commit = _git(self.repository, "rev-parse", "--verify", f"refs/heads/{self.branch}").strip()
        return commit, _git(self.repository, "diff", "--no-ext-diff", "--no-textconv", "main", commit, "--")


def _create(repository: Path) -> None:
    """Under another name first, so that one which exists is whole."""
    draft = repository.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    _git(draft, "init", "--bare", "--template=", "--initial-branch=main")
    commit = _git(draft, "commit-tree", "-m", "Begin", _git(draft, "mktree").strip()).strip()
    _git(draft, "update-ref", "refs/heads/main", commit)
    draft.rename(repository)


def _git(repository: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", f"--git-dir={repository}", *arguments],
            env=environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIT_SECONDS,
            check=True,
        )
    except FileNotFoundError as error:
        raise UNAVAILABLE("git is not installed") from error
    except subprocess.SubprocessError as error:
        _log.warning("%s %s", error, getattr(error, "stderr", ""))
        raise UNAVAILABLE(f"git {arguments[0]} failed; see the server's output") from error
    return done.stdout.decode(errors="replace")
