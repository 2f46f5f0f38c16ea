"""Which SKILL.md and profile a Resanity receipt belongs to."""

from itertools import combinations
from urllib.parse import quote

from freezeproof.checks import Stage, check
from freezeproof_packs.audit.contracts import operations as audit
from freezeproof_packs.audit.contracts.folder import CANONICAL, COPIES, REPORT, Place
from freezeproof_packs.audit.contracts.operations import AUDIT_FAILED, FILES_CHANGED, OTHER_HOST, OTHER_METHOD, Failure
from freezeproof_packs.audit.contracts.records import AuditReceipt, Code, MethodIdentity, file_hash
from freezeproof_packs.audit.contracts.resanity import PROFILE_PARTS, SKILL
from freezeproof_packs.audit.scenarios import given
from freezeproof_packs.audit.scenarios.given import passes
from freezeproof_packs.audit.scenarios.studies import BUNDLED, METHOD, STUDY, Study, changed, edited, profile_digest

_REFERENCE = "references/formal-audit.md"
_ALTERED = changed(METHOD, SKILL)
_LOCATIONS = {Place.HOST: "plugins/我的 skills", **COPIES}


def _mismatches(s: Stage, words: str, study: Study) -> None:
    """One mismatch shows in several fields of the identity, so a finding may name any."""
    given.fails(s, words, study, Code.METHOD_MISMATCH, *MethodIdentity.model_fields)


def _method(receipt: AuditReceipt, *fields: str) -> dict[str, object]:
    return (receipt.method or MethodIdentity()).model_dump(include=set(fields))


@check("audit.skill-identity")
def a_profile_is_its_own_files(s: Stage) -> None:
    judged = s.clause("profiles")
    for name in ("+".join(parts) or "core" for count in range(4) for parts in combinations(PROFILE_PARTS, count)):
        receipt = passes(judged, f"the profile {name} passes", Study(profile=name))
        hash = f"sha256-jcs-1:{profile_digest(name, METHOD)}"
        expected = {"profile": name, "profile_hash": hash, "active_profile_hash": hash}
        judged.expect(f"the result has the name and the hash of {name}", _method(receipt, *expected), equals=expected)
    shuffled = Study(profile="investing+anchors", edits={"method.profile.name": "anchors + core+investing"})
    passes(judged, "the order of a profile's parts does not matter", shuffled)
    unloaded = Study(copies={BUNDLED: changed(METHOD, "references/investing.md")})
    passes(judged, "a reference outside the profile does not count", unloaded)
    _mismatches(judged, "the hash of a smaller profile fails", edited({"method.profile.name": "anchors+formal-audit"}))
    lacking = {SKILL: METHOD[SKILL]}
    _mismatches(
        judged, "a profile whose reference is missing fails", Study(canonical=lacking, copies={BUNDLED: lacking})
    )


@check("audit.skill-identity")
def the_active_copy_is_the_declared_and_the_canonical_one(s: Stage) -> None:
    winning, frozen, same = (s.clause(each) for each in ("first-place-wins", "five-values", "active-is-canonical"))
    for rank, (place, location) in enumerate(_LOCATIONS.items()):
        below = list(_LOCATIONS.values())[rank + 1 :]
        study = Study(loaded=location, host_edits={"method_location": location if place is Place.HOST else None})
        faithful = study.but(copies={location: METHOD, **dict.fromkeys(below, _ALTERED)})
        receipt = passes(winning, f"a faithful {place} copy passes, whatever it shadows", faithful)
        hash = file_hash(METHOD[SKILL])
        expected = {"place": place, "active_location": location, "active_hash": hash, "canonical_hash": hash}
        winning.expect(f"the result names the {place} copy", _method(receipt, *expected), equals=expected)
        altered = study.but(copies={location: _ALTERED, **dict.fromkeys(below, METHOD)})
        _mismatches(same, f"an altered {place} copy fails, though it is declared truly", altered)
    passes(winning, "with no other copy, the canonical one is active", Study(copies={}, loaded=CANONICAL))
    _mismatches(
        winning, "no copy stands in for one that the host reports", Study(host_edits={"method_location": "gone"})
    )
    _mismatches(same, "a copy with an altered reference fails", Study(copies={BUNDLED: changed(METHOD, _REFERENCE)}))

    for value in ("canonical_skill_sha256", "profile.sha256", "active.skill_sha256", "active.profile_sha256"):
        _mismatches(frozen, f"another {value} fails", edited({f"method.{value}": "0" * 64}))
    shadow = Study(copies={BUNDLED: METHOD, COPIES[Place.USER]: METHOD})
    _mismatches(frozen, "the locator of a copy that is shadowed fails, though both are faithful", shadow)

    location = _LOCATIONS[Place.HOST]
    escaped = Study(loaded=quote(location), copies={location: METHOD}, host_edits={"method_location": location})
    passes(s.clause("spelling-is-free"), "a locator with percent escapes passes", escaped)


@check("audit.skill-identity")
def a_result_belongs_to_one_identity(s: Stage) -> None:
    spared, current = s.clause("only-the-result-is-lost"), s.clause("current-identity")
    shadowed = Study(copies={BUNDLED: _ALTERED})
    folder = given.folder(s, shadowed)
    delivery = spared.call(folder.deliver)
    spared.expect("after a mismatch the whole report is returned", delivery.text, equals=shadowed.text)
    spared.expect("and saved", folder.files().get(REPORT) == shadowed.text.encode())
    spared.expect(
        "with the failure disclosed", delivery.disclosure and delivery.disclosure.failure, equals=Failure.AUDIT_FAILED
    )
    spared.refused("its receipt is no result", audit.current_result(receipt_id=folder.delivered().id), AUDIT_FAILED)

    folder = given.folder(s, STUDY)
    receipt = folder.delivered()
    offer = audit.current_result(receipt_id=receipt.id)
    current.expect("on its own host a pass is current", current.call(offer.but(host="desk")), equals=receipt)
    current.refused("on another host it is not", offer.but(host="lab"), OTHER_HOST)
    unnamed = audit.current_result(receipt_id=given.folder(s).delivered().id, host="desk")
    current.refused("a pass that names no host counts for none", unnamed, OTHER_HOST)
    for path in (SKILL, _REFERENCE):
        method = changed(METHOD, path)
        folder.put({f"{copy}/{path}": method[path] for copy in (CANONICAL, BUNDLED)})
        current.refused(f"after a change to {path} it is not current", offer, OTHER_METHOD, FILES_CHANGED)
        folder.put(STUDY.files())
    current.expect("with its method back, it is", current.call(offer), equals=receipt)
    folder.put({f"{COPIES[Place.PROJECT]}/{path}": content for path, content in METHOD.items()})
    current.refused("once another copy is active it is not", offer, OTHER_METHOD, FILES_CHANGED)
