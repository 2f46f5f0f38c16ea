"""How one fact bears on another: what a change invalidates, and how a version becomes current again."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from freezeproof.checks import Stage, check
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.operations import (
    BAD_DEPENDENCY,
    HUMAN_DECISION_REQUIRED,
    Draft,
    Link,
    Revalidate,
    Withdraw,
)
from freezeproof_contracts.domain.records import (
    DependencyType,
    InvalidationCause,
    Kind,
    MutationType,
    ObjectVersion,
    Validity,
)
from freezeproof_contracts.ids import MatterId
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_scenarios.domain import given
from freezeproof_scenarios.domain.given import draft

_DEPTH = 12


class _Cause(NamedTuple):
    causing_version_id: str
    cause: InvalidationCause
    receipt_id: str


def _resting(kind: Kind, name: str, on: ObjectVersion, type: DependencyType) -> Draft:
    return draft(kind, name).model_copy(update={"rests_on": [Link(version_id=on.id, type=type)]})


def _name(version: ObjectVersion) -> str:
    return f"{version.logical_id} {version.number}"


def _expect_validities(s: Stage, matter: MatterId, after: str, **lapsed: Sequence[ObjectVersion]) -> None:
    """Each keyword is a validity. A version that none of them lists is current."""
    expected = {_name(each): Validity(validity) for validity, versions in lapsed.items() for each in versions}
    found = {_name(each): each.validity for each in s.items(domain.versions(matter_id=matter))}
    reached = {name: found.pop(name, None) for name in expected}
    s.clause("reaches-dependents").expect(f"{after} reaches all its dependents", reached, equals=expected)
    untouched = dict.fromkeys(found, Validity.CURRENT)
    s.clause("rest-stays-current").expect(f"{after} leaves the rest current", found, equals=untouched)


def _expect_facts(s: Stage, matter: MatterId, causes: dict[_Cause, Sequence[ObjectVersion]]) -> None:
    names = {each.id: f"{each.kind} {_name(each)}" for affected in causes.values() for each in affected}
    kinds = {each.id: each.kind for affected in causes.values() for each in affected}
    facts = s.items(domain.invalidations(matter_id=matter))
    s.clause("one-fact-each").expect(
        "there is one fact for each cause and version",
        Counter(
            f"{names.get(f.affected_version_id, f.affected_version_id)}: {f.cause} by {f.causing_version_id}, "
            f"in {f.receipt_id}"
            for f in facts
        ),
        equals=Counter(
            f"{names[each.id]}: {why.cause} by {why.causing_version_id}, in {why.receipt_id}"
            for why, affected in causes.items()
            for each in affected
        ),
    )
    said = {each.affected_version_id: each.affected_kind for each in facts if each.affected_version_id in kinds}
    s.expect("each fact names its version's kind", said, equals={id: kinds[id] for id in said})


@check("domain.invalidation-follows-dependencies")
def invalidation_reaches_every_dependent_and_no_other(s: Stage) -> None:
    matter = given.matter(s)
    lease, invoice = given.document(s, matter), given.document(s, matter, "Invoice 12.", "invoice")
    rent, notice, apart = given.admitted(
        s,
        matter,
        draft(Kind.CLAIM, "rent", rests_on=[invoice.id]),
        _resting(Kind.CLAIM, "notice", lease, DependencyType.CONTRADICTS),
        draft(Kind.CLAIM, "apart"),
    )
    arrears, too_late = given.admitted(
        s,
        matter,
        _resting(Kind.FINDING, "arrears", rent, DependencyType.SUPPORTS),
        _resting(Kind.FINDING, "late", notice, DependencyType.INCLUDES),
    )
    demand, memo = given.admitted(  # Each is reached by two paths.
        s,
        matter,
        draft(Kind.WORK_PRODUCT, "demand", rests_on=[arrears.id, rent.id]),
        draft(Kind.WORK_PRODUCT, "memo", rests_on=[too_late.id], citations=[given.citation(lease)]),
    )
    s.expect("a dependency is recorded", [each.source_version_id for each in rent.dependencies], equals=[invoice.id])
    in_doubt, unsupported = (rent, arrears, demand), (notice, too_late, memo)

    (letter,) = given.admitted(s, matter, given.evidence_against(rent.id))
    _expect_validities(s, matter, "added evidence", review_required=in_doubt)

    new_lease = given.document(s, matter, "Thirty days of notice.")
    _expect_validities(s, matter, "a replacement", review_required=in_doubt, stale=unsupported, superseded=[lease])

    withdrawal = s.call(given.admission(s, matter, Withdraw(type="withdraw", version_id=letter.id)))
    _expect_validities(s, matter, "a withdrawal", stale=[*in_doubt, *unsupported], superseded=[lease, letter])

    causes: dict[_Cause, Sequence[ObjectVersion]] = {
        _Cause(letter.id, InvalidationCause.EVIDENCE_ADDED, letter.receipt_id): in_doubt,
        _Cause(new_lease.id, InvalidationCause.SUPPORT_REPLACED, new_lease.receipt_id): unsupported,
        _Cause(letter.id, InvalidationCause.SUPPORT_WITHDRAWN, withdrawal.id): in_doubt,
    }
    _expect_facts(s, matter, causes)
    on_stale = given.admission(s, matter, draft(Kind.CLAIM, "new", rests_on=[notice.id]))
    s.refused("nothing new may rest on what is stale", on_stale, BAD_DEPENDENCY)
    s.call(on_stale.but(mutation=given.write(draft(Kind.CLAIM, "new", rests_on=[apart.id]))))


@check("domain.invalidation-follows-dependencies")
def invalidation_goes_to_any_depth_and_through_what_is_superseded(s: Stage) -> None:
    matter = given.matter(s)
    lease, chain = given.document(s, matter), [given.document(s, matter, "Invoice 12.", "invoice")]
    for depth in range(_DEPTH):
        chain += given.admitted(s, matter, draft(Kind.EVIDENCE, f"step-{depth}", rests_on=[chain[-1].id]))
    citing = given.citation(lease).model_copy(update={"evidence_version_id": chain[-1].id})
    chain += given.admitted(s, matter, draft(Kind.WORK_PRODUCT, "memo", citations=[citing]))
    invoice, first, gone, *rest = chain

    withdrawal = s.call(given.admission(s, matter, Withdraw(type="withdraw", version_id=gone.id)))
    _expect_validities(s, matter, "a withdrawal", stale=rest, superseded=[gone])

    revised = given.document(s, matter, "Invoice 13.", "invoice")
    _expect_validities(s, matter, "a replacement", stale=[first, *rest], superseded=[invoice, gone])

    causes: dict[_Cause, Sequence[ObjectVersion]] = {
        _Cause(gone.id, InvalidationCause.SUPPORT_WITHDRAWN, withdrawal.id): rest,
        _Cause(revised.id, InvalidationCause.SUPPORT_REPLACED, revised.receipt_id): [first, *rest],
    }
    _expect_facts(s, matter, causes)


@check("domain.revalidation-keeps-history")
def revalidation_is_a_new_admission(s: Stage) -> None:
    matter = given.matter(s)
    memo = given.work_product(s, given.document(s, matter))
    (cover,) = given.admitted(s, matter, draft(Kind.CLAIM, "cover", rests_on=[memo.id]))
    confirm = Revalidate(type="revalidate", version_id=memo.id)
    s.refused("what is current cannot be revalidated", given.admission(s, matter, confirm), WRONG_STATE)
    given.document(s, matter, given.LEASE + "Signed.")
    s.expect("the product is stale", given.validity(s, memo.id), equals=Validity.STALE)
    before = given.facts(s, matter)
    affected = {each.affected_version_id for each in before["invalidations"]}
    s.expect("there was an invalidation", affected, equals={memo.id, cover.id})
    admit = given.admission(s, matter, confirm)
    s.refused("it takes a reviewer to confirm it", admit.but(human_decision_ids=[]), HUMAN_DECISION_REQUIRED)
    recorded = s.clause("new-admission")

    receipt = recorded.call(admit)

    after = given.facts(s, matter)
    recorded.expect("a new admission records it", after["receipts"], equals=[*before["receipts"], receipt])
    decisions = admit.payload()["human_decision_ids"]
    said = {"mutation": MutationType.REVALIDATE, "version_ids": [memo.id], "human_decision_ids": decisions}
    recorded.expect(
        "the receipt says what was done, and on whose word", receipt.model_dump(include=set(said)), equals=said
    )
    recorded.expect("the domain version rises", after["domain version"], equals=before["domain version"] + 1)
    recorded.expect("the product is current again", given.validity(s, memo.id), equals=Validity.CURRENT)
    kept = s.clause("invalidation-kept")
    kept.expect("the invalidation stays readable", after["invalidations"], equals=before["invalidations"])
    others = [{_name(each): each for each in facts["versions"] if each.id != memo.id} for facts in (before, after)]
    s.expect("no other version changes", others[1], equals=others[0])
