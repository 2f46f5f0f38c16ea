"""Which method was in force, and to which version a result belongs."""

from freezeproof.checks import Stage, check
from freezeproof_packs.audit.contracts import operations as audit
from freezeproof_packs.audit.contracts.folder import COPIES, METHOD, PROFILE_HASH, Place
from freezeproof_packs.audit.contracts.operations import AUDIT_FAILED, FILES_CHANGED, OTHER_METHOD
from freezeproof_packs.audit.contracts.records import Code, MethodIdentity, file_hash
from freezeproof_packs.audit.scenarios import given
from freezeproof_packs.audit.scenarios.given import (
    FIRST_METHOD,
    OTHER_PROFILE,
    SECOND_METHOD,
    SOUND,
    Files,
    fails,
    passes,
)

_LOCATIONS = {Place.HOST: "plugins/loaded", **COPIES}
_MISMATCH = Code.METHOD_MISMATCH
_ACTIVE = ("active_hash", "active_profile_hash")
_ABSENT = (*_ACTIVE, "active_location", "place")
"""The fields of the method's identity that a missing copy leaves empty."""


@check("audit.method-identity")
def the_copy_that_wins_must_be_canonical(s: Stage) -> None:
    winning, judged = s.clause("first-place-wins"), s.clause("mismatch-fails")
    for rank, (place, location) in enumerate(_LOCATIONS.items()):
        shadowed = list(_LOCATIONS.values())[rank + 1 :]
        bundle = SOUND.but(reported=location if place is Place.HOST else None)

        faithful = bundle.but(copies={location: FIRST_METHOD, **dict.fromkeys(shadowed, SECOND_METHOD)})
        passed = passes(winning, f"a faithful {place} copy passes, whatever it shadows", faithful)
        altered = bundle.but(copies={location: SECOND_METHOD, **dict.fromkeys(shadowed, FIRST_METHOD)})
        words = f"an altered {place} copy fails, though the rest are faithful"
        failed = fails(judged, words, altered, _MISMATCH, *_ACTIVE)

        for receipt, active in ((passed, FIRST_METHOD), (failed, SECOND_METHOD)):
            method = receipt.method or MethodIdentity()
            winning.expect(
                f"the {place} copy wins",
                method.model_dump(include={"place", "active_location", "active_hash"}),
                equals={"place": place, "active_location": location, "active_hash": file_hash(active[METHOD])},
            )
            winning.expect("the active profile is that copy's", _is_profile(method.active_profile_hash, active))
            s.expect(
                "the receipt has the canonical hash", method.canonical_hash, equals=file_hash(FIRST_METHOD[METHOD])
            )
            s.expect("and that of the canonical profile", _is_profile(method.profile_hash, FIRST_METHOD))

    profile = SOUND.but(copies={**SOUND.copies, COPIES[Place.PROJECT]: OTHER_PROFILE})
    fails(judged, "a copy that differs only in a file of the profile fails", profile, _MISMATCH, "active_profile_hash")
    gone = fails(
        judged, "a reported location that is gone fails", SOUND.but(reported="plugins/gone"), _MISMATCH, *_ABSENT
    )
    winning.expect("no other copy stands in for it", gone.method and gone.method.place, one_of=[Place.HOST, None])
    fails(judged, "with no active copy it fails", SOUND.but(copies={}), _MISMATCH, *_ABSENT)
    # What is declared differs from the canonical copy and from the active one, so a finding may name either.
    for part, declared, subjects in (
        ("method", SECOND_METHOD, ("canonical_hash", "active_hash")),
        ("profile", OTHER_PROFILE, ("profile_hash", "active_profile_hash")),
    ):
        fails(judged, f"declaring another {part} fails", SOUND.but(declared=declared), _MISMATCH, *subjects)


def _is_profile(hash: str | None, method: Files) -> bool:
    return PROFILE_HASH.matches(hash or "", {"files": {path: file_hash(content) for path, content in method.items()}})


@check("audit.results-belong-to-a-version")
def a_receipt_does_not_outlive_its_method(s: Stage) -> None:
    """The method lies in the folder, so a change to it is a change of files too."""
    folder, judged = given.folder(s), s.clause("not-current")
    first = folder.delivered()
    offer = audit.current_result(receipt_id=first.id)
    s.expect("under its own version, a receipt is a current result", s.call(offer), equals=first)

    for part, method in {"core file": SECOND_METHOD, "profile": OTHER_PROFILE}.items():
        folder.put(SOUND.installed(method).files())
        judged.refused(f"after a change to the method's {part}, it is not", offer, OTHER_METHOD, FILES_CHANGED)
    failed = s.call(given.audit_again(s, first.report_id))
    judged.expect("auditing again does not carry the old work over to the new version", not failed.passed)
    judged.refused("nor is that receipt a result", audit.current_result(receipt_id=failed.id), AUDIT_FAILED)

    folder.put(SOUND.under(SECOND_METHOD).files())
    second = s.call(given.audit_again(s, first.report_id))
    judged.refused("work under the new version does not renew the old receipt", offer, OTHER_METHOD, FILES_CHANGED)
    s.expect("that work is current", s.call(audit.current_result(receipt_id=second.id)), equals=second)
    s.expect("every receipt is kept as it was", s.items(audit.receipts()), equals=[first, failed, second])

    folder.put(SOUND.files())
    s.expect("with its version back, the old receipt is current again", s.call(offer), equals=first)
