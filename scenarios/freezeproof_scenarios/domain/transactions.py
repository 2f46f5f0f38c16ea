"""What lies between an admission's checks and its commit: waits, revocations and aborts."""

from contextlib import ExitStack

from freezeproof.checks import Stage, call, check, commit
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.domain.operations import AUTHORIZATION_SECONDS, VERSION_CONFLICT
from freezeproof_contracts.domain.records import AdmissionReceipt, Kind
from freezeproof_contracts.ids import MatterId
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import UNAVAILABLE, Problem
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import AuthorizationDecision
from freezeproof_scenarios.domain import given
from freezeproof_scenarios.domain.given import draft

_COMMIT = commit("domain")
_ABORTS = {
    "deadlock": _COMMIT.aborting("deadlock"),
    "serialization failure": _COMMIT.aborting("serialization"),
    "lost connection": _COMMIT.before,
}
_VERIFY = call(security.verify_authorization)
_NOTE = call(application.note_invalidation)
_REVOKED = [security.AUTHORIZATION_REVOKED.code, UNAVAILABLE.code]
_ONE_STORE = "the backend answers nothing else while the domain's commit is held"
_IN_PROCESS = "the backend serves that owner too, and calls it in process"


def _claiming(s: Stage, matter: MatterId, name: str) -> Call[AdmissionReceipt]:
    return given.admission(s, matter, draft(Kind.CLAIM, name))


def _revoking(admit: Call[AdmissionReceipt]) -> Call[AuthorizationDecision]:
    return security.revoke_authorization(authorization_id=admit.payload()["authorization_id"])


def _code(outcome: object) -> str:
    return outcome.code if isinstance(outcome, Problem) else "admitted"


def _stored(s: Stage, matter: MatterId) -> list[str]:
    return [each.logical_id for each in given.facts(s, matter)["versions"]]


def _calls_security(s: Stage) -> bool:
    """For after an admission."""
    return bool(s.calls(_VERIFY)) or not s.claims("security")


@check("domain.revoked-before-commit")
def an_old_answer_of_security_is_not_used(s: Stage) -> None:
    matter, waited = given.matter(s), s.clause("after-a-wait-for-the-matter")
    ahead, behind = _claiming(s, matter, "ahead"), _claiming(s, matter, "behind").but(expected_domain_version=1)

    with s.hold(_COMMIT.before) as held:
        first = s.start(ahead)
        held.reached()
        second = s.start(behind)
        second.settle()
        revocation = s.start(_revoking(behind))
        revoked = revocation.finishes() and s.start(lambda: s.advance(AUTHORIZATION_SECONDS + 1)).finishes()
    s.succeeded(ahead, first.result())
    s.succeeded(_revoking(behind), revocation.result())
    code = _code(second.result())

    if revoked:  # One that does not wait for its turn finds that the version is not yet the one that it expects.
        waited.expect("the admission that waited is refused", code, one_of=[*_REVOKED, VERSION_CONFLICT.code])
        waited.expect("only the one ahead is stored", _stored(s, matter), equals=["ahead"])
    else:
        waited.not_applicable(_ONE_STORE)
    _slow_answer(s.clause("after-a-slow-answer"))


def _slow_answer(s: Stage) -> None:
    if not _calls_security(s):
        s.not_applicable(_IN_PROCESS)
        return
    matter = given.matter(s)
    admit = _claiming(s, matter, "late")

    with s.hold(_VERIFY.after) as held:
        started = s.start(admit)
        held.reached()
        s.call(_revoking(admit))
        s.advance(AUTHORIZATION_SECONDS + 1)

    s.expect("the admission whose answer came late is refused", _code(started.result()), one_of=_REVOKED)
    s.expect("nothing of it is stored", _stored(s, matter), equals=[])
    s.call(_claiming(s, matter, "authorized afresh"))


@check("domain.waits-outside-the-lock")
def a_slow_peer_holds_up_no_admission(s: Stage) -> None:
    matter, for_security, for_consumer = given.matter(s), s.clause("for-security"), s.clause("for-a-consumer")
    memo = given.work_product(s, given.document(s, matter))
    given.admitted(s, matter, given.evidence_against(memo.id, "first letter"))
    s.work("domain")

    if _calls_security(s):
        slow, other = _claiming(s, matter, "slow"), _claiming(s, matter, "other")
        with s.hold(_VERIFY.after) as held:
            first = s.start(slow)
            held.reached()
            second = s.start(other)
            for_security.expect("another admission completes while security is awaited", second.finishes())
        codes = [_code(first.result()), _code(second.result())]
        for_security.expect("and takes the version", codes, equals=[VERSION_CONFLICT.code, "admitted"])
    else:
        for_security.not_applicable(_IN_PROCESS)

    if s.claims("application") and not s.calls(_NOTE):
        for_consumer.not_applicable(_IN_PROCESS)
        return
    given.admitted(s, matter, given.evidence_against(memo.id, "second letter"))
    other = _claiming(s, matter, "meanwhile")
    with s.hold(_NOTE.before) as held:
        telling = s.start(lambda: s.work("domain"))
        held.reached()
        second = s.start(other)
        for_consumer.expect("another admission completes while application is awaited", second.finishes())
    telling.result()
    for_consumer.succeeded(other, second.result())


@check("domain.aborted-transaction")
def an_aborted_admission_leaves_nothing_and_commits_once(s: Stage) -> None:
    matter, nothing, once = given.matter(s), s.clause("nothing-stays"), s.clause("commits-once")
    lease = given.document(s, matter)

    for how, aborting in _ABORTS.items():
        admit = given.admission(s, matter, draft(Kind.WORK_PRODUCT, how, citations=[given.citation(lease)]))
        before = given.facts(s, matter)
        with s.cut(aborting):
            nothing.refused("an admission that is always aborted is unavailable", admit, UNAVAILABLE)
        nothing.expect("nothing of it stays", given.facts(s, matter), equals=before)

        with s.cut(aborting, times=1):
            outcome = s.attempt(admit)
        once.expect(
            "after one abort it is admitted or unavailable", _code(outcome), one_of=["admitted", UNAVAILABLE.code]
        )
        receipt = once.call(admit) if isinstance(outcome, Problem) else outcome
        after = given.facts(s, matter)
        once.expect("it has one receipt", after["receipts"], equals=[*before["receipts"], receipt])
        once.expect("the domain version rises once", after["domain version"], equals=before["domain version"] + 1)
        written = [(each.id, len(each.citations)) for each in after["versions"] if each.logical_id == how]
        once.expect("the product exists once, with its citation", written, equals=[(*receipt.version_ids, 1)])


@check("domain.aborted-transaction")
def a_retry_after_an_abort_checks_everything_again(s: Stage) -> None:
    matter, asks = given.matter(s), s.clause("asks-security-again")
    admit = _claiming(s, matter, "revoked")

    with ExitStack() as holding:
        held = holding.enter_context(s.hold(_COMMIT.before))
        with s.cut(_COMMIT.aborting("deadlock"), times=1):  # Set after the hold, it falls when that ends.
            started = s.start(admit)
            held.reached()
            revocation = s.start(_revoking(admit))
            revoked = revocation.finishes()
            holding.close()
            code = _code(started.result())
    s.succeeded(_revoking(admit), revocation.result())

    if revoked:
        asks.expect("the retry is refused once the allow is revoked", code, one_of=_REVOKED)
        asks.expect("nothing of it is stored", _stored(s, matter), equals=[])
    else:
        asks.not_applicable(_ONE_STORE)
    _overtaken_after_an_abort(s.clause("compares-version-again"))


def _overtaken_after_an_abort(s: Stage) -> None:
    """A domain that tries again by itself is held when it asks security the second time."""
    matter = given.matter(s)
    aborted, rival = _claiming(s, matter, "aborted"), _claiming(s, matter, "rival")
    its_own = _VERIFY.where(lambda each: each.fields["authorization_id"] == aborted.payload()["authorization_id"])

    with s.hold(its_own.before, skip=1) as again, s.cut(_COMMIT.aborting("serialization"), times=1):
        started = s.start(aborted)
        again.was_reached()
        overtook = _code(s.attempt(rival)) == "admitted"
    first = _code(started.result())

    if not overtook and not _calls_security(s):
        s.not_applicable(f"no rival can get ahead of the retry: {_IN_PROCESS}")
        return
    s.require("a rival is admitted between the abort and the retry", overtook)
    code = _code(s.attempt(aborted)) if first == UNAVAILABLE.code else first
    s.expect("the retry conflicts with the rival", code, equals=VERSION_CONFLICT.code)
    s.expect("only the rival is stored", _stored(s, matter), equals=["rival"])
