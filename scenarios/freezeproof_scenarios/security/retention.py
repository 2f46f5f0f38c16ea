"""Hold, no-recall and purge are three facts, and a purge is done only when every store says so."""

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import EnforcementState, FailureClass
from freezeproof_contracts.versions import V2
from freezeproof_contracts.world import stores
from freezeproof_faults.world.stores import STORES, Stores
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.domain import given as given_domain
from freezeproof_scenarios.knowledge import given as given_knowledge
from freezeproof_scenarios.security import calls, given

PENDING, ENFORCED, FAILED, BLOCKED_BY_HOLD = EnforcementState
_LETTER = "letter"


def _progress(s: Stage) -> dict[str, dict[str, object]]:
    facts = s.call(security.lifecycle(subject=_LETTER)).enforcement
    return {each.store: _at(each.state, each.attempt) for each in facts if each.owner is None}


def _at(state: EnforcementState, attempt: int) -> dict[str, object]:
    return {"state": state, "attempt": attempt}


def _withheld(s: Stage) -> list[str]:
    return [each.subject for each in s.items(security.withheld())]


@check("security.partial-purge", cases=("refuses", "leaves remains", "errs"))
def one_failing_store_keeps_the_purge_open(s: Stage, case: str) -> None:
    world, summary = s.world(Stores), security.lifecycle(subject=_LETTER)
    if case != "errs":
        (world.refuse if case == "refuses" else world.leave_remains)("search")
    erring = call(stores.purge).before.where(lambda each: case == "errs" and each.fields["store"] == "search")
    with s.answer(erring, 503):
        decision = s.call(calls.purge(s, _LETTER))
        s.work("security")

    partial = s.call(summary)
    s.expect("one store still has it", world.holding(_LETTER), equals=["search"])
    expect_fields(
        s.clause("incomplete"),
        "the summary is incomplete and names it",
        partial,
        purge_complete=False,
        incomplete_stores=["search"],
    )
    done = dict.fromkeys(STORES, _at(ENFORCED, 1))
    s.clause("incomplete").expect(
        "each store has a fact of its own", _progress(s), equals={**done, "search": _at(FAILED, 1)}
    )
    for fact in partial.enforcement:
        expect_fields(s, "which names the decision", fact, subject=_LETTER, decision_id=decision.id)
        if fact.state is FAILED and case != "errs":  # An error from a store may pass for either class.
            s.expect("and why it failed", fact.failure_class, equals=FailureClass.REFUSED)

    world.mend("search")
    s.expect("asking for a retry proves nothing", not s.call(security.retry_purge(subject=_LETTER)).purge_complete)
    s.settle("security")

    s.clause("retry-finishes").expect("a retry finishes the job", world.holding(_LETTER), equals=[])
    expect_fields(
        s.clause("retry-finishes"),
        "and the summary says so",
        s.call(summary),
        purge_complete=True,
        incomplete_stores=[],
    )
    s.clause("retry-finishes").expect(
        "only the failed store is tried again", _progress(s), equals={**done, "search": _at(ENFORCED, 2)}
    )
    s.expect("in the right tenant", {each.tenant for each in world.purges}, equals={s.tenant})


@check("security.partial-purge")
def a_purge_waits_for_retention_and_spares_exceptions(s: Stage) -> None:
    epoch, world = given.allow_all(s), s.world(Stores)
    asked = {"retention_ends_at": calls.later(s), "exceptions": ["backups"], "reason": "the matter is closed"}

    decision = s.as_("keeper").call(calls.purge(s, _LETTER, **asked))
    s.work("security")

    expect_fields(s, "a decision says what was asked", decision, subject=_LETTER, must_be_purged=True, **asked)
    expect_fields(s, "by whom", decision, decided_by="keeper", policy_version_id=epoch.policy_version_id)
    s.expect("nothing is purged while retention lasts", world.holding(_LETTER), equals=list(STORES))
    s.expect("the purge is pending", _progress(s), equals=dict.fromkeys(("objects", "search"), _at(PENDING, 0)))
    s.expect("and not complete", not s.call(security.lifecycle(subject=_LETTER)).purge_complete)
    s.refused("it cannot be withdrawn", calls.decide_lifecycle(s, _LETTER), WRONG_STATE)
    s.settle("security")
    s.expect("afterwards all but the exception is purged", world.holding(_LETTER), equals=["backups"])


@check("security.hold-and-no-recall")
def retrieval_omits_what_is_held_and_withheld(s: Stage) -> None:
    matter = given_domain.matter(s)
    sealed = given_domain.document(s, matter, "The deposit was never paid.", "sealed")
    held = given_domain.document(s, matter, "The deposit is 4,800.", "held")
    given_knowledge.serving(s, matter)
    ready = given_knowledge.readiness(s, matter)

    def found() -> set[str]:
        retrieval = s.call(given_knowledge.retrieval(s, ready, "deposit"))
        return {each.document_version_id for each in retrieval.candidates}

    def expect_text_kept() -> None:
        text = s.call(domain.version(version_id=sealed.id)).text
        s.clause("bytes-kept").expect("and in the domain", text, equals=sealed.text, by="domain")

    s.require("retrieval finds both documents", found() == {sealed.id, held.id})

    s.call(calls.decide_lifecycle(s, sealed.id, may_be_recalled=False, place_holds=["case-7"]))
    s.call(calls.decide_lifecycle(s, held.id, place_holds=["case-7"]))
    s.settle("security")

    s.clause("retrieval-omits").expect("only what may not be recalled is withheld", _withheld(s), equals=[sealed.id])
    s.clause("retrieval-omits").expect("retrieval omits it", found(), equals={held.id}, by="knowledge")
    s.clause("bytes-kept").expect(
        "its bytes are kept in every store", s.world(Stores).holding(sealed.id), equals=list(STORES)
    )
    if not s.speaks(V2):  # From then on the domain shows no sealed text.
        expect_text_kept()
    summary = s.call(security.lifecycle(subject=sealed.id))
    expect_fields(s, "no purge is ordered or claimed", summary, enforcement=[], purge_complete=False)
    recalled = s.call(calls.decide_lifecycle(s, sealed.id))
    expect_text_kept()
    s.expect("allowing recall leaves the hold", recalled.legal_holds, equals=["case-7"])
    s.expect("and it is no longer withheld", _withheld(s), equals=[])
    s.expect("so retrieval finds it again", found(), equals={sealed.id, held.id}, by="knowledge")


@check("security.hold-and-no-recall")
def every_hold_must_go_before_a_purge(s: Stage) -> None:
    world = s.world(Stores)
    decisions = [s.call(calls.decide_lifecycle(s, _LETTER, place_holds=["case-8", "case-7"]))]

    for released in ([], ["case-7"]):
        decisions.append(s.call(calls.purge(s, _LETTER, release_holds=released)))
        s.call(security.retry_purge(subject=_LETTER))
        s.settle("security")
        s.clause("bytes-kept").expect(
            "while a hold lasts, the bytes are kept", world.holding(_LETTER), equals=list(STORES)
        )
        s.clause("bytes-kept").expect(
            "each purge is blocked", _progress(s), equals=dict.fromkeys(STORES, _at(BLOCKED_BY_HOLD, 0))
        )
        s.clause("retrieval-omits").expect("and the subject is withheld, once", _withheld(s), equals=[_LETTER])
    decisions.append(s.call(calls.purge(s, _LETTER, release_holds=["case-8"])))
    s.settle("security")

    s.expect("with the last hold gone, it is purged", world.holding(_LETTER), equals=[])
    s.expect(
        "holds last until they are released by name",
        {each.number: each.legal_holds for each in decisions},
        equals=dict(enumerate([["case-7", "case-8"], ["case-7", "case-8"], ["case-8"], []], decisions[0].number)),
    )
    s.expect("every decision is kept", s.items(security.lifecycle_decisions(subject=_LETTER)), equals=decisions)
    s.expect("the last is in force", s.call(security.lifecycle(subject=_LETTER)).decision, equals=decisions[-1])


@check("security.hold-and-no-recall", cases=("lands", "fails"))
def a_hold_meets_a_purge_on_its_way(s: Stage, case: str) -> None:
    world = s.world(Stores)
    if case == "fails":
        world.refuse("objects")

    with s.hold(call(stores.purge).before) as held:
        s.call(calls.purge(s, _LETTER, exceptions=["search", "backups", *calls.owners(s)]))
        working = s.start(lambda: s.step("security"))
        held.reached()
        holding = s.start(calls.purge(s, _LETTER, place_holds=["case-7"]))
        holding.settle()
    working.result()
    holding.result()
    s.settle("security")

    s.clause("bytes-kept").expect(
        "no other purge starts", set(world.holding(_LETTER)) - {"objects"}, equals={"search", "backups"}
    )
    truth = {store: BLOCKED_BY_HOLD if store in world.holding(_LETTER) else ENFORCED for store in STORES}
    s.expect("the facts say what really happened", {k: v["state"] for k, v in _progress(s).items()}, equals=truth)
