"""Each writing operation of the domain, killed at every boundary."""

from freezeproof.checks import Stage, Write, sweep
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.operations import Revalidate, Withdraw
from freezeproof_contracts.domain.records import Judgement, Kind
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
    deciding = domain.decide(idempotency_key=s.key(), matter_id=matter, proposal="memo", judgement=Judgement.REJECT)
    listing = domain.decisions(matter_id=matter)
    return Write(deciding.but(note="It cites the old lease."), lambda: s.items(listing), principal="reviewer")


SWEEP = sweep(
    "domain.model",
    {domain.open_matter: _open_matter, domain.admit: _admit, domain.decide: _decide},
    populate=populate,
    failures=outages.FAILURES,
    forms={domain.admit: [_admit_with_links, _withdraw, _revalidate]},
)
