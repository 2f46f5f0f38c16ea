"""What the domain records."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.operations import ADMISSION_HASH
from freezeproof_contracts.domain.records import Dependency, DependencyType, Judgement, Kind, Validity
from freezeproof_contracts.ids import PlanVersionId, RunId, StepRunId
from freezeproof_scenarios._moved import moved
from freezeproof_scenarios.domain import given
from freezeproof_scenarios.domain.given import draft

CAUSE = {"run_id": RunId("run-1"), "plan_version_id": PlanVersionId("plan-1"), "step_run_id": StepRunId("step-1")}


@check("domain.receipt-names-its-cause")
def receipt_carries_cause_hash_versions_and_decisions(s: Stage) -> None:
    matter = given.matter(s)
    lease = given.document(s, matter)
    memo = draft(Kind.WORK_PRODUCT, "memo", "Smith & Jones had ample notice.", citations=[given.citation(lease)])
    admit = given.admission(s, matter, memo, provenance=["model-call-1"], scope="scope-1", **CAUSE)

    receipt = s.call(admit)
    reply = s.replies()[-1].decode()

    carries, findable = s.clause("carries-cause"), s.clause("found-by-cause")
    carried = admit.request.model_dump(exclude={"mutation", "scope"})
    carries.expect("it carries the cause and decisions", receipt.model_dump(include=set(carried)), equals=carried)
    carries.expect("it names the principal", receipt.principal, equals=s.principal)
    carries.expect("its hash is that of the command", ADMISSION_HASH.matches(receipt.input_hash, admit.request))
    numbers = {"prior_domain_version": 1, "resulting_domain_version": 2}
    carries.expect("it names both versions", receipt.model_dump(include=set(numbers)), equals=numbers)
    carries.expect("the matter is at the resulting version", given.domain_version(s, matter), equals=2)
    products = s.items(domain.versions(matter_id=matter, kind=Kind.WORK_PRODUCT))
    carries.expect("it names what was admitted", receipt.version_ids, equals=[each.id for each in products])
    bindings = [each.id for product in products for each in product.citations]
    carries.expect("it names the bindings", receipt.citation_binding_ids, equals=bindings)
    given.admitted(s, matter, draft(Kind.CLAIM, "later"))  # So that it is neither the first receipt nor the last.
    findable.expect("it reads the same by its id", s.attempt(domain.receipt(receipt_id=receipt.id)), equals=receipt)
    for part in ("idempotency_key", "proposal", *CAUSE):
        found = s.items(domain.receipts(matter_id=matter).but(**{part: carried[part]}))
        findable.expect(f"it alone is found by its {part}", found, equals=[receipt])
    s.expect(
        "what was admitted names it",
        [each.model_dump(include={"receipt_id", "text"}) for each in products],
        equals=[{"receipt_id": receipt.id, "text": memo.text}],
    )
    s.expect(
        "it holds no document text",
        [each for each in ("ample notice", given.NOTICE_PERIOD) if each in reply],
        equals=[],
    )


@check("domain.history-is-immutable")
def each_revision_is_a_new_record(s: Stage) -> None:
    matter = given.matter(s)
    new, unchanged, rising = s.clause("new-record"), s.clause("earlier-unchanged"), s.clause("rises-by-one")
    may_change = {"validity", "updated_at"}
    validities = []
    for kind in (Kind.DOCUMENT, Kind.FINDING):
        drafts = [draft(kind, "same-name", text) for text in ("First.", "第二。", "第二。", "First.")]
        written = [given.admitted(s, matter, each)[0] for each in drafts]
        stored = s.items(domain.versions(matter_id=matter, kind=kind, logical_id="same-name", limit=2))

        new.expect(f"each revision of a {kind} is a new record", [v.id for v in stored], equals=[v.id for v in written])
        new.expect(
            "each holds what was given",
            [each.model_dump(include={"text", "source"}) for each in written],
            equals=[each.model_dump(include={"text", "source"}) for each in drafts],
        )
        rising.expect("versions rise by one", [each.number for each in written], equals=[1, 2, 3, 4])
        for before in written:
            listed = [each for each in stored if each.id == before.id]
            for after in (unchanged.call(domain.version(version_id=before.id)), *listed):
                was, now = before.model_dump(exclude=may_change), after.model_dump(exclude=may_change)
                unchanged.expect("earlier ones read as before", now, equals=was)
        validities += [each.validity for each in stored]
    rising.expect("the domain version rises by one for each admission", given.domain_version(s, matter), equals=8)

    given.decision(s, matter, "another proposal")
    judgements = [Judgement.ASK_FOR_MORE, Judgement.ACCEPT, Judgement.ACCEPT]
    decided = [given.decision(s, matter, "proposal", each) for each in judgements]
    kept = s.items(domain.decisions(matter_id=matter, proposal="proposal"))
    new.expect("a revised decision is a new record", [each.id for each in kept], equals=[each.id for each in decided])
    new.expect(
        "each decision says who judged how",
        [each.model_dump(include={"judgement", "decided_by"}) for each in decided],
        equals=[{"judgement": each, "decided_by": "reviewer"} for each in judgements],
    )
    unchanged.expect("earlier decisions read as before", kept[:2], equals=decided[:2])
    rising.expect("decisions are numbered", [each.number for each in decided], equals=[1, 2, 3])
    s.expect("only the latest is current", validities, equals=[*[Validity.SUPERSEDED] * 3, Validity.CURRENT] * 2)


@check("domain.origins-are-recorded")
def links_are_declared_and_dated(s: Stage) -> None:
    matter = given.matter(s)
    lease, invoice = given.document(s, matter), given.document(s, matter, "Invoice 12.", "invoice")
    found_through = given.citation(lease).model_copy(update={"lineage": invoice.id})
    memo = given.write(draft(Kind.WORK_PRODUCT, "memo", "They had ample warning.", citations=[found_through]))
    accepted = s.call(given.accepting(s, matter, "memo", memo).but(note="The reasoning is sound."))
    admit = given.admission(s, matter, memo, proposal="memo", human_decision_ids=[accepted.id], provenance=[invoice.id])

    earlier = len(s.replies())
    first = s.call(admit)
    s.call(domain.receipt(receipt_id=first.id))
    s.items(domain.receipts(matter_id=matter))
    replies = b"".join(s.replies()[earlier:]).decode()
    quoted = [each for each in ("ample warning", given.NOTICE_PERIOD, "reasoning is sound") if each in replies]
    s.clause("receipt-holds-no-text").expect("no receipt quotes any text", quoted, equals=[])

    (product,) = first.version_ids
    s.advance(1)
    second = s.call(given.admission(s, matter, given.evidence_against(product)))

    links = {each.source_version_id: each for each in s.call(domain.version(version_id=product)).dependencies}
    made = {lease.id: (first, DependencyType.INCLUDES), second.version_ids[0]: (second, DependencyType.CONTRADICTS)}
    s.clause("refs-are-no-links").expect("a ref makes no dependency", sorted(links.keys() - made.keys()), equals=[])
    s.clause("dependency-is-dated").expect(
        "each dependency says when and by which admission it was made",
        {source: links.get(source) for source in made},
        equals={
            source: Dependency(
                source_version_id=source,
                dependent_version_id=product,
                type=type,
                receipt_id=receipt.id,
                created_at=receipt.created_at,
            )
            for source, (receipt, type) in made.items()
        },
    )


__getattr__ = moved(
    __name__,
    invalidation_reaches_every_dependent_and_no_other="invalidations",
    revalidation_is_a_new_admission="invalidations",
)
