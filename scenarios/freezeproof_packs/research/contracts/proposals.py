"""What the agent proposes. None of it is trusted."""

from enum import StrEnum
from typing import Annotated

from pydantic import Field

from freezeproof_contracts.values import Hash, Name, Shape, Text
from freezeproof_contracts.versions import V2, added, grew
from freezeproof_packs.research.contracts.topics import CHECKLISTS, Topic
from freezeproof_packs.research.contracts.wording import ABSENCE_PHRASES, COURT_PHRASES, FOLDING, SHORTEST_QUOTE
from freezeproof_packs.research.contracts.world import LOCATOR

Sentence = Annotated[Text, Field(min_length=1, max_length=5000)]


class Branch(StrEnum):
    CIVIL = "civil"
    CIVIL_PROCEDURE = "civil_procedure"
    CRIMINAL = "criminal"
    CRIMINAL_PROCEDURE = "criminal_procedure"
    ADMINISTRATIVE = "administrative"
    CONSTITUTIONAL = "constitutional"


@grew(V2, "AGENCY", "LEGISLATIVE_RECORD")
class Speaker(StrEnum):
    LAW = "law"
    COURT = "court"
    PARTY = "party"
    CONCURRENCE = "concurrence"
    DISSENT = "dissent"
    AGENCY = "agency"
    """Speaks in `agency_view` spans."""
    LEGISLATIVE_RECORD = "legislative_record"
    """Speaks in `legislative_record` spans."""


class IssueKind(StrEnum):
    """What a planned issue is about."""

    BASIS_OF_CLAIM = "basis_of_claim"
    ELEMENT = "element"
    DEFENCE = "defence"
    BURDEN_OF_PROOF = "burden_of_proof"
    PROCEDURAL_PREREQUISITE = "procedural_prerequisite"
    LEGAL_EFFECT = "legal_effect"
    POINT_IN_TIME = "point_in_time"
    OTHER = "other"


class PlannedIssue(Shape):
    """One part of the question, as the agent sees it."""

    question: Sentence = Field(description="What is to be decided.")
    kind: IssueKind = Field(description="What it is about.")
    core: bool = Field(default=True, description="Whether an answer must cover it.")


class Bearer(StrEnum):
    """Who must prove an element."""

    CLAIMANT = "claimant"
    RESPONDENT = "respondent"
    PROSECUTION = "prosecution"
    ACCUSED = "accused"
    AGENCY = "agency"


class Standard(StrEnum):
    """How sure the court must be."""

    PRIMA_FACIE = "prima_facie"
    ORDINARY = "ordinary"
    HEIGHTENED = "heightened"


class Burden(Shape):
    """The burden of proof for one element. The server checks the rules that it names, and not that they say so."""

    bearer: Bearer = Field(description="Who has it.")
    standard: Standard = Field(description="What they must reach.")
    norm_id: Name = Field(description="The span of the rule that allots it.")
    shifted_by: Name | None = Field(default=None, description="That of a presumption or other rule that shifts it.")


class Lead(Shape):
    """A source that the caller would like to rely on."""

    identifier: Name = Field(description="What the official source calls it.")
    text: Text = Field(default="", description="What the caller says that it contains.")
    claimed_official: bool = Field(default=False, description="The caller's label. It is kept, and decides nothing.")
    locator: Name | None = Field(default=None, description=LOCATOR)


class Element(Shape):
    """One condition of a legal rule, and what is offered for it."""

    name: Name = Field(description="The condition.")
    claimed_met: bool = Field(default=False, description="The caller's label. It is kept, and decides nothing.")
    norm_id: Name | None = Field(
        default=None,
        description="The rule: an unexpired span of this run that is a provision, or the holding of a constitutional "
        "decision.",
    )
    facts: list[Name] = Field(default=[], max_length=20, description="Names of facts that the run was started with.")
    evidence_ids: list[Name] = Field(
        default=[],
        max_length=20,
        description="Spans. One counts if it is an unexpired holding or reasoning of this run, other than the norm.",
    )
    topic: Topic | None = added(V2, f"What it is about. {' '.join(map(str, CHECKLISTS))}")
    burden: Burden | None = added(V2, "Who must prove it. Each element of the civil branch needs one.")


class Issue(Shape):
    """The analysis in one branch of law."""

    branch: Branch = Field(description="The branch. An analysis has each at most once.")
    question: Sentence = Field(description="What is to be decided in it.")
    elements: list[Element] = Field(min_length=1, max_length=50, description="The conditions.")


class Quotation(Shape):
    """The words on which a claim rests."""

    span_id: Name = Field(description="An unexpired span of this run.")
    quote: Sentence = Field(
        description=f"At least {SHORTEST_QUOTE} characters that stand in the span and in the claim's text, {FOLDING}."
    )


class Claim(Shape):
    """One statement of a draft. An answer is made of nothing else, so no prose escapes validation."""

    text: Sentence = Field(description="The statement.")
    speaker: Speaker = Field(
        description="Whose view it reports. The law speaks in provisions, the court in holdings and reasoning, and the "
        f"others in their own spans. A text with any of these phrases also speaks for the court: {COURT_PHRASES}."
    )
    quotations: list[Quotation] = Field(default=[], max_length=10, description="It needs one, and each must hold.")
    exhaustive: bool = Field(
        default=False,
        description="Whether it says that no contrary authority exists, which no bounded search can show. A text with "
        f"any of these phrases says so too: {ABSENCE_PHRASES}.",
    )
    issues: list[Name] | None = added(V2, "The names of the plan's issues that it answers.", max_length=20)


class PresentedReceipt(Shape):
    """A snapshot receipt, as the caller has it."""

    id: Name = Field(description="The receipt's id.")
    material_hash: Hash = Field(description="Its hash. It must be the stored receipt's, and that of the material now.")
