"""Which copy of SKILL.md is in force, and whether it is the canonical one that the receipt declares."""

import os
import posixpath
from urllib.parse import unquote

from freezeproof_packs.audit.contracts.folder import COPIES, Place
from freezeproof_packs.audit.contracts.records import Code, MethodIdentity
from freezeproof_packs.audit.contracts.resanity import (
    PROFILE_FORMAT,
    PROFILE_PARTS,
    SKILL,
    SKILL_PROFILE_HASH,
    SkillIdentity,
)
from freezeproof_packs.audit.reference.files import Folder
from freezeproof_packs.audit.reference.method import Copies, file_hashes
from freezeproof_packs.audit.reference.rules import Findings, finding


def digits(hash: str | None) -> str | None:
    """A receipt gives a hash without the name of its algorithm."""
    return hash and hash.partition(":")[2]


def parts_of(profile: str) -> list[str]:
    named = {each.strip() for each in profile.split("+")}
    return [each for each in PROFILE_PARTS if each in named]


def active_copy(copies: Copies) -> tuple[Place, Folder]:
    found = copies.candidates
    if Place.HOST in found:
        return Place.HOST, found[Place.HOST]
    return next(((each, found[each]) for each in COPIES if found[each].has(SKILL)), (Place.BUNDLED, copies.canonical))


def _hashes(copy: Folder, name: str, parts: list[str]) -> tuple[str | None, str | None]:
    core, files = file_hashes(copy, [SKILL]), file_hashes(copy, [SKILL, *(f"references/{each}.md" for each in parts)])
    listed = [{"path": path, "sha256": digits(hash)} for path, hash in (files or {}).items()]
    profile = SKILL_PROFILE_HASH.of({"schema_version": PROFILE_FORMAT, "name": name, "files": listed})
    return core[SKILL] if core else None, profile if files else None


def identify(copies: Copies, profile: str, host: str | None) -> MethodIdentity:
    (place, active), parts = active_copy(copies), parts_of(profile)
    name = "+".join(parts) or "core"
    (canonical_hash, profile_hash), (active_hash, active_profile_hash) = (
        _hashes(copy, name, parts) for copy in (copies.canonical, active)
    )
    return MethodIdentity(
        place=place,
        active_location=active.location,
        canonical_hash=canonical_hash,
        active_hash=active_hash,
        profile_hash=profile_hash,
        active_profile_hash=active_profile_hash,
        profile=name,
        host=host,
    )


def path_of(copy: Folder) -> str:
    return os.path.realpath(copy.root / copy.below / SKILL)


def locates(locator: str, copy: Folder) -> bool:
    """A copy within the folder moves with it, so for that one the end of the address is enough."""
    address = unquote(locator.strip())
    if copy.below and address.startswith("file://") and address.endswith(f"/{posixpath.normpath(copy.below)}/{SKILL}"):
        return True
    return address == f"file://{path_of(copy)}"


def misdeclared(copies: Copies, identity: MethodIdentity, declared: SkillIdentity) -> Findings:
    canonical, active = copies.canonical, active_copy(copies)[1]
    if not locates(declared.active.locator, active):
        detail = f"the receipt names {declared.active.locator}, and the active copy is in {active.location}"
        yield finding(Code.METHOD_MISMATCH, "active_location", detail)
    for field, said, what, copy in (
        ("canonical_hash", declared.canonical_skill_sha256, SKILL, canonical),
        ("profile_hash", declared.profile.sha256, f"the profile {identity.profile}", canonical),
        ("active_hash", declared.active.skill_sha256, SKILL, active),
        ("active_profile_hash", declared.active.profile_sha256, f"the profile {identity.profile}", active),
    ):
        if (actual := digits(getattr(identity, field))) != said:
            now = f"hashes to {actual}, and the receipt has {said}" if actual else "is missing, or cannot be read"
            yield finding(Code.METHOD_MISMATCH, field, f"in {copy.location}, {what} {now}")


def shadowed(identity: MethodIdentity) -> Findings:
    """The profile's hash covers SKILL.md too."""
    if identity.active_profile_hash != identity.profile_hash:
        field = "active_profile_hash" if identity.active_hash == identity.canonical_hash else "active_hash"
        detail = f"the {identity.place} copy, {identity.active_location}, is not the same as the canonical one"
        yield finding(Code.METHOD_MISMATCH, field, detail)
