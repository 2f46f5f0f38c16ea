"""Documents that may no longer be read, or recalled, when the retrieval comes."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.operations import STALE_READINESS
from freezeproof_contracts.knowledge.records import Reason, Retrieval, RetrievalOutcome
from freezeproof_contracts.problems import NOT_FOUND, Problem
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.operations import NOT_AUTHORIZED
from freezeproof_contracts.security.records import Action, Outcome, Rule
from freezeproof_scenarios.knowledge import given
from freezeproof_scenarios.knowledge.clauses import authorizations, findings, reasons, sources
from freezeproof_scenarios.knowledge.texts import LEASE, NOTICE, SURVEY
from freezeproof_scenarios.security.given import policy

_PARTIAL = RetrievalOutcome.PARTIAL_COVERAGE


def _quoted(outcome: Retrieval | Problem) -> set[str]:
    """The documents whose words it gives. The contract leaves open whether such a call is refused, and for what."""
    return set() if isinstance(outcome, Problem) else {c.document_version_id for c in outcome.candidates if c.excerpt}


@check("knowledge.revoked-after-readiness")
def retrieval_is_authorized_afresh(s: Stage) -> None:
    afresh, withheld = s.clause("authorized-afresh"), s.clause("nothing-forbidden")
    corpus = given.corpus(s, LEASE, SURVEY)
    lease, survey = corpus.ids
    given.serving(s, corpus.matter_id)
    decision = given.readiness(s, corpus.matter_id, purpose="audit")
    verify = knowledge.verify_readiness(readiness_id=decision.id)
    earlier = given.retrieval(s, decision, "tenant")
    before = s.call(earlier)
    s.expect("both documents are found at first", sources(before), equals={lease, survey})
    s.expect("and the key replays", s.call(earlier), equals=before)
    s.as_("colleague").refused("the decision is one principal's", verify, NOT_AUTHORIZED, NOT_FOUND)

    given.forbid(s, survey)
    after = s.call(given.retrieval(s, decision, "tenant"))

    withheld.expect(
        "nothing that is now forbidden is returned",
        findings(after) | {"searched": after.searched},
        equals={"outcome": _PARTIAL, "sources": {lease}, "omitted": {survey: Reason.FORBIDDEN}, "searched": [lease]},
    )
    epoch = s.call(security.epoch()).epoch
    asked = {"action": Action.READ, "principal": s.principal, "epoch": epoch, "purpose": "audit"}
    afresh.expect("the retrieval is of the new epoch", after.security_epoch, equals=epoch)
    afresh.expect(
        "it was authorized afresh, for the decision's purpose",
        authorizations(s, after.authorization_ids, "outcome", *asked),
        equals={lease: [{"outcome": Outcome.ALLOW, **asked}], survey: [{"outcome": Outcome.DENY, **asked}]},
    )
    replayed = _quoted(s.attempt(earlier))
    withheld.expect("the earlier key does not bring the forbidden words back", replayed - {lease}, equals=set())
    withheld.expect("nor does a read", _quoted(s.call(knowledge.retrieval(retrieval_id=before.id))), equals=set())
    afresh.refused("the decision is from an earlier epoch", verify, STALE_READINESS)

    given.forbid(s, lease, survey)
    withheld.expect(
        "with all forbidden, nothing is returned",
        findings(s.call(given.retrieval(s, decision, "tenant"))),
        equals={"outcome": _PARTIAL, "sources": set(), "omitted": dict.fromkeys(corpus.ids, Reason.FORBIDDEN)},
    )
    policy(s, Rule(effect=Outcome.DENY, action=Action.READ, principal="colleague"))
    borrowed = _quoted(s.as_("colleague").attempt(earlier))
    withheld.expect("one who may not read gets nothing under another's decision and key", borrowed, equals=set())
    s.expect("with access restored, the earlier key replays", s.call(earlier), equals=before)


@check("knowledge.revoked-after-readiness")
def what_may_not_be_recalled_is_left_out(s: Stage) -> None:
    withheld = s.clause("nothing-forbidden")
    corpus = given.corpus(s, LEASE, SURVEY)
    lease, survey = corpus.ids
    given.serving(s, corpus.matter_id)
    decision = given.readiness(s, corpus.matter_id)
    earlier = given.retrieval(s, decision, "tenant")
    s.expect("both documents are found at first", sources(s.call(earlier)), equals={lease, survey})

    s.call(security.decide_lifecycle(idempotency_key=s.key(), subject=survey, may_be_recalled=False, reason="sealed"))

    withheld.expect(
        "retrieval omits it",
        findings(s.call(given.retrieval(s, decision, "tenant"))),
        equals={"outcome": _PARTIAL, "sources": {lease}, "omitted": {survey: Reason.NO_RECALL}},
    )
    withheld.expect("and so does the earlier key", _quoted(s.attempt(earlier)) - {lease}, equals=set())
    s.refused("the decision no longer holds", knowledge.verify_readiness(readiness_id=decision.id), STALE_READINESS)

    def missing() -> dict[str, Reason]:
        return reasons(given.readiness(s, corpus.matter_id, document_version_ids=corpus.ids).missing)

    s.expect("a new one misses it", missing(), equals={survey: Reason.NO_RECALL})
    given.document(s, corpus.matter_id, NOTICE, replacing=corpus.documents[1])
    s.expect("that reason comes before its being replaced", missing(), equals={survey: Reason.NO_RECALL})
    given.forbid(s, survey)
    s.expect("and after its being forbidden", missing(), equals={survey: Reason.FORBIDDEN})
