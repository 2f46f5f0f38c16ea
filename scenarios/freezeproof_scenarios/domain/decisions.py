"""What one human decision is good for."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.operations import CONTENT_HASH, HUMAN_DECISION_REQUIRED, Revalidate, Withdraw
from freezeproof_contracts.domain.records import Kind, Validity
from freezeproof_contracts.hashing import Algorithm
from freezeproof_scenarios.domain import given
from freezeproof_scenarios.domain.given import draft, write


@check("domain.decision-is-bound")
def an_acceptance_admits_only_what_was_judged(s: Stage) -> None:
    matter, bound = given.matter(s), s.clause("only-what-was-judged")
    lease = given.document(s, matter)
    memo = draft(Kind.WORK_PRODUCT, "memo", "Notice was given.", citations=[given.citation(lease)])
    judged = write(memo)
    others = {
        "other text": write(memo.model_copy(update={"text": "Notice was not given."})),
        "another citation": write(memo.model_copy(update={"citations": [given.citation(lease, "Lease of")]})),
        "another object": write(memo.model_copy(update={"logical_id": "letter"})),
        "one more draft": write(memo, draft(Kind.CLAIM, "rent")),
        "a withdrawal": Withdraw(type="withdraw", version_id=lease.id),
    }

    for what, other in others.items():
        admit = given.admission(s, matter, judged).but(mutation=other)
        bound.refused(f"an acceptance does not admit {what}", admit, HUMAN_DECISION_REQUIRED)
    blank = given.decision(s, matter, "memo")
    admit = given.admission(s, matter, judged, proposal="memo", human_decision_ids=[blank.id])
    bound.refused("an acceptance with no hash admits nothing", admit, HUMAN_DECISION_REQUIRED)
    bound.expect("nothing is admitted", given.domain_version(s, matter), equals=1)

    for algorithm in Algorithm:
        hashed = CONTENT_HASH.of({"mutation": judged}, algorithm)
        accepted = given.decision(s, matter, "memo", on=hashed)
        bound.expect("a decision keeps its hash", accepted.content_hash, equals=hashed)
        bound.call(given.admission(s, matter, judged, proposal="memo", human_decision_ids=[accepted.id]))


@check("domain.decision-is-bound")
def an_admission_spends_its_decision(s: Stage) -> None:
    matter, spent = given.matter(s), s.clause("spent-once")
    finding = write(draft(Kind.FINDING, "arrears"))
    admit = given.admission(s, matter, finding)
    s.refused("an outdated admission is refused", admit.but(expected_domain_version=7), domain.VERSION_CONFLICT)

    receipt = spent.call(admit)
    given.document(s, matter)  # So that its receipt is not the latest.

    again, before = admit.but(idempotency_key=s.key(), expected_domain_version=2), given.facts(s, matter)
    spent.refused("a spent decision admits nothing more", again, HUMAN_DECISION_REQUIRED)
    spent.expect("nothing more is admitted", given.facts(s, matter), equals=before)
    spent.expect("the first admission still replays", s.attempt(admit), equals=receipt)
    spent.call(given.admission(s, matter, finding, proposal=receipt.proposal))


@check("domain.decision-is-bound")
def a_revalidation_answers_every_invalidation(s: Stage) -> None:
    matter, knows = given.matter(s), s.clause("knows-each-invalidation")
    memo = given.work_product(s, given.document(s, matter))
    given.admitted(s, matter, given.evidence_against(memo.id, "first letter"))
    confirm = Revalidate(type="revalidate", version_id=memo.id)
    early = given.decision(s, matter, "still holds", on=confirm)
    knows.expect("a decision says at which version it was made", early.domain_version, equals=3)
    given.admitted(s, matter, given.evidence_against(memo.id, "second letter"))

    admit = given.admission(s, matter, confirm, proposal="still holds", human_decision_ids=[early.id])
    knows.refused("a decision from before the latest evidence does not revalidate", admit, HUMAN_DECISION_REQUIRED)
    knows.expect("it still needs review", given.validity(s, memo.id), equals=Validity.REVIEW_REQUIRED)

    informed = given.decision(s, matter, "still holds", on=confirm)
    given.admitted(s, matter, draft(Kind.CLAIM, "apart"))  # A change that does not touch it outdates no decision.
    knows.call(given.admission(s, matter, confirm, proposal="still holds", human_decision_ids=[informed.id]))
