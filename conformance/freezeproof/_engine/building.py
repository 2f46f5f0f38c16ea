"""Runs a backend's `build`, so that what is tested was made from the sources that the evidence names."""

from collections.abc import Sequence
from contextlib import closing, suppress

from freezeproof._engine.backend_file import Backend
from freezeproof._errors import UsageError
from freezeproof._evidence.sources import changed_files
from freezeproof._locks import taking_turns
from freezeproof._text import redact
from freezeproof_faults._workspace import Workspace
from freezeproof_faults.processes.child import Kept
from freezeproof_faults.processes.warden import Warden
from freezeproof_faults.waiting import wait_until


class FailedBuild(UsageError):
    """The backend's own command did not succeed."""


def build(backend: Backend, packs: Sequence[str] = ()) -> dict[str, str]:
    """Returns the digest of each source file, as it was all through a build."""
    if not backend.file.build:
        return backend.source_files(packs)
    before: dict[str, str] = {}
    with suppress(UsageError):  # The build may be what makes some of them.
        before = backend.source_files(packs)
    with taking_turns(backend.path or backend.folder), closing(Warden()) as warden:
        for _ in range(2):
            _run(backend, backend.file.build, warden)
            earlier, before = before, backend.source_files(packs)
            if before == earlier:
                return before
    changing = changed_files(earlier, before)
    raise UsageError(f"{backend.path}: build: it changes {changing} each time; leave what it makes out of `sources`")


def _run(backend: Backend, command: Sequence[str], warden: Warden) -> None:
    file = backend.file
    try:
        child = Kept(command, warden, {"TMPDIR": str(warden.temporary_folder()), **file.env}, backend.folder)
    except OSError as error:
        raise FailedBuild(f"{backend.path}: build: {command[0]} could not be started: {error.strerror}") from None
    try:
        ended = wait_until(lambda: not child.alive, file.build_timeout)
    finally:
        child.kill()
    if not ended or child.status:
        how = f"exited with status {child.status}" if ended else f"did not end in {file.build_timeout:g} s"
        (workspace := Workspace(warden)).note_secrets(file.env)
        output = redact(child.output.tail(), workspace.secrets) or "(nothing)"
        raise FailedBuild(f"{backend.path}: build: it {how}, so nothing was tested. Its output ends:\n{output}")
