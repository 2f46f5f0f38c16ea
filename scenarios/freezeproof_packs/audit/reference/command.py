"""`freezeproof-audit DIR`: the audit, as a command on a folder."""

import argparse
import io
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from freezeproof_packs.audit.contracts.folder import CANONICAL, COPIES, MANIFEST, METHOD, PROFILE_HASH
from freezeproof_packs.audit.contracts.records import AuditResult, Code, Finding
from freezeproof_packs.audit.contracts.resanity import PROFILE_PARTS, PROFILE_PATTERN, RECEIPT, SKILL
from freezeproof_packs.audit.reference.auditing import audit_folder
from freezeproof_packs.audit.reference.files import Folder, Unreadable, is_bindable
from freezeproof_packs.audit.reference.method import Copies
from freezeproof_packs.audit.reference.resanity import skill
from freezeproof_packs.audit.reference.resanity.reading import audit_receipt


def _folder(text: str) -> Folder:
    if not os.path.isdir(text):  # noqa: PTH112 - Path takes the empty string for the current folder.
        raise argparse.ArgumentTypeError(f"{_printable(text)} is not a folder")
    return Folder(Path(text))


def _target(text: str) -> tuple[Folder, str | None]:
    """The folder, and the name of the receipt by which to audit it. None stands for its manifest."""
    if os.path.isfile(text):  # noqa: PTH113 - Path raises an error for a name that is too long.
        path = Path(text)
        if not is_bindable(path.name):
            raise argparse.ArgumentTypeError(f"give {_printable(text)} a shorter or plainer name")
        return Folder(path.parent), None if path.name == MANIFEST else path.name
    if not os.path.isdir(text):  # noqa: PTH112
        raise argparse.ArgumentTypeError(f"{_printable(text)} is not a folder or a file")
    folder = Folder(Path(text))
    return folder, RECEIPT if folder.has(RECEIPT) and not folder.has(MANIFEST) else None


def _profile(text: str) -> str:
    if not re.fullmatch(PROFILE_PATTERN, text):
        raise argparse.ArgumentTypeError(f"give core, or some of {', '.join(PROFILE_PARTS)} with + between them")
    return text


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="freezeproof-audit",
        description="Audit a model-written report against its manifest or its Resanity receipt: hashes, references, "
        "dates, lineage, budget and method. It changes nothing, and never judges whether a claim is true.",
        epilog="Exit status: 0 it passed; 1 it failed; 2 wrong usage.",
    )
    parser.add_argument(
        "target",
        metavar="DIR",
        type=_target,
        help=f"a folder with {MANIFEST}, or else with {RECEIPT}; or the path of a receipt that has any name",
    )
    parser.add_argument(
        "--lenient",
        action="store_true",
        help="only warn if a receipt leaves out the prompt, the host's receipt or a snapshot",
    )
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print the result as an audit.AuditResult")
    output.add_argument(
        "--hashes",
        nargs="*",
        metavar="FILE",
        help="instead, print the hashes that a manifest needs; name the method's files that are in the profile",
    )
    output.add_argument(
        "--identity", metavar="PROFILE", type=_profile, help="instead, print the `method` that a receipt needs"
    )
    copies = parser.add_argument_group("copies of the method that lie outside DIR")
    copies.add_argument("--host", metavar="PATH", type=_folder, help="the copy that the host loaded")
    for name, inside in [("canonical", CANONICAL), *COPIES.items()]:
        copies.add_argument(f"--{name}", metavar="PATH", type=_folder, help=f"in place of DIR/{inside}")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    folder, receipt = options.target
    elsewhere = {name: each for name, each in vars(options).items() if isinstance(each, Folder)}
    copies = Copies.of(folder, None, elsewhere)
    try:
        if options.hashes is not None:
            print(json.dumps(_hashes(folder, copies.canonical, options.hashes), indent=1))
            return 0
        if options.identity:
            print(json.dumps(_identity(copies, options.identity), indent=1))
            return 0
    except Unreadable as error:
        parser.error(_printable(str(error)))
    result = audit_receipt(folder.root, receipt, elsewhere) if receipt else audit_folder(folder.root, elsewhere)
    if not receipt and folder.has(RECEIPT):
        print(f"warning: only {MANIFEST} was audited; to audit {RECEIPT} too, give its path", file=sys.stderr)
    if options.lenient:
        result = _excusing_unbound_files(result)
    if options.json:
        of_receipts = None if receipt else {"method": {"profile", "host"}}
        print(json.dumps(result.model_dump(mode="json", exclude=of_receipts), indent=1))
    else:
        print(*map(_printable, _lines(result)), sep="\n")
    return 0 if result.passed else 1


def _excusing_unbound_files(result: AuditResult) -> AuditResult:
    kept = [each for each in result.findings if each.code is not Code.UNBOUND]
    for each in (each for each in result.findings if each.code is Code.UNBOUND):
        print(f"warning: {_printable(_line(each))}", file=sys.stderr)
    return result.model_copy(update={"findings": kept, "passed": not kept})


def _line(finding: Finding) -> str:
    return f"{finding.code}: {finding.subject}: {finding.detail}"


def _lines(result: AuditResult) -> Iterator[str]:
    yield from map(_line, result.findings)
    if any(each.code is Code.UNBOUND for each in result.findings):
        yield "With --lenient, a file that is unbound is only a warning."
    if result.method and result.method.place:
        yield f"Method: the {result.method.place} copy, {result.method.active_location}"
    if result.passed:
        yield f"PASSED, as mechanical only: {len(result.files)} files are bound. No claim was judged."
    else:
        yield f"FAILED, with {len(result.findings)} finding{'s' * (len(result.findings) != 1)}."


def _hashes(folder: Folder, canonical: Folder, profile: Sequence[str]) -> dict[str, object]:
    names = sorted(path.relative_to(folder.root).as_posix() for path in folder.root.rglob("*") if not path.is_dir())
    bindable = [name for name in names if name != MANIFEST and not name.startswith((".", "method/"))]
    method = {name: _hash(canonical, name) for name in (METHOD, *profile)}
    return {
        "files": {name: _hash(folder, name) for name in bindable},
        "method": {
            "canonical_hash": method[METHOD],
            "profile": profile,
            "profile_hash": PROFILE_HASH.of({"files": method}),
        },
    }


def _identity(copies: Copies, profile: str) -> dict[str, object]:
    found, active = skill.identify(copies, profile, None), skill.active_copy(copies)[1]
    for copy, hash in ((copies.canonical, found.profile_hash), (active, found.active_profile_hash)):
        if hash is None:
            raise Unreadable(f"{copy.location} lacks {SKILL}, or a reference of the profile {found.profile}")
    if mismatch := next(skill.shadowed(found), None):
        raise Unreadable(mismatch.detail)
    return {
        "canonical_skill_sha256": skill.digits(found.canonical_hash),
        "profile": {"name": found.profile, "sha256": skill.digits(found.profile_hash)},
        "active": {
            "locator": Path(skill.path_of(active)).as_uri(),
            "skill_sha256": skill.digits(found.active_hash),
            "profile_sha256": skill.digits(found.active_profile_hash),
        },
    }


def _hash(folder: Folder, name: str) -> str:
    try:
        return folder.hash(name)
    except Unreadable as error:
        raise Unreadable(f"{folder.location}/{name}: {error}") from None


def _printable(text: str) -> str:
    """What comes from the folder stays text, and so never a terminal escape or a line of its own."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
