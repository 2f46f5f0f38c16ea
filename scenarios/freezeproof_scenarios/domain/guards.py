"""What the domain refuses."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.operations import BAD_CITATION, HUMAN_DECISION_REQUIRED, VERSION_CONFLICT
from freezeproof_contracts.domain.records import Judgement, Kind, Location
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.problems import INVALID_REQUEST, KEY_CONFLICT
from freezeproof_contracts.security.operations import NOT_AUTHORIZED, STALE_EPOCH
from freezeproof_contracts.security.records import Action
from freezeproof_scenarios.domain import given
from freezeproof_scenarios.domain.given import draft, write
from freezeproof_scenarios.security import given as security


@check("domain.replay-same-input")
def a_repeated_key_returns_the_first_receipt(s: Stage) -> None:
    matter = given.matter(s)
    admit = given.admission(s, matter, draft(Kind.CLAIM, "rent"))
    receipt = s.call(admit)

    s.expect("the same receipt", s.call(admit), equals=receipt)
    s.expect("no new version", given.domain_version(s, matter), equals=1)

    given.document(s, matter)
    security.new_epoch(s)
    before = given.facts(s, matter)
    s.expect("also after the matter and the epoch have moved on", s.call(admit), equals=receipt)
    fresh = security.allow(s, Action.ADMIT, matter)
    again = admit.but(authorization_id=fresh.id, security_epoch=fresh.epoch)
    s.expect("also under a fresh authorization", s.call(again), equals=receipt)
    s.expect("history is unchanged", given.facts(s, matter), equals=before)

    opening = domain.open_matter(idempotency_key=s.key(), title="Another matter")
    other = s.call(opening)
    s.expect("a matter is opened once", s.call(opening), equals=other)
    deciding = domain.decide(idempotency_key=s.key(), matter_id=matter, proposal="p", judgement=Judgement.ACCEPT)
    s.expect("a decision is made once", s.call(deciding), equals=s.call(deciding))
    elsewhere = given.admission(s, other.id, draft(Kind.CLAIM, "rent"), idempotency_key=receipt.idempotency_key)
    s.expect("a key belongs to its matter", s.call(elsewhere).matter_id, equals=other.id)


@check("domain.replay-other-input")
def a_repeated_key_with_other_input_conflicts(s: Stage) -> None:
    matter = given.matter(s)
    admit = given.admission(s, matter, draft(Kind.CLAIM, "rent", "The rent is 2,400."))
    receipt = s.call(admit)
    before = given.facts(s, matter)
    changes = {
        "mutation": write(draft(Kind.CLAIM, "rent", "The rent is 2,500.")),
        "expected_domain_version": 1,
        "provenance": ["other"],
        **dict.fromkeys(["proposal", "scope", "run_id", "plan_version_id", "step_run_id"], "other"),
    }

    conflict = s.clause("conflict")
    for name, value in changes.items():
        conflict.refused(f"another {name} is a conflict", admit.but(**{name: value}), KEY_CONFLICT)

    unchanged = s.clause("history-unchanged")
    unchanged.expect("history is unchanged", given.facts(s, matter), equals=before)
    unchanged.expect("the first input still replays", s.call(admit), equals=receipt)
    s.call(admit.but(**changes, idempotency_key=s.key()))
    opening = domain.open_matter(idempotency_key=s.key(), title="One")
    s.call(opening)
    conflict.refused("another title is a conflict", opening.but(title="Two"), KEY_CONFLICT)
    deciding = domain.decide(idempotency_key=s.key(), matter_id=matter, proposal="p", judgement=Judgement.REJECT)
    s.call(deciding)
    conflict.refused("another judgement is a conflict", deciding.but(judgement=Judgement.ACCEPT), KEY_CONFLICT)


@check("domain.evidence-overtakes-proposal")
def an_overtaken_proposal_is_refused(s: Stage) -> None:
    matter = given.matter(s)
    claim, other = given.admitted(s, matter, draft(Kind.CLAIM, "rent"), draft(Kind.CLAIM, "notice"))
    proposal = given.admission(s, matter, draft(Kind.FINDING, "arrears", rests_on=[claim.id]))
    given.admitted(s, matter, given.evidence_against(other.id))
    before = given.facts(s, matter)

    s.refused("the proposal is refused as out of date", proposal, VERSION_CONFLICT)
    s.refused("so is one from the future", proposal.but(expected_domain_version=3), VERSION_CONFLICT)

    s.expect("nothing of it is merged in", given.facts(s, matter), equals=before)
    renewed = s.call(proposal.but(idempotency_key=s.key(), expected_domain_version=2))
    s.expect("prepared again, it is admitted", renewed.resulting_domain_version, equals=3)


@check("domain.missing-human-decision", cases={"finding": Kind.FINDING, "work product": Kind.WORK_PRODUCT})
def only_a_human_decision_admits(s: Stage, kind: Kind) -> None:
    matter = given.matter(s)
    mutation = write(draft(Kind.CLAIM, "rent"), draft(kind, "result"))
    admit = given.admission(s, matter, mutation, proposal="proposal", human_decision_ids=[])
    before = given.facts(s, matter)

    def refused_with(what: str, *offered: str) -> None:
        s.refused(f"{what} does not admit it", admit.but(human_decision_ids=list(offered)), HUMAN_DECISION_REQUIRED)

    refused_with("no decision")
    refused_with("a security approval", security.granted_approval(s, "proposal").id)
    refused_with("a decision on another proposal", given.decision(s, matter, "other").id)
    refused_with("a decision in another matter", given.decision(s, given.matter(s), "proposal").id)
    withdrawn = given.decision(s, matter, "proposal")
    refused_with("a rejection", given.decision(s, matter, "proposal", Judgement.REJECT).id)
    refused_with("an acceptance that was later reversed", withdrawn.id)
    refused_with("a request for more", given.decision(s, matter, "proposal", Judgement.ASK_FOR_MORE).id)

    s.expect("no finding or product is created", given.facts(s, matter), equals=before)
    accepted = given.decision(s, matter, "proposal", Judgement.MODIFY if kind is Kind.FINDING else Judgement.ACCEPT)
    s.expect(
        "with the decision it is admitted",
        len(s.call(admit.but(human_decision_ids=[accepted.id])).version_ids),
        equals=2,
    )


@check("domain.stale-security-epoch")
def an_allow_from_an_earlier_epoch_is_refused(s: Stage) -> None:
    matter = given.matter(s)
    given.document(s, matter)  # Warms whatever the backend caches.
    admit = given.admission(s, matter, draft(Kind.CLAIM, "rent"))
    epoch = security.new_epoch(s).epoch
    before = given.facts(s, matter)

    s.refused("the admission is refused", admit, STALE_EPOCH)
    s.refused("claiming the new epoch does not help", admit.but(security_epoch=epoch), STALE_EPOCH)
    fresh = security.allow(s, Action.ADMIT, matter)
    s.refused("nor does a new allow under the old epoch", admit.but(authorization_id=fresh.id), STALE_EPOCH)
    for other in (security.allow(s, Action.READ, matter), security.allow(s, Action.ADMIT, "another matter")):
        s.refused(
            "nor an allow for something else",
            admit.but(authorization_id=other.id, security_epoch=epoch),
            NOT_AUTHORIZED,
        )

    s.expect("nothing is admitted", given.facts(s, matter), equals=before)
    receipt = s.call(admit.but(authorization_id=fresh.id, security_epoch=epoch))
    s.expect("authorized afresh, it is admitted under the new epoch", receipt.security_epoch, equals=epoch)


@check("domain.wrong-citation")
def a_citation_must_resolve_to_its_excerpt(s: Stage) -> None:
    matter = given.matter(s)
    replaced = given.document(s, matter)
    lease, other = given.document(s, matter), given.document(s, matter, "Invoice 12. " * 30, "invoice")
    foreign = given.document(s, given.matter(s))
    (claim,) = given.admitted(s, matter, draft(Kind.CLAIM, "quoting", given.LEASE))
    good = given.citation(lease)
    assert good.location
    start, end = good.location.start, good.location.end
    admit = given.admission(s, matter, draft(Kind.WORK_PRODUCT, "memo", citations=[good]))
    before = given.facts(s, matter)
    wrong: dict[str, dict[str, object]] = {
        "the wrong document": {"document_version_id": other.id},
        "a document of another matter": {"document_version_id": foreign.id},
        "a replaced document": {"document_version_id": replaced.id},
        "what is no document": {"document_version_id": claim.id},
        "a wrong span": {"location": Location(start=start + 1, end=end + 1)},
        "a wrong page": {"location": Location(start=start, end=end, page=1)},
        "an empty span": {"location": Location(start=start, end=start), "excerpt_hash": TEXT_HASH.of({"text": ""})},
        "a backward span": {"location": Location(start=end, end=start), "excerpt_hash": TEXT_HASH.of({"text": ""})},
        "a span past the end": {
            "location": Location(start=start, end=len(lease.text) + 1),
            "excerpt_hash": TEXT_HASH.of({"text": lease.text[start:]}),
        },
        "only a chunk id": {"location": None, "lineage": "chunk-7"},
    }

    for what, change in wrong.items():
        memo = draft(Kind.WORK_PRODUCT, "memo", citations=[good, good.model_copy(update=change)])
        s.refused(
            f"a product that cites {what} is refused", admit.but(mutation=write(memo)), BAD_CITATION, INVALID_REQUEST
        )

    s.expect("nothing of it is stored", given.facts(s, matter), equals=before)
    whole = given.citation(lease, lease.text).model_copy(update={"lineage": "chunk-7"})
    receipt = s.call(admit.but(mutation=write(draft(Kind.WORK_PRODUCT, "memo", citations=[good, whole]))))
    bindings = s.call(domain.version(version_id=receipt.version_ids[0])).citations
    s.expect(
        "right citations are bound to their places",
        [(each.document_version_id, each.location, each.source_hash, each.lineage) for each in bindings],
        equals=[(lease.id, each.location, lease.content_hash, each.lineage) for each in (good, whole)],
    )
    s.expect("and to their words", TEXT_HASH.matches(bindings[0].excerpt_hash, {"text": given.NOTICE_PERIOD}))
