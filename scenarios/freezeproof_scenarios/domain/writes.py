"""Each writing operation of the domain, killed at every boundary."""

from freezeproof.checks import Stage, Write, sweep
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.operations import Revalidate, Withdraw
from freezeproof_contracts.domain.records import Judgement, Kind
from freezeproof_contracts.versions import V2, since
from freezeproof_scenarios.domain import given, outages
from freezeproof_scenarios.domain.population import populate


def _open_matter(s: Stage) -> Write:
    """No list shows matters, so the reply is all that can be seen."""
    return Write(domain.open_matter(idempotency_key=s.key(), title="Unit 4 lease"), tuple)


def _admit(s: Stage) -> Write:
    """It writes two versions, supersedes a third, and invalidates a work product."""
    matter = given.matter(s)
    given.work_product(s, given.document(s, matter))
    drafts = given.write(given.draft(Kind.DOCUMENT, "lease", "Revised."), given.draft(Kind.CLAIM, "notice"))
    return Write(given.admission(s, matter, drafts), lambda: given.facts(s, matter))


def _admit_with_links(s: Stage) -> Write:
    matter = given.matter(s)
    lease = given.document(s, matter)
    (claim,) = given.admitted(s, matter, given.draft(Kind.CLAIM, "notice"))
    memo = given.draft(Kind.WORK_PRODUCT, "memo", rests_on=[lease.id], citations=[given.citation(lease)])
    drafts = given.write(memo, given.evidence_against(claim.id))
    return Write(given.admission(s, matter, drafts), lambda: given.facts(s, matter))


@since(V2)
def _admit_cited_evidence(s: Stage) -> Write:
    """It needs no decision, which would refuse any change to a citation before the citation was looked at."""
    matter = given.matter(s, requires_sources=True)
    lease = given.document(s, matter)
    (earlier,) = given.admitted(s, matter, given.draft(Kind.EVIDENCE, "clause", citations=[given.citation(lease)]))
    citing = given.citation(lease).model_copy(update={"evidence_version_id": earlier.id})
    evidence = given.draft(Kind.EVIDENCE, "reading", rests_on=[lease.id], citations=[citing])
    admit = given.admission(s, matter, evidence, scope="review", document_version_ids=[lease.id])
    return Write(admit, lambda: given.facts(s, matter))


def _withdraw(s: Stage) -> Write:
    matter = given.matter(s)
    withdrawal = Withdraw(type="withdraw", version_id=given.document(s, matter).id)
    return Write(given.admission(s, matter, withdrawal), lambda: given.facts(s, matter))


def _revalidate(s: Stage) -> Write:
    matter = given.matter(s)
    (claim,) = given.admitted(s, matter, given.draft(Kind.CLAIM, "notice", rests_on=[given.document(s, matter).id]))
    given.document(s, matter, "Revised.")
    revalidation = Revalidate(type="revalidate", version_id=claim.id)
    return Write(given.admission(s, matter, revalidation), lambda: given.facts(s, matter))


def _decide(s: Stage) -> Write:
    matter = given.matter(s)
    given.decision(s, matter, "memo")
    deciding = given.accepting(s, matter, "memo", given.write(given.draft(Kind.WORK_PRODUCT, "memo")))
    if s.speaks(V2):
        deciding = deciding.but(sources=[given.document(s, matter).id])
    listing = domain.decisions(matter_id=matter)
    rejecting = deciding.but(judgement=Judgement.REJECT, note="It cites the old lease.")
    return Write(rejecting, lambda: given.observer(s).items(listing), principal="reviewer")


def _erase(s: Stage) -> Write:
    """It erases a document, a product that cites it, and the note that accepted the product."""
    matter = given.matter(s)
    lease = given.document(s, matter)
    given.noted_product(s, lease, "It quotes the lease rightly.")

    def records() -> object:
        return given.facts(s, matter) | {"decisions": given.observer(s).items(domain.decisions(matter_id=matter))}

    return Write(domain.erase(subject=lease.id), records)


SWEEP = sweep(
    "domain.model",
    {domain.open_matter: _open_matter, domain.admit: _admit, domain.decide: _decide, domain.erase: _erase},
    populate=populate,
    failures=outages.FAILURES,
    forms={domain.admit: [_admit_with_links, _admit_cited_evidence, _withdraw, _revalidate]},
)
