"""What a draft must draw on, and what it may."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.operations import ADMISSION_HASH, BAD_CITATION, OUT_OF_SCOPE, SOURCE_REQUIRED, Link
from freezeproof_contracts.domain.records import DependencyType, Kind, Validity
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.problems import KEY_CONFLICT, Problem
from freezeproof_scenarios.domain import given
from freezeproof_scenarios.domain.given import draft, write


@check("domain.sources-are-required")
def only_what_can_be_traced_is_admitted(s: Stage) -> None:
    matter = given.matter(s, requires_sources=True)
    lease = given.document(s, matter)
    cited, bound = given.citation(lease), s.clause("evidence-is-bound")
    claim, evidence, finding = given.admitted(
        s,
        matter,
        draft(Kind.CLAIM, "notice"),
        draft(Kind.EVIDENCE, "clause", citations=[cited]),
        draft(Kind.FINDING, "late", citations=[cited]),
    )
    against = {"rests_on": [Link(version_id=evidence.id, type=DependencyType.CONTRADICTS)]}
    untraced = {
        "a document with no source": draft(Kind.DOCUMENT, "copy").model_copy(update={"source": None}),
        "evidence with no citation": draft(Kind.EVIDENCE, "hearsay", rests_on=[lease.id, evidence.id]),
        "a finding that rests on nothing": draft(Kind.FINDING, "guess"),
        "a finding that rests only on what contradicts it": draft(Kind.FINDING, "guess").model_copy(update=against),
        "a product with only a claim and a whole document": draft(
            Kind.WORK_PRODUCT, "memo", rests_on=[claim.id, lease.id]
        ),
    }
    before, refusing = given.facts(s, matter), s.clause("untraced-is-refused")

    for what, each in untraced.items():
        admit = given.admission(s, matter, write(draft(Kind.CLAIM, "beside"), each))
        refusing.refused(f"{what} is refused", admit, SOURCE_REQUIRED)
    refusing.expect("nothing of them is stored", given.facts(s, matter), equals=before)

    traced = write(
        draft(Kind.FINDING, "arrears", rests_on=[claim.id, evidence.id]),
        draft(Kind.WORK_PRODUCT, "demand", rests_on=[finding.id]),
        draft(Kind.WORK_PRODUCT, "summary", citations=[cited]),
    )
    lax = write(draft(Kind.EVIDENCE, "hearsay"), draft(Kind.FINDING, "guess"))
    for what, within, mutation in (
        ("what is traced", matter, traced),
        ("in another matter, the rest", given.matter(s), lax),
    ):
        outcome = s.attempt(given.admission(s, within, mutation))
        refusal = outcome if isinstance(outcome, Problem) else None
        s.clause("traced-is-admitted").expect(f"{what} is admitted", refusal, equals=None)

    misquoted = cited.model_copy(update={"excerpt_hash": TEXT_HASH.of({"text": "ten days"})})
    for version in (evidence, finding):
        places = [(each.document_version_id, each.location, each.source_hash) for each in version.citations]
        bound.expect(
            "a citation is bound to its place", places, equals=[(lease.id, cited.location, lease.content_hash)]
        )
        admit = given.admission(s, matter, draft(version.kind, "misquoting", citations=[misquoted]))
        bound.refused(f"{version.kind} that misquotes is refused", admit, BAD_CITATION)
    given.document(s, matter, "Revised.")
    validities = [given.validity(s, each.id) for each in (evidence, finding)]
    bound.expect("each rests on what it cites", validities, equals=[Validity.STALE] * 2)


@check("domain.scope-bounds-admission")
def a_task_draws_only_on_its_own_documents(s: Stage) -> None:
    matter = given.matter(s)
    lease, other = given.document(s, matter), given.document(s, matter, logical_id="other lease")
    near, inside = given.admitted(
        s, matter, draft(Kind.CLAIM, "near", rests_on=[other.id]), draft(Kind.CLAIM, "inside", rests_on=[lease.id])
    )
    (far,) = given.admitted(s, matter, draft(Kind.CLAIM, "far", rests_on=[near.id]))
    outside, fixed, recorded = s.clause("outside-is-refused"), s.clause("scope-is-fixed"), s.clause("recorded")
    straying = {
        "cites": draft(Kind.EVIDENCE, "clause", citations=[given.citation(lease), given.citation(other)]),
        "rests on": draft(Kind.CLAIM, "rent", rests_on=[other.id]),
        "indirectly rests on": draft(Kind.CLAIM, "rent", rests_on=[far.id]),
    }

    for how, each in straying.items():
        admit = given.admission(s, matter, each, document_version_ids=[lease.id])
        outside.refused(f"a draft that {how} a document outside is refused", admit, OUT_OF_SCOPE)
    admit = given.admission(s, matter, straying["rests on"], document_version_ids=[])
    outside.refused("an empty scope holds no document", admit, OUT_OF_SCOPE)
    outside.expect("nothing is admitted", given.domain_version(s, matter), equals=4)

    within = draft(Kind.CLAIM, "rent", rests_on=[inside.id])
    first = given.admission(s, matter, within, scope="task", document_version_ids=[lease.id])
    receipt = outside.call(first)
    said = {"scope": "task", "document_version_ids": [lease.id]}
    recorded.expect("the receipt has the scope and its documents", receipt.model_dump(include=set(said)), equals=said)
    recorded.expect("its hash covers them", ADMISSION_HASH.matches(receipt.input_hash, first.request))
    recorded.refused("other documents are other input", first.but(document_version_ids=[other.id]), KEY_CONFLICT)
    recorded.expect(
        "it is found by the scope", s.items(domain.receipts(matter_id=matter, scope="task")), equals=[receipt]
    )

    fixed.call(given.admission(s, matter, within, scope="task"))
    both, stray = [lease.id, other.id], straying["rests on"]
    for what, documents in (("widened", both), ("dropped", None)):
        admit = given.admission(s, matter, stray, scope="task", document_version_ids=documents)
        fixed.refused(f"the scope cannot be {what}", admit, OUT_OF_SCOPE)
    for documents in (both, both[::-1]):
        fixed.call(given.admission(s, matter, stray, scope="wider task", document_version_ids=documents))
