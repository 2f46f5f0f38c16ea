"""Mistakes about real secrets."""

import re
from collections.abc import Iterator
from typing import Any

from freezeproof_contracts.values import Shape
from freezeproof_mutants import Original, mutant
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.records import SECRET_MARK, Event
from freezeproof_packs.delegation.contracts.remotes import HostOutput
from freezeproof_packs.delegation.reference import callers, redaction
from freezeproof_reference.kit import Context

_ROW = "delegation.real-secrets-are-removed"
_STORED = "no part of a secret is stored"


@mutant(f"{_ROW}/none-stored", replaces=redaction.secrets_in, violates=_STORED)
def only_the_mark_is_known(original: Original, text: str) -> Iterator[tuple[int, int]]:
    """The test's own marker is removed, and real tokens are stored."""
    return (each.span() for each in re.finditer(SECRET_MARK, text))


@mutant(f"{_ROW}/none-stored", replaces=redaction.end_of_token, violates=_STORED)
def a_long_token_keeps_its_tail(original: Original, text: str, matched_to: int) -> int:
    """Only as much is removed as a pattern of fixed length matches."""
    return matched_to


@mutant(f"{_ROW}/none-stored", replaces=redaction.KeyLines.without_key, violates=_STORED)
def a_log_is_searched_line_by_line(original: Original, keys: redaction.KeyLines, line: str) -> str:
    """No single line of a printed private key looks like a secret."""
    return line


@mutant(f"{_ROW}/none-shown", replaces=redaction.redacted, violates="no part of a secret is shown")
def the_host_is_passed_on_raw(original: Original, shape: Shape, real: bool = False) -> Any:
    """What the host prints is not stored, so it is not redacted."""
    return shape if isinstance(shape, HostOutput) else original(shape, real)


@mutant(f"{_ROW}/none-imported", replaces=redaction.redacted, violates="no part of an imported secret is stored")
def an_archive_is_taken_to_be_clean(original: Original, shape: Shape, real: bool = False) -> Any:
    """It came from a server that redacts."""
    return shape if isinstance(shape, delegation.ImportAll) else original(shape, real)


@mutant(f"{_ROW}/key-refused", replaces=callers.require_plain_key, violates="a key that holds a secret is refused")
def a_key_is_redacted_like_any_text(original: Original, ctx: Context, key: str | None) -> None:
    """So two keys that hold secrets become one."""


@mutant(f"{_ROW}/ordinary-text-kept", replaces=redaction.secrets_in, violates="ordinary text comes back as it was")
def whatever_looks_random_is_removed(original: Original, text: str) -> list[tuple[int, int]]:
    """Forty hexadecimal digits are taken for a token, though they name a commit."""
    return [*original(text), *(each.span() for each in re.finditer(r"\b[0-9a-f]{40}\b", text))]


@mutant(f"{_ROW}/none-imported", replaces=redaction.redacted, violates="no part of an imported secret is stored")
def imported_events_are_kept_raw(original: Original, shape: Shape, real: bool = False) -> Any:
    """An archive's fields are redacted as those of requests are, and no request holds an event."""
    clean = original(shape, real)
    if isinstance(shape, delegation.ImportAll):
        pairs = zip(shape.archive.records, clean.archive.records, strict=True)
        clean.archive.records[:] = [raw if isinstance(raw, Event) else each for raw, each in pairs]
    return clean


@mutant(f"{_ROW}/none-stored", replaces=redaction.redacted, violates=_STORED)
def a_refused_command_is_quoted(original: Original, shape: Shape, real: bool = False) -> Any:
    """A command for the host is judged as it came, and its refusal says what it was."""
    if isinstance(shape, delegation.AskHost) and not shape.command.startswith(delegation.HOST_READS):
        raise delegation.NOT_READ_ONLY(f"{shape.command} is not a read")
    return original(shape, real)
