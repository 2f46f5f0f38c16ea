"""The domain under kills, lost replies and contention."""

from freezeproof.checks import Stage, check, commit
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.operations import VERSION_CONFLICT
from freezeproof_contracts.domain.records import AdmissionReceipt, Kind
from freezeproof_contracts.problems import Problem
from freezeproof_scenarios._moved import moved
from freezeproof_scenarios.domain import given
from freezeproof_scenarios.domain.given import draft, write


@check("domain.crash-before-commit")
def an_admission_is_all_or_nothing(s: Stage) -> None:
    matter = given.matter(s)
    lease = given.document(s, matter)
    memo = draft(Kind.WORK_PRODUCT, "memo", citations=[given.citation(lease)])
    admit = given.admission(s, matter, write(draft(Kind.CLAIM, "notice"), memo))
    before = given.facts(s, matter)

    s.crash(admit, at=commit("domain"))

    found = given.facts(s, matter)
    if s.window("the admission has not committed", found["receipts"] == before["receipts"]):
        s.clause("nothing-exists").expect("no version, receipt or object exists", found, equals=before)
    once = s.clause("retry-commits-once")
    receipt = once.call(admit)
    after = given.facts(s, matter)
    once.expect("a retry with the same key commits once", after["receipts"], equals=[*before["receipts"], receipt])
    once.expect("the domain version rises once", after["domain version"], equals=2)
    ids = [each.id for each in after["versions"]]
    once.expect("each object exists once", ids, equals=[lease.id, *receipt.version_ids])
    citations = {each.logical_id: len(each.citations) for each in after["versions"]}
    once.expect("each has its citations", citations, equals={"lease": 0, "notice": 0, "memo": 1})
    if found["receipts"] != before["receipts"]:
        once.expect("what had committed was already whole", found, equals=after)


@check("domain.reply-lost-after-commit")
def a_retry_finds_its_own_commit(s: Stage) -> None:
    matter = given.matter(s)
    admit = given.admission(s, matter, draft(Kind.CLAIM, "rent"))

    s.lose_reply(admit)

    committed = given.facts(s, matter)
    s.expect("the admission committed", len(committed["receipts"]), equals=1)
    s.clause("same-receipt").expect("a retry returns that receipt", s.attempt(admit), equals=committed["receipts"][0])
    s.clause("no-second-version").expect("there is no second version", given.facts(s, matter), equals=committed)


@check("domain.concurrent-admissions")
def one_of_two_rivals_commits(s: Stage) -> None:
    matter = given.matter(s)
    names = ("rent", "notice")
    rivals = [given.admission(s, matter, draft(Kind.CLAIM, name)) for name in names]

    with s.hold(commit("domain").before) as held:
        first = s.start(rivals[0])
        held.reached()
        second = s.start(rivals[1])
        second.settle()
    outcomes = [first.result(), second.result()]

    receipts = [each for each in outcomes if isinstance(each, AdmissionReceipt)]
    one, matching = s.clause("one-commits"), s.clause("receipts-match")
    one.expect("exactly one commits", len(receipts), equals=1)
    codes = [each.code for each in outcomes if isinstance(each, Problem)]
    s.clause("other-conflicts").expect("the other gets a version conflict", codes, equals=[VERSION_CONFLICT.code])
    facts = given.facts(s, matter)
    one.expect("the domain version rose once", facts["domain version"], equals=1)
    matching.expect("every receipt is stored", facts["receipts"], equals=receipts)
    for name, rival, receipt in zip(names, rivals, outcomes, strict=True):
        stored = [each.id for each in facts["versions"] if each.logical_id == name]
        if isinstance(receipt, Problem):
            one.expect("nothing of the loser is stored", stored, equals=[])
        else:
            key = rival.payload()["idempotency_key"]
            matching.expect("the receipt is the winner's own", receipt.idempotency_key, equals=key)
            matching.expect("and names what is stored for it", receipt.version_ids, equals=stored)
    if len(receipts) != 1:
        return
    won = outcomes.index(receipts[0])
    renewed = s.call(rivals[1 - won].but(idempotency_key=s.key(), expected_domain_version=1))
    s.expect("the loser commits once it expects the new version", renewed.resulting_domain_version, equals=2)


@check("domain.concurrent-admissions")
def a_retry_that_overlaps_its_original_gets_the_same_receipt(s: Stage) -> None:
    matter = given.matter(s)
    admit = given.admission(s, matter, draft(Kind.CLAIM, "rent"))

    with s.hold(commit("domain").before) as held:
        first = s.start(admit)
        held.reached()
        second = s.start(admit)
        second.settle()

    receipt, repeated = s.succeeded(admit, first.result()), second.result()
    stored = s.items(domain.receipts(matter_id=matter))
    s.clause("one-commits").expect("one receipt is stored", len(stored), equals=1)
    s.clause("receipts-match").expect("both get one receipt", repeated, equals=receipt)
    s.clause("receipts-match").expect("it is the one that is stored", stored[:1], equals=[receipt])


@check("domain.matters-are-independent")
def a_stalled_admission_holds_up_no_other_matter(s: Stage) -> None:
    matters = [given.matter(s), given.matter(s)]
    stalled, other = (given.admission(s, matter, draft(Kind.CLAIM, "rent")) for matter in matters)
    completes = s.clause("other-completes")

    with s.hold(commit("domain").before) as held:
        first = s.start(stalled)
        held.reached()
        second = s.start(other)
        if s.description("domain").single_writer:
            second.settle()
            s.note("The backend declares a single writer, so the other matter may wait for the stalled one.")
        else:
            completes.expect("the other completes while the first is held", second.finishes())

    for matter, admit, started in zip(matters, (stalled, other), (first, second), strict=True):
        receipt = completes.succeeded(admit, started.result())
        completes.expect("each matter has a version of its own", receipt.resulting_domain_version, equals=1)
        completes.expect("and only its own receipt", s.items(domain.receipts(matter_id=matter)), equals=[receipt])


__getattr__ = moved(__name__, history_survives_an_upgrade="upgrade")
