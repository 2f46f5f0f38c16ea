"""The program file: what to run, what it may call, and what it promises."""

import ipaddress
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    field_validator,
    model_validator,
)

from freezeproof._crash.placeholders import names_in
from freezeproof._engine.backend_file import Environment, Timeout, Word
from freezeproof._evidence.digests import digest_of_json
from freezeproof._evidence.sources import source_files
from freezeproof._text import printable
from freezeproof._toml import read_toml, suggestion
from freezeproof_faults.world._chat_model import Turn

FINISHES, SAME_EFFECTS = "finishes", "same-effects"


def _is_a_list(value: Any) -> Any:
    if isinstance(value, str):
        raise ValueError('give a list of words, such as ["python", "worker.py"]; no shell splits it')
    return value


def _is_one_line(name: str) -> str:
    if printable(name) != name or "\n" in name:
        raise ValueError("a name is one line of plain text")
    return name


Command = Annotated[tuple[Word, ...], Field(min_length=1), BeforeValidator(_is_a_list)]
Name = Annotated[str, Field(min_length=1, max_length=80), AfterValidator(_is_one_line)]
Number = Annotated[float, Field(strict=True)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Service(_Table):
    kind: Literal["openai"] | None = None
    turns: tuple[Turn, ...] = ()
    upstream: Word | None = None
    reply: JsonValue = None
    repeatable: tuple[Word, ...] = ()
    ignore: tuple[Word, ...] = ()
    idempotency_header: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")] | None = None

    @field_validator("upstream")
    @classmethod
    def _is_on_loopback(cls, url: str) -> str:
        parts = urlsplit(url)
        with suppress(ValueError):
            plain = parts.scheme == "http" and parts.port != 0 and not (parts.username or parts.query or parts.fragment)
            if plain and (parts.hostname == "localhost" or ipaddress.ip_address(parts.hostname or "").is_loopback):
                return url
        raise ValueError("calls are forwarded only to loopback; give a URL such as http://127.0.0.1:4010")

    @model_validator(mode="after")
    def _answers_one_way(self) -> Self:
        if sum(each is not None for each in (self.kind, self.upstream, self.reply)) > 1:
            raise ValueError("give only one of `reply`, `upstream` and `kind`")
        if self.turns and not self.kind:
            raise ValueError('`turns` go with kind = "openai"')
        return self


class Promise(_Table):
    name: Name
    effects: Word | None = None
    sql: Word | None = None
    command: Command | None = None
    equals: JsonValue = None
    at_least: Number | None = None
    at_most: Number | None = None
    supports: tuple[Word, ...] = ()

    @property
    def compares(self) -> bool:
        return any(each is not None for each in (self.equals, self.at_least, self.at_most))

    @model_validator(mode="after")
    def _judges_one_way(self) -> Self:
        if sum(each is not None for each in (self.effects, self.sql, self.command)) != 1:
            raise ValueError("give exactly one of `effects`, `sql` and `command`")
        if self.command and self.compares:
            raise ValueError("a `command` keeps its promise by exiting with 0, and is compared with nothing")
        if self.effects and not (self.compares and type(self.equals) in (int, type(None))):
            raise ValueError("`effects` is a count, so give a number in `equals`, `at_least` or `at_most`")
        return self


class ProgramFile(_Table):
    name: Name
    command: Command
    setup: tuple[Command, ...] = ()
    client: Command | None = None
    done: Word | None = None
    watch: Word | None = None
    after_kill: Word | tuple[Word, ...] | None = None
    recover_seconds: Timeout = 30
    sources: tuple[Word, ...] = ()
    env: Environment = {}
    services: dict[Annotated[str, Field(pattern=r"^[\w-]{1,80}$")], Service] = {}
    promises: tuple[Promise, ...] = ()

    @field_validator("setup", mode="before")
    @classmethod
    def _is_a_list_of_commands(cls, value: Any) -> Any:
        if not isinstance(value, list) or any(isinstance(each, str) for each in value):
            raise ValueError('give a list of commands, such as [["python", "migrate.py"]]')
        return value

    @field_validator("after_kill", mode="before")
    @classmethod
    def _is_sql_or_a_command(cls, value: Any) -> Any:
        if not value or not all(isinstance(each, str) for each in (value if isinstance(value, list) else [value])):
            raise ValueError("give SQL as a string, or a command as a list of words")
        return value

    def uses(self, placeholder: str) -> bool:
        return any(placeholder in names_in(value) for _, value in self._templates())

    def queries(self) -> Iterator[tuple[str, str]]:
        """Each with its key."""
        keyed = {"done": self.done, "watch": self.watch, "after_kill": self.after_kill}
        keyed |= {f"promises.{place}.sql": each.sql for place, each in enumerate(self.promises)}
        return ((key, sql) for key, sql in keyed.items() if isinstance(sql, str))

    def _templates(self) -> Iterator[tuple[str, object]]:
        yield from (("command", self.command), ("setup", self.setup), ("client", self.client))
        yield "after_kill", None if isinstance(self.after_kill, str) else self.after_kill
        yield from ((f"env.{name}", value) for name, value in self.env.items())
        yield from ((f"promises.{place}.command", each.command) for place, each in enumerate(self.promises))

    @model_validator(mode="after")
    def _names_only_what_exists(self) -> Self:
        offered = ["postgres", "port", "data_dir", *(f"services.{name}" for name in self.services)]
        templates = [(key, value, offered) for key, value in self._templates()]
        templates += [(f"services.{name}.reply", each.reply, ["n"]) for name, each in self.services.items()]
        for key, value, known in templates:
            if unknown := next((name for name in names_in(value) if name not in known), None):
                advice = f"; write {{{{{unknown}}}}} for the text itself"
                raise ValueError(f"{key}: {{{unknown}}} is no placeholder{suggestion(unknown, known) or advice}")
        for name in self.services:
            if not self.uses(f"services.{name}"):
                raise ValueError(f"services.{name}: the program is never given its address, {{services.{name}}}")
        for key, _ in () if self.uses("postgres") else self.queries():
            raise ValueError(f"{key}: there is no database to ask, since nothing in the file uses {{postgres}}")
        taken = {FINISHES, SAME_EFFECTS}
        for place, promise in enumerate(self.promises):
            if promise.name in taken:
                raise ValueError(f"promises.{place}.name: there is already a promise named {promise.name}")
            taken.add(promise.name)
            if promise.effects and promise.effects not in self.services:
                hint = suggestion(promise.effects, list(self.services))
                raise ValueError(f"promises.{place}.effects: there is no service named {promise.effects}{hint}")
        return self


@dataclass(frozen=True)
class Program:
    """A program file, and where it lies."""

    file: ProgramFile
    path: Path
    folder: Path

    @classmethod
    def read(cls, path: Path) -> "Program":
        return cls(read_toml(path, ProgramFile), path, path.absolute().parent)

    @property
    def on_postgres(self) -> bool:
        return self.file.uses("postgres")

    def digest(self) -> str:
        """Of what the file says, however it is laid out."""
        return digest_of_json(self.file.model_dump_json(exclude_defaults=True))

    def source_files(self, *, through_links: bool = True) -> dict[str, str]:
        return source_files(self.folder, self.file.sources, self.path, through_links=through_links)
