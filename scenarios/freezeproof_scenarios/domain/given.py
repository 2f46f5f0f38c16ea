"""Set-up that checks need from the domain."""

from collections.abc import Sequence
from typing import Any

from freezeproof.checks import Stage
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.operations import Citation, Draft, Link, Mutation, Write
from freezeproof_contracts.domain.records import (
    AdmissionReceipt,
    DependencyType,
    HumanDecision,
    Judgement,
    Kind,
    Location,
    ObjectVersion,
    Source,
    Validity,
)
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.ids import MatterId, VersionId
from freezeproof_contracts.operations import Call, Role
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action
from freezeproof_contracts.versions import V2
from freezeproof_scenarios.security.given import allow, allow_all

LEASE = (
    "Lease of Unit 4\n\nThe rent is 2,400 a month, due on the first day. 📌\n\n"
    "第三条 承租人应于每月一日支付租金。\f"
    "Either party may end the lease with sixty days of written notice.\n"
)
NOTICE_PERIOD = "sixty days of written notice"


def observer(s: Stage) -> Stage:
    """Reads as another owner does, so that it sees the facts whatever the policy says, and asks security nothing."""
    return s.as_(roles=[Role.SERVICE]) if s.speaks(V2) else s


def matter(s: Stage, title: str = "Unit 4 lease", **more: Any) -> MatterId:
    """A new matter. A tenant that has no policy yet gets one that allows everything."""
    if s.call(security.epoch()).policy_version_id is None:
        allow_all(s)
    return s.call(domain.open_matter(idempotency_key=s.key(), title=title, **more)).id


def draft(kind: Kind, logical_id: str, text: str = "", *, rests_on: Sequence[VersionId] = (), **more: Any) -> Draft:
    return Draft(
        kind=kind,
        logical_id=logical_id,
        text=text or f"The text of {logical_id}.",
        source=Source(artifact=f"{logical_id}.txt") if kind is Kind.DOCUMENT else None,
        rests_on=[Link(version_id=each) for each in rests_on],
        **more,
    )


def write(*drafts: Draft) -> Write:
    return Write(type="write", drafts=list(drafts))


def content_hash(mutation: Mutation) -> str:
    return domain.CONTENT_HASH.of({"mutation": mutation})


def accepting(s: Stage, matter_id: MatterId, proposal: str, on: Mutation | str | None) -> Call[HumanDecision]:
    """`on` is the mutation that was judged, or its hash. From 2.0 on, a decision without it admits nothing."""
    call = domain.decide(idempotency_key=s.key(), matter_id=matter_id, proposal=proposal, judgement=Judgement.ACCEPT)
    return call.but(content_hash=on if isinstance(on, str) else content_hash(on)) if on and s.speaks(V2) else call


def decision(
    s: Stage,
    matter_id: MatterId,
    proposal: str,
    judgement: Judgement = Judgement.ACCEPT,
    *,
    on: Mutation | str | None = None,
) -> HumanDecision:
    return s.as_("reviewer").call(accepting(s, matter_id, proposal, on).but(judgement=judgement))


def admission(s: Stage, matter_id: MatterId, mutation: Mutation | Draft, **changes: Any) -> Call[AdmissionReceipt]:
    """A command that would be admitted now, with a fresh allow and any human decision that it needs. It is not sent."""
    mutation = write(mutation) if isinstance(mutation, Draft) else mutation
    proposal = changes.pop("proposal", None) or s.key("proposal")
    kinds = {each.kind for each in mutation.drafts} if isinstance(mutation, Write) else set()
    needs_decision = mutation.type == "revalidate" or kinds & {Kind.FINDING, Kind.WORK_PRODUCT}
    deciding = needs_decision and "human_decision_ids" not in changes
    decided = [decision(s, matter_id, proposal, on=mutation).id] if deciding else []
    authorization = allow(s, Action.ADMIT, matter_id)
    return domain.admit(
        idempotency_key=s.key(),
        matter_id=matter_id,
        expected_domain_version=domain_version(s, matter_id),
        proposal=proposal,
        mutation=mutation,
        human_decision_ids=decided,
        authorization_id=authorization.id,
        security_epoch=authorization.epoch,
    ).but(**changes)


def amended(s: Stage, admit: Call[AdmissionReceipt], mutation: Mutation | Draft) -> Call[AdmissionReceipt]:
    """The same command for other content, which a reviewer has judged in its turn if the first was judged."""
    mutation, sent = write(mutation) if isinstance(mutation, Draft) else mutation, admit.payload()
    if sent.get("human_decision_ids") and s.speaks(V2):
        admit = admit.but(human_decision_ids=[decision(s, sent["matter_id"], sent["proposal"], on=mutation).id])
    return admit.but(mutation=mutation)


def admitted(s: Stage, matter_id: MatterId, *drafts: Draft) -> list[ObjectVersion]:
    receipt = s.call(admission(s, matter_id, write(*drafts)))
    return [observer(s).call(domain.version(version_id=each)) for each in receipt.version_ids]


def document(s: Stage, matter_id: MatterId, text: str = LEASE, logical_id: str = "lease") -> ObjectVersion:
    """A document, or with a logical id in use, its replacement."""
    return admitted(s, matter_id, draft(Kind.DOCUMENT, logical_id, text))[0]


def citation(cited: ObjectVersion, words: str = NOTICE_PERIOD) -> Citation:
    start = cited.text.index(words)
    place = Location(start=start, end=start + len(words), page=cited.text.count("\f", 0, start) + 1)
    return Citation(document_version_id=cited.id, location=place, excerpt_hash=TEXT_HASH.of({"text": words}))


def work_product(s: Stage, cited: ObjectVersion, words: str = NOTICE_PERIOD, logical_id: str = "memo") -> ObjectVersion:
    return admitted(s, cited.matter_id, draft(Kind.WORK_PRODUCT, logical_id, citations=[citation(cited, words)]))[0]


def noted_product(s: Stage, cited: ObjectVersion, note: str, text: str = "", logical_id: str = "memo") -> VersionId:
    """A work product whose reviewer gave reasons. Its proposal has the name of the product."""
    mutation = write(draft(Kind.WORK_PRODUCT, logical_id, text, citations=[citation(cited)]))
    accepted = s.call(accepting(s, cited.matter_id, logical_id, mutation).but(note=note))
    admit = admission(s, cited.matter_id, mutation, proposal=logical_id, human_decision_ids=[accepted.id])
    return s.call(admit).version_ids[0]


def evidence_against(target: VersionId, logical_id: str = "letter") -> Draft:
    return draft(Kind.EVIDENCE, logical_id, bears_on=[Link(version_id=target, type=DependencyType.CONTRADICTS)])


def domain_version(s: Stage, matter_id: MatterId) -> int:
    return s.call(domain.matter(matter_id=matter_id)).domain_version


def validity(s: Stage, version_id: VersionId) -> Validity:
    return observer(s).call(domain.version(version_id=version_id)).validity


def facts(s: Stage, matter_id: MatterId) -> dict[str, Any]:
    """All the formal facts of a matter, to compare before and after."""
    return {
        "domain version": domain_version(s, matter_id),
        "versions": observer(s).items(domain.versions(matter_id=matter_id)),
        "receipts": s.items(domain.receipts(matter_id=matter_id)),
        "invalidations": s.items(domain.invalidations(matter_id=matter_id)),
    }
