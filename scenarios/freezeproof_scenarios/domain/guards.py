"""What the domain refuses."""

from collections.abc import Sequence

from freezeproof.checks import Stage, check
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.operations import (
    BAD_CITATION,
    BAD_DEPENDENCY,
    HUMAN_DECISION_REQUIRED,
    VERSION_CONFLICT,
)
from freezeproof_contracts.domain.records import Judgement, Kind, Location
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.ids import MatterId
from freezeproof_contracts.problems import INVALID_REQUEST, KEY_CONFLICT, NOT_FOUND, Cause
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
    committed = given.facts(s, matter)

    same, no_more = s.clause("same-receipt"), s.clause("no-new-version")
    same.expect("the same receipt", same.call(admit), equals=receipt)
    no_more.expect("no new version", given.facts(s, matter), equals=committed)

    given.document(s, matter)
    security.new_epoch(s)
    before = given.facts(s, matter)
    same.expect("also after the matter and the epoch have moved on", same.call(admit), equals=receipt)
    fresh = security.allow(s, Action.ADMIT, matter)
    again = admit.but(authorization_id=fresh.id, security_epoch=fresh.epoch)
    same.expect("also under a fresh authorization", same.call(again), equals=receipt)
    no_more.expect("history is unchanged", given.facts(s, matter), equals=before)

    opening = domain.open_matter(idempotency_key=s.key(), title="Another matter")
    other = s.call(opening)
    same.expect("a matter is opened once", s.call(opening), equals=other)
    deciding = domain.decide(idempotency_key=s.key(), matter_id=matter, proposal="p", judgement=Judgement.ACCEPT)
    same.expect("a decision is made once", s.call(deciding), equals=s.call(deciding))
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
    opening = domain.open_matter(idempotency_key=s.key(), title="One")
    s.call(opening)
    conflict.refused("another title is a conflict", opening.but(title="Two"), KEY_CONFLICT)
    deciding = domain.decide(idempotency_key=s.key(), matter_id=matter, proposal="p", judgement=Judgement.REJECT)
    first = s.call(deciding)
    conflict.refused("another judgement is a conflict", deciding.but(judgement=Judgement.ACCEPT), KEY_CONFLICT)
    conflict.as_("another reviewer").refused("another principal's decision is a conflict", deciding, KEY_CONFLICT)
    unchanged.expect("the first decision is the only one", s.items(domain.decisions(matter_id=matter)), equals=[first])
    s.call(admit.but(**changes, idempotency_key=s.key()))


@check("domain.evidence-overtakes-proposal")
def an_overtaken_proposal_is_refused(s: Stage) -> None:
    matter = given.matter(s)
    claim, other = given.admitted(s, matter, draft(Kind.CLAIM, "rent"), draft(Kind.CLAIM, "notice"))
    proposal = given.admission(s, matter, draft(Kind.FINDING, "arrears", rests_on=[claim.id]))
    contradicted = given.admission(s, matter, draft(Kind.FINDING, "late", rests_on=[other.id]))
    given.admitted(s, matter, given.evidence_against(other.id))
    before, outdated = given.facts(s, matter), s.clause("out-of-date")

    outdated.refused("the proposal is refused as out of date", proposal, VERSION_CONFLICT)
    outdated.refused("so is one that rests on what the evidence bears on", contradicted, VERSION_CONFLICT)

    s.clause("never-merged").expect("nothing of it is merged in", given.facts(s, matter), equals=before)
    s.refused("one from the future is refused too", proposal.but(expected_domain_version=9), VERSION_CONFLICT)
    renewed = s.call(proposal.but(idempotency_key=s.key(), expected_domain_version=2))
    s.expect("prepared again, it is admitted", renewed.resulting_domain_version, equals=3)


@check("domain.missing-human-decision", cases={"finding": Kind.FINDING, "work product": Kind.WORK_PRODUCT})
def only_a_human_decision_admits(s: Stage, kind: Kind) -> None:
    matter = given.matter(s)
    mutation = write(draft(Kind.CLAIM, "rent"), draft(kind, "result"), draft(Kind.CLAIM, "notice"))
    admit = given.admission(s, matter, mutation, proposal="proposal", human_decision_ids=[])
    before = given.facts(s, matter)
    uncreated = s.clause("nothing-created")

    def refused_with(what: str, *offered: str, or_as: Sequence[Cause] = ()) -> None:
        offering = admit.but(human_decision_ids=list(offered))
        uncreated.refused(f"{what} does not admit it", offering, HUMAN_DECISION_REQUIRED, *or_as)

    def decided(judgement: Judgement = Judgement.ACCEPT, proposal: str = "proposal", within: MatterId = matter) -> str:
        return given.decision(s, within, proposal, judgement, on=mutation).id

    refused_with("no decision")
    refused_with("a security approval", security.granted_approval(s, "proposal").id, or_as=[NOT_FOUND])
    refused_with("a decision on another proposal", decided(proposal="other"))
    refused_with("a decision in another matter", decided(within=given.matter(s)), or_as=[NOT_FOUND])
    withdrawn = decided()
    refused_with("a rejection", decided(Judgement.REJECT))
    refused_with("an acceptance that was later reversed", withdrawn)
    refused_with("a request for more", decided(Judgement.ASK_FOR_MORE))
    accepted = decided(Judgement.MODIFY if kind is Kind.FINDING else Judgement.ACCEPT)
    refused_with("an acceptance that the command does not name")
    refused_with("an acceptance together with one that is not in force", accepted, withdrawn)

    uncreated.expect("no finding or product is created", given.facts(s, matter), equals=before)
    receipt = s.call(admit.but(human_decision_ids=[accepted]))
    s.expect("with the decision it is admitted", len(receipt.version_ids), equals=3)


@check("domain.stale-security-epoch")
def an_allow_from_an_earlier_epoch_is_refused(s: Stage) -> None:
    matter = given.matter(s)
    given.document(s, matter)  # Warms whatever the backend caches.
    admit = given.admission(s, matter, draft(Kind.CLAIM, "rent"))
    epoch = security.new_epoch(s).epoch
    before, stale = given.facts(s, matter), s.clause("refused")

    stale.refused("the admission is refused", admit, STALE_EPOCH)
    stale.refused("claiming the new epoch does not help", admit.but(security_epoch=epoch), STALE_EPOCH)
    fresh = security.allow(s, Action.ADMIT, matter)
    stale.refused("nor does a new allow under the old epoch", admit.but(authorization_id=fresh.id), STALE_EPOCH)
    for other in (security.allow(s, Action.READ, matter), security.allow(s, Action.ADMIT, "another matter")):
        stale.refused(
            "nor an allow for something else",
            admit.but(authorization_id=other.id, security_epoch=epoch),
            NOT_AUTHORIZED,
        )

    stale.expect("nothing is admitted", given.facts(s, matter), equals=before)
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
    refusing = s.clause("refused")
    # A product rests on what it cites, so a document that it may not rest on can be refused as any such version is.
    or_as = {"a document of another matter": [BAD_DEPENDENCY, NOT_FOUND], "a replaced document": [BAD_DEPENDENCY]}

    for what, change in wrong.items():
        memo = draft(Kind.WORK_PRODUCT, "memo", citations=[good, good.model_copy(update=change), good])
        causes = [BAD_CITATION, INVALID_REQUEST, *or_as.get(what, [])]
        refusing.refused(f"a product that cites {what} is refused", given.amended(s, admit, memo), *causes)

    refusing.expect("nothing of it is stored", given.facts(s, matter), equals=before)
    whole = given.citation(lease, lease.text).model_copy(update={"lineage": "chunk-7"})
    receipt = s.call(given.amended(s, admit, draft(Kind.WORK_PRODUCT, "memo", citations=[good, whole])))
    bindings = s.call(domain.version(version_id=receipt.version_ids[0])).citations
    bindings.sort(key=lambda each: each.lineage or "")
    shared = {"document_version_id", "location", "lineage"}
    s.expect(
        "right citations are bound to their places",
        [each.model_dump(include={*shared, "source_hash"}) for each in bindings],
        equals=[{**each.model_dump(include=shared), "source_hash": lease.content_hash} for each in (good, whole)],
    )
    s.expect("and to their words", TEXT_HASH.matches(bindings[0].excerpt_hash, {"text": given.NOTICE_PERIOD}))
    s.expect("the receipt names them", sorted(receipt.citation_binding_ids), equals=sorted(b.id for b in bindings))
