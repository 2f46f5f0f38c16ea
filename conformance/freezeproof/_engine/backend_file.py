"""The backend file, and the reference's own description in the same terms."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from freezeproof._backend.node import ProcessSpec
from freezeproof._checks.pack import Pack
from freezeproof._checks.subject import Builds
from freezeproof._engine.catalogue import at_version
from freezeproof._errors import UsageError
from freezeproof._evidence.digests import digest_of_file, digest_of_json
from freezeproof._evidence.report import Report
from freezeproof._evidence.runs import Grade
from freezeproof._evidence.sources import digest_of_sources, source_files
from freezeproof._toml import read_toml
from freezeproof_faults._network.ports import LOOPBACK
from freezeproof_faults.processes.launcher import Program

_REFERENCE = "freezeproof_reference.app:create_app"
_NO_PART_OF_A_LAUNCH = {
    "name",
    "contract_version",
    "sources",
    "known",
    "build_timeout",
    "startup_timeout",
    "reply_timeout",
}
Word = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]
Command = Annotated[tuple[Word, ...], Field(min_length=1)]
App = Annotated[str, Field(pattern=r"^[\w.]+:\w+$")]
Environment = dict[Annotated[Word, Field(pattern=r"^[^=\x00]+$")], Annotated[str, Field(pattern=r"^[^\x00]*$")]]
Timeout = Annotated[float, Field(gt=0, le=3600, strict=True)]


class Upgrade(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    old: App | Command = Field(alias="from")
    new: App | Command = Field(alias="to")
    back: App | Command | None = None


class BackendFile(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: Word
    build: Command | None = None
    build_timeout: Timeout = 600
    command: Command | None = None
    app: App | None = None
    python: Word | None = None
    modules: Annotated[tuple[Word, ...], Field(min_length=1)] | None = None
    contract_version: Word | None = None
    store: Literal["own", "postgres"] = "own"
    sources: tuple[Word, ...] = ()
    env: Environment = {}
    startup_timeout: Timeout = 60
    reply_timeout: Timeout = 30
    kill: Command | None = None
    survivors: tuple[Word, ...] = ()
    not_stores: tuple[Word, ...] = ()
    advertised_host: Annotated[str, Field(pattern=r"^[\w.-]+$")] = LOOPBACK
    upgrade: Upgrade | None = None
    known: dict[str, Word] = {}

    @field_validator("build", "command", "kill", mode="before")
    @classmethod
    def _is_a_list(cls, value: Any) -> Any:
        if isinstance(value, str):
            raise ValueError('give a list of words, such as ["node", "server.js"]; no shell splits it')
        return value

    @field_validator("known", mode="before")
    @classmethod
    def _ids_may_be_unquoted(cls, value: Any) -> Any:
        """TOML reads `domain.upgrade = "why"` as a table."""
        flat: dict[str, Any] = {}
        for key, part in value.items() if isinstance(value, dict) else ():
            nested = cls._ids_may_be_unquoted(part) if isinstance(part, dict) else {"": part}
            flat |= {f"{key}.{rest}".rstrip("."): why for rest, why in nested.items()}
        return flat if isinstance(value, dict) else value

    @model_validator(mode="after")
    def _starts_one_way(self) -> Self:
        if (self.command is None) == (self.app is None):
            raise ValueError('give either command = ["program", "argument"] or app = "package.module:factory"')
        return self


class Backend:
    """A backend file, with the folder to which its paths are relative."""

    def __init__(self, file: BackendFile, folder: Path, path: Path | None = None) -> None:
        self.file, self.folder, self.path = file, folder, path
        self._edition = ""

    @classmethod
    def read(cls, path: Path) -> "Backend":
        return cls(read_toml(path, BackendFile), path.absolute().parent, path)

    @classmethod
    def of_evidence(cls, report: Report, path: Path | None) -> "Backend":
        """The backend that a report is about. Only the reference needs no file."""
        if path is None and not report.backend.is_reference:
            raise UsageError(f"the evidence is for {report.backend.name}; give its backend file with --backend")
        return cls.read(path) if path else cls.reference(report.grade)

    @classmethod
    def reference(cls, grade: Grade, *, mutant: str | None = None) -> "Backend":
        """It is started as any backend is, and never imported."""
        old, new = _REFERENCE, "freezeproof_reference.rehearsal:create_app"
        back = (
            "freezeproof_mutants.app:create_rollback" if mutant else "freezeproof_reference.rehearsal:create_rollback"
        )
        if mutant:
            old, new = "freezeproof_mutants.app:create_app", "freezeproof_mutants.app:create_rehearsal"
        spec = find_spec("freezeproof_reference")
        assert spec and spec.origin
        document = {
            "name": "freezeproof-reference",
            "app": old,
            "store": "postgres" if grade is Grade.FREEZE else "own",
            "sources": ["freezeproof_reference/**/*.py"],
            "env": {"FREEZEPROOF_MUTANT": mutant} if mutant else {},
            "startup_timeout": 180,
            "upgrade": {"from": old, "to": new, "back": back},
        }
        return cls(BackendFile.model_validate(document), Path(spec.origin).parent.parent)

    def asked_for(self, version: str | None) -> "Backend":
        """The same, with `--contract` in place of the file's `contract_version`."""
        file = self.file.model_copy(update={"contract_version": version}) if version else self.file
        return Backend(file, self.folder, self.path)

    def built_from(self, sources: Mapping[str, str]) -> "Backend":
        """The same, but never forked from a process that imported other sources."""
        backend = Backend(self.file, self.folder, self.path)
        backend._edition = digest_of_json(sources) if self.path else ""
        return backend

    def asks(self, packs: Sequence[Pack]) -> dict[str, str]:
        """By pack, the version to ask for. With no setting, the latest of the reference, and none of a user's."""
        wanted = self.file.contract_version
        if wanted is None:
            return {} if self.path else {pack.name: pack.version for pack in packs}
        return {pack.name: wanted for pack in at_version(packs, wanted) if pack.version == wanted}

    def program(self, start: str | tuple[str, ...]) -> Program:
        file = self.file
        python = str(self.folder / file.python) if file.python and "/" in file.python else file.python
        return Program(
            start, self.folder, python or sys.executable, file.startup_timeout, file.kill, file.survivors, self._edition
        )

    def spec(self, modules: tuple[str, ...] | None) -> ProcessSpec:
        file = self.file
        program = self.program(file.app or file.command or ())
        spec = ProcessSpec(
            program, modules, file.store == "postgres", file.env, file.advertised_host, not_stores=file.not_stores
        )
        return replace(spec, in_plain_sight=not self.path and file.app == _REFERENCE)

    def upgrade(self) -> Builds | None:
        if (upgrade := self.file.upgrade) is None:
            return None
        return Builds(*map(self.program, (upgrade.old, upgrade.new, upgrade.back or upgrade.old)))

    def sources(self, packs: Sequence[str] = ()) -> list[str]:
        """The reference's include the owners of the packs in play."""
        return [*self.file.sources, *(f"{name.replace('.', '/')}/**/*.py" for name in self._owner_packages(packs))]

    def launch(self) -> dict[str, str]:
        """A digest for each key that says how it is built, started or killed, unless that has its default."""
        keys = self.file.model_dump(mode="json", exclude=_NO_PART_OF_A_LAUNCH, exclude_defaults=True)
        return {key: digest_of_json([self.file.name, key, value]) for key, value in keys.items()}

    def source_files(self, packs: Sequence[str] = (), *, through_links: bool = True) -> dict[str, str]:
        files = source_files(self.folder, self.file.sources, self.path, through_links=through_links)
        return files | {
            name: digest for each in self._owner_packages(packs) for name, digest in _files_of(each).items()
        }

    def sources_digest(self, packs: Sequence[str] = (), *, through_links: bool = True) -> str | None:
        """None if the file names no sources."""
        return self.digest_of(self.source_files(packs, through_links=through_links), packs)

    def digest_of(self, files: Mapping[str, str], packs: Sequence[str]) -> str | None:
        """The owners of packs are digested apart, as release 0.1.0 did."""
        own, of_packs = dict(files), {}
        for name in self._owner_packages(packs):
            folder = f"{name.replace('.', '/')}/"
            inside = [each for each in files if each.startswith(folder)]
            of_packs[name] = digest_of_json({each.removeprefix(folder): own.pop(each, files[each]) for each in inside})
        return digest_of_json([digest_of_sources(own), of_packs]) if of_packs else digest_of_sources(own)

    def _owner_packages(self, packs: Sequence[str]) -> list[str]:
        points = (point for point in entry_points(group="freezeproof.owners") if not self.path and point.name in packs)
        return sorted({point.module.rpartition(".")[0] or point.module for point in points} - {"freezeproof_reference"})


def _files_of(package: str) -> dict[str, str]:
    spec = find_spec(package)
    if not spec or not spec.origin:
        raise UsageError(f"{package}, which an entry point of freezeproof.owners names, is not an installed package")
    origin = Path(spec.origin)
    files = sorted(origin.parent.rglob("*.py")) if spec.submodule_search_locations else [origin]
    return {f"{package.replace('.', '/')}/{each.relative_to(origin.parent)}": digest_of_file(each) for each in files}
