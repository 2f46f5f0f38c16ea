"""Set-up that the checks share: a run, and the calls that an agent makes on it."""

import copy
from collections.abc import Iterable
from typing import Any

from freezeproof.checks import At, Stage, call
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import Cause
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.proposals import (
    Branch,
    Claim,
    Element,
    Issue,
    Lead,
    PresentedReceipt,
    Quotation,
    Speaker,
)
from freezeproof_packs.research.contracts.records import (
    AnalysisEnvelope,
    AnswerValidation,
    Candidate,
    Defect,
    Finalization,
    Operation,
    ResearchRun,
    SnapshotReceipt,
    Verdict,
)
from freezeproof_packs.research.contracts.world import Document, Passage
from freezeproof_packs.research.scenarios import law

FACT = "torn-cloud"
GATHERING = ("recall", "history", "verify")
Words = list[tuple[str, str, str]]


def lead(document: Document, **fields: Any) -> Lead:
    return Lead(identifier=document.identifier, **fields)


def issue(*elements: Element, branch: Branch = Branch.CIVIL) -> Issue:
    return Issue(branch=branch, question="Who mends the cloud?", elements=list(elements))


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

    def _named(self) -> dict[str, Any]:
        return {"run_id": self.id, "idempotency_key": self.s.key()}

    # Reads

    def dossier(self) -> research.Dossier:
        return self.s.call(research.dossier(run_id=self.id))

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

    def analysed(self, norm_id: str) -> AnalysisEnvelope:
        return self.s.call(self.analyse(issue(Element(name="tearing", norm_id=norm_id, facts=[FACT]))))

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

    def expect_verdict(self, words: str, verdict: Verdict, *claims: Claim) -> AnswerValidation:
        validation = self.s.call(self.validate(*claims))
        self._judge.expect(words, validation.verdict, equals=verdict)
        return validation
