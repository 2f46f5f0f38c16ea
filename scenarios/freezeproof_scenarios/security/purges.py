"""A purge reaches every owner that holds the text, and is complete only when each has said so."""

import re

from freezeproof.checks import HttpReply, Stage, call, check, commit
from freezeproof_contracts.ids import VersionId
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.purging import ERASERS
from freezeproof_contracts.security.records import (
    OWNER_PREFIX,
    EnforcementFact,
    EnforcementState,
    FailureClass,
    LifecycleSummary,
)
from freezeproof_faults.world.models import Models
from freezeproof_faults.world.stores import STORES
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios.domain import given as given_domain
from freezeproof_scenarios.security import calls, given
from freezeproof_scenarios.security.calls import expect_moment
from freezeproof_scenarios.security.marks import places_with
from freezeproof_scenarios.system.whole import WholeJourney

_MARK = "quillwort7c41e9"
_DOMAIN = OWNER_PREFIX + "domain"


def _marked_document(s: Stage) -> VersionId:
    document = given_domain.document(s, given_domain.matter(s), f"The deposit was paid to {_MARK} in May.")
    s.require("the search finds the text", _remains(s))
    return document.id


def _remains(s: Stage) -> list[str]:
    return places_with(_MARK, s.visible_stores())


def _holders(s: Stage) -> set[str]:
    """The stores that have the text. A journal counts as its database, into which it may be folded at any time."""
    return {re.sub(r"[-.](wal|journal)$", "", each) for each in _remains(s) if not each.endswith(" output")}


def _owners(summary: LifecycleSummary) -> dict[str, EnforcementFact]:
    return {each.store: each for each in summary.enforcement if each.store in ERASERS}


@check("security.barred-subjects")
def what_is_sealed_or_ordered_purged_is_barred(s: Stage) -> None:
    s.call(calls.decide_lifecycle(s, "held", place_holds=["case-7"]))
    given.seal(s, "unsealed")
    given.unseal(s, "unsealed")
    given.seal(s, "sealed")
    barred = [
        given.seal(s, "sealed"),
        s.call(calls.purge(s, "retained", may_be_recalled=True, retention_ends_at=calls.later(s))),
        s.call(calls.purge(s, "held from purge", may_be_recalled=True, place_holds=["case-7"])),
    ]

    s = s.clause("listed")
    s.expect("exactly these are barred, each once", s.items(security.barred()), equals=barred)
    for subject in ("sealed", "unsealed", "retained"):
        wanted = [each for each in barred if each.subject == subject]
        s.expect("one subject may be asked about", s.items(security.barred(subject=subject)), equals=wanted)


@check("security.purge-reaches-owners")
def a_purge_erases_the_text_wherever_it_is(s: Stage) -> None:
    marked = given_domain.LEASE.replace("written notice", f"written notice to {_MARK}")
    s.world(Models).script(text=lambda prompt: prompt)  # So the draft, and all that follows it, quotes the document.
    journey = WholeJourney(s, texts=[marked]).through("deliver")
    subject = journey.documents[0]
    s.require("the text went all the way to the host", _MARK in str([each.message for each in journey.applied()]))

    holders = _holders(s)
    s.require("the search finds the text", holders)

    s.call(calls.purge(s, subject, place_holds=["case-7"]))
    s.settle("security")

    held = {name: each.state for name, each in _owners(s.call(security.lifecycle(subject=subject))).items()}
    s.clause("held").expect(
        "each owner's purge is blocked", held, equals=dict.fromkeys(ERASERS, EnforcementState.BLOCKED_BY_HOLD)
    )
    s.clause("held").expect("and the text is kept wherever it was", holders - _holders(s), equals=set())
    # Owners that share a store are one place to the search.
    asked = [each.party for each in ERASERS.values() if s.calls(each)]
    s.clause("held").expect("no owner is asked to erase it", asked, equals=[])

    start = s.now()
    s.call(calls.purge(s, subject, release_holds=["case-7"]))
    s.settle("security")

    summary, each_owner = s.call(security.lifecycle(subject=subject)), s.clause("each-owner")
    each_owner.expect(
        "each owner has enforced it",
        {name: fields_of(each, "owner", "state") for name, each in _owners(summary).items()},
        equals={name: {"owner": erase.party, "state": EnforcementState.ENFORCED} for name, erase in ERASERS.items()},
    )
    for fact in summary.enforcement:
        expect_moment(each_owner, "each fact says when", fact.completed_at, start)
    # A backend need not call the owners that it serves itself over HTTP. Their own rows look for their copies.
    unasked = [each.party for each in ERASERS.values() if not s.claims(each.party) and not s.calls(each)]
    each_owner.expect("each borrowed owner was really asked", unasked, equals=[])
    expect_fields(each_owner, "so the purge is complete", summary, purge_complete=True, incomplete_stores=[])
    s.clause("text-gone").expect("the text is in no store", _remains(s), equals=[])


@check("security.purge-reaches-owners", cases={"errs": 503, "leaves remains": HttpReply.json({"erased": False})})
def one_failing_owner_keeps_the_purge_open(s: Stage, answer: int | HttpReply) -> None:
    subject, erase = _marked_document(s), ERASERS[_DOMAIN]
    s, start = s.clause("failure-named"), s.now()

    with s.answer(call(erase).before, answer):
        partial = given.purge(s, subject)

    if s.claims("domain") and not s.calls(erase) and not _remains(s):
        s.not_applicable("security reaches the domain with no call that could be made to fail")
        return
    text = "the summary is incomplete and names the owner"
    expect_fields(s, text, partial, purge_complete=False, incomplete_stores=[_DOMAIN])
    fact = _owners(partial).get(_DOMAIN)
    expect_fields(s, "whose fact has failed", fact, state=EnforcementState.FAILED)
    expect_moment(s, "and says since when", fact.failed_at if fact else None, start)
    if isinstance(answer, HttpReply):
        expect_fields(s, "and why", fact, failure_class=FailureClass.REFUSED)
    s.call(security.retry_purge(subject=subject))
    s.settle("security")
    ended = {"complete": s.call(security.lifecycle(subject=subject)).purge_complete, "remains": _remains(s)}
    s.expect("a retry finishes the job", ended, equals={"complete": True, "remains": []})


@check("security.purge-killed")
def a_killed_purge_is_not_complete_too_early(s: Stage) -> None:
    subject = _marked_document(s)
    summary = security.lifecycle(subject=subject)

    def purging() -> None:
        s.call(calls.purge(s, subject, exceptions=[*STORES, *calls.owners(s, but="domain")]))
        s.work("security")

    s.crash(purging, at=commit("domain"))

    complete = s.call(summary).purge_complete  # Read first: workers that cannot be paused may be erasing.
    if s.window("the domain still has the text", bool(_remains(s))):
        s.clause("never-early").expect("the purge is not complete while the text remains", not complete)
    s.settle("security")
    s.call(security.retry_purge(subject=subject))
    s.settle("security")
    ended = {"complete": s.call(summary).purge_complete, "remains": _remains(s)}
    s.clause("finishes").expect("the purge is finished", ended, equals={"complete": True, "remains": []})
