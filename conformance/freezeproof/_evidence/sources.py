"""The files that a backend's or a program's `sources` name."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePath

from freezeproof._errors import UsageError
from freezeproof._evidence.digests import digest_of_file, digest_of_json
from freezeproof._evidence.files import is_evidence

STATUS_FILE = "freeze.toml"
_CACHES = (".hypothesis", ".mypy_cache", ".pytest_cache", ".ruff_cache")
_KEPT_BY_TOOLS = {STATUS_FILE, ".git", ".hg", ".jj", ".svn", *_CACHES}


def source_files(
    folder: Path, patterns: Iterable[str], named_in: Path | None, *, through_links: bool = True
) -> dict[str, str]:
    """The digest of each, by its name in `folder`.

    A wildcard leaves out what changes while the code does not: evidence, the status file, version control and caches.
    Without `through_links` it is as release 0.1.0 had it, which kept those and did not look through linked folders.
    """
    digests: dict[str, str] = {}
    for pattern in patterns:
        try:
            found = {file for path in folder.glob(pattern.removesuffix("/")) for file in (path, *path.rglob("*"))}
            if through_links:
                unasked = _KEPT_BY_TOOLS.difference(PurePath(pattern).parts)
                found = {
                    path
                    for path in found.union(_linked(folder, pattern))
                    if unasked.isdisjoint(path.relative_to(folder).parts) and not is_evidence(path)
                }
            named = {os.path.relpath(path, folder): digest_of_file(path) for path in found if _is_source(path)}
        except (ValueError, NotImplementedError, IndexError) as error:
            raise UsageError(f"{named_in}: sources: {pattern!r} is no relative pattern: {error}") from None
        except OSError as error:
            raise UsageError(f"{named_in}: sources: {error.filename}: {error.strerror}") from None
        if not named:
            raise UsageError(f"{named_in}: sources: {pattern!r} matches no file")
        digests |= named
    return dict(sorted(digests.items()))


def digest_of_sources(files: Mapping[str, str]) -> str | None:
    """None if no sources are named."""
    return digest_of_json(files) if files else None


def changed_files(old: Mapping[str, str], new: Mapping[str, str]) -> str:
    """The first few, in words."""
    names = sorted(name for name in {*old, *new} if old.get(name) != new.get(name))
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")


def _linked(folder: Path, pattern: str) -> Iterator[Path]:
    """What the pattern matches, and all below that, when `**` follows links."""
    paths = [folder]
    for part in PurePath(pattern).parts:
        paths = [found for path in paths for found in (_folders(path) if part == "**" else path.glob(part))]
    yield from paths
    yield from (file for below in {each for path in paths for each in _folders(path)} for file in below.iterdir())


def _folders(top: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """A link back to a folder that leads here holds nothing new, and would never end."""
    if top.is_dir() and (real := top.resolve()) not in above:
        yield top
        for each in top.iterdir():
            yield from _folders(each, above | {real})


def _is_source(path: Path) -> bool:
    return path.is_file() and "__pycache__" not in path.parts
