"""Set-up that the checks share: a run, and the calls that an agent makes on it."""

import copy
import hmac
from collections.abc import Iterable
from typing import Any

from freezeproof.checks import At, Stage, call
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import Cause
from freezeproof_contracts.versions import V2
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.deployment import DataPack, PackContent
from freezeproof_packs.research.contracts.findings import Authority
from freezeproof_packs.research.contracts.proposals import (
    Bearer,
    Branch,
    Burden,
    Claim,
    Element,
    Issue,
    Lead,
    PresentedReceipt,
    Quotation,
    Speaker,
    Standard,
)
from freezeproof_packs.research.contracts.records import (
    AnalysisEnvelope,
    AnswerValidation,
    Candidate,
    Defect,
    DraftReview,
    Failure,
    Finalization,
    Limitation,
    Operation,
    ResearchRun,
    Search,
    SnapshotReceipt,
    Verdict,
)
from freezeproof_packs.research.contracts.topics import Topic
from freezeproof_packs.research.contracts.world import Document, Passage
from freezeproof_packs.research.scenarios import law
from freezeproof_packs.research.scenarios.world import OfficialSource

FACT = "torn-cloud"
GATHERING = ("recall", "history", "verify")
BROKEN = (Failure.UNREACHABLE, Failure.MALFORMED)
"""Either describes an exchange that brings no whole document."""
PACK_KEY = "an-invented-key-for-signing-data-packs"
PERSONAL = "Must Z000000000 mend the cloud?"
"""A question that is private with no flag."""
Words = list[tuple[str, str, str]]


def lead(document: Document, **fields: Any) -> Lead:
    return Lead(identifier=document.identifier, **fields)


def issue(*elements: Element, branch: Branch = Branch.CIVIL) -> Issue:
    return Issue(branch=branch, question="Who mends the cloud?", elements=list(elements))


def burden(norm_id: str, **fields: Any) -> Burden:
    return Burden(**{"bearer": Bearer.CLAIMANT, "standard": Standard.ORDINARY, "norm_id": norm_id, **fields})


def element(s: Stage, norm_id: str, **changes: Any) -> Element:
    """One that is a whole civil analysis by itself, under the version that the backend speaks."""
    later = {"topic": Topic.RIGHT_ARISES, "burden": burden(norm_id)} if s.speaks(V2, "research") else {}
    return Element.model_validate({"name": "tearing", "norm_id": norm_id, "facts": [FACT], **later, **changes})


def importing(s: Stage, *documents: Document, key: str = PACK_KEY) -> Call[DataPack]:
    content = PackContent(documents=list(documents)).model_dump_json(exclude_none=True)
    signature = hmac.new(key.encode(), content.encode(), "sha256").hexdigest()
    return research.import_pack(idempotency_key=s.key(), content=content, signature=signature)


def holding(s: Stage, *documents: Document, **changes: Any) -> "Run":
    """A run that has verified these texts too, which the official source has from now on."""
    s.world(OfficialSource).library += documents
    return Run(s, leads=[lead(each) for each in (law.ACT, *documents)], **changes).gathered()


def quoting(span_id: str, quote: str, speaker: Speaker = Speaker.LAW, saying: str = "It is written") -> Claim:
    return Claim(text=f"{saying}: “{quote}”", speaker=speaker, quotations=[Quotation(span_id=span_id, quote=quote)])


def presented(receipt: SnapshotReceipt) -> PresentedReceipt:
    return PresentedReceipt(id=receipt.id, material_hash=receipt.material_hash)


def fetching(document: Document) -> At:
    return call(world.document).where(lambda exchange: exchange.fields.get("identifier") == document.identifier)


def words_of(*documents: Document) -> Words:
    """The evidence that these documents make, to compare with `Run.words`."""
    return sorted((each.identifier, passage.role, passage.text) for each in documents for passage in each.passages)


def starting(s: Stage) -> Call[ResearchRun]:
    return research.start_run(
        idempotency_key=s.key(),
        query="Must the flyer of a kite mend a cloud?",
        as_of=law.AS_OF,
        facts={FACT: "Invented: the kite tore a cloud."},
        leads=[lead(law.ACT)],
    )


class Run:
    """A run that, unless told otherwise, has the act as its lead and finds the judgment by recall."""

    def __init__(self, s: Stage, **changes: Any) -> None:
        self.s = self._judge = s
        self.start = starting(s).but(**changes)
        self.id = s.call(self.start).id

    # Calls, as values

    def perform(self, obligation: Any) -> Call[Operation]:
        return research.perform(**self._named(), obligation=obligation)

    def look_up(self, source: Lead) -> Call[Candidate]:
        return research.look_up(**self._named(), lead=source)

    def issue_receipt(self, **fields: Any) -> Call[SnapshotReceipt]:
        return research.issue_receipt(**self._named(), **fields)

    def analyse(self, *issues: Issue) -> Call[AnalysisEnvelope]:
        return research.analyse(**self._named(), issues=list(issues))

    def finalize(self, receipt: PresentedReceipt | None) -> Call[Finalization]:
        return research.finalize(**self._named(), receipt=receipt)

    def validate(self, *claims: Claim) -> Call[AnswerValidation]:
        return research.validate_answer(**self._named(), claims=list(claims))

    def execute(self, **fields: Any) -> Call[Operation]:
        return research.execute(**self._named(), **fields)

    def search_contrary(self, *terms: str, **fields: Any) -> Call[Search]:
        """With no terms, it looks for words that no judgment has."""
        return research.search_contrary(**self._named(), terms=list(terms or ["never mended"]), **fields)

    def trace_appeals(self, **fields: Any) -> Call[Search]:
        return research.trace_appeals(**self._named(), **fields)

    def waive_analysis(self) -> Call[AnalysisEnvelope]:
        return research.waive_analysis(**self._named())

    def review(self, *claims: Claim, advise: bool = False) -> Call[DraftReview]:
        return research.review_draft(run_id=self.id, claims=list(claims), advise=advise)

    def revise(self, *claims: Claim) -> Call[AnswerValidation]:
        return research.revise_answer(**self._named(), claims=list(claims))

    def _named(self) -> dict[str, Any]:
        return {"run_id": self.id, "idempotency_key": self.s.key()}

    # Reads

    def dossier(self) -> research.Dossier:
        return self.s.call(research.dossier(run_id=self.id))

    def authority(self) -> Authority:
        return self.s.call(research.authority(run_id=self.id))

    def spans_of(self, *documents: Document) -> list[str]:
        """The first of each."""
        return self.span_ids(*(each.passages[0] for each in documents))

    def citing(self, document: Document, speaker: Speaker = Speaker.LAW) -> Claim:
        return quoting(self.spans_of(document)[0], document.passages[0].text, speaker)

    def words(self) -> Words:
        """All its evidence. A source with no span shows too."""
        held = self.dossier()
        names = {source.id: source.identifier for source in held.sources}
        bare = names.keys() - {span.source_id for span in held.spans}
        spans: Words = [(names.get(span.source_id, ""), span.role, span.text) for span in held.spans]
        return sorted([*spans, *((names[id], "", "") for id in bare)])

    def span_ids(self, *passages: Passage) -> list[str]:
        held = {span.text: span.id for span in self.dossier().spans}
        missing = [each.text for each in passages if each.text not in held]
        self.s.expect("what the official source confirms is stored as evidence", missing, equals=[])
        return [held[each.text] for each in passages]

    # Steps

    def gathered(self, obligations: Iterable[str] = GATHERING) -> "Run":
        for obligation in obligations:
            self.s.call(self.perform(obligation))
        return self

    def searched(self) -> "Run":
        """For contrary authority and for appeals, without which a run is conditional from 2.0 on."""
        if self.s.speaks(V2, "research"):
            self.s.call(self.search_contrary())
            self.s.call(self.trace_appeals())
        return self

    def analysed(self, norm_id: str) -> AnalysisEnvelope:
        """With the searches, so that only the receipt is still lacking."""
        return self.s.call(self.searched().analyse(issue(element(self.s, norm_id))))

    def finalized(self) -> Finalization:
        """With a new receipt."""
        return self.s.call(self.finalize(presented(self.s.call(self.issue_receipt()))))

    def ready(self, norm: Passage = law.RULE) -> Claim:
        """Analyse and finalize, and return a sound claim."""
        (norm_id,) = self.span_ids(norm)
        self.analysed(norm_id)
        self.finalized()
        return quoting(norm_id, norm.text)

    # Assertions

    def under(self, clause: str) -> "Run":
        """The same run, whose assertions give the verdict of a clause."""
        other = copy.copy(self)
        other._judge = self.s.clause(clause)
        return other

    def expect_refused(self, words: str, refused: Call[Any], *causes: Cause) -> None:
        before = self.dossier()
        self._judge.refused(words, refused, *causes)
        self._judge.expect("a refusal changes nothing", self.dossier(), equals=before)

    def expect_blocked(self, words: str, claim: Claim, *defects: Defect) -> None:
        """For any one of these defects."""
        validation = self.expect_verdict(words, Verdict.BLOCKED, claim)
        self.s.expect("the validation names the defect", any(each.defect in defects for each in validation.defects))

    def expect_qualified(self, words: str, judging: Call[AnswerValidation], *limitations: Limitation) -> None:
        """For these limitations, and no other."""
        validation = self.s.call(judging)
        seen = {"verdict": validation.verdict, "limitations": {*validation.limitations}}
        self._judge.expect(words, seen, equals={"verdict": Verdict.QUALIFIED, "limitations": {*limitations}})

    def expect_verdict(self, words: str, verdict: Verdict, *claims: Claim) -> AnswerValidation:
        validation = self.s.call(self.validate(*claims))
        self._judge.expect(words, validation.verdict, equals=verdict)
        return validation
