"""The outside services: the official source, which alone makes evidence, and recall, which only suggests."""

from datetime import date
from enum import StrEnum

from pydantic import Field

from freezeproof_contracts.operations import Routes
from freezeproof_contracts.values import Name, Request, Shape, Text
from freezeproof_contracts.versions import V2, added, grew

MAX_DOCUMENT_BYTES = 1024 * 1024
MAX_REDIRECTS = 3
MAX_HITS = 20

LOCATOR = (
    "A URL reference to fetch in place of the official source's `document` route, with the same query. It is resolved "
    "against that route. The allow-list is all that lies under the official source's own address and path."
)


@grew(V2, "ADMINISTRATIVE_RULE", "ADMINISTRATIVE_INTERPRETATION", "APPEAL_DECISION", "LEGISLATIVE_MATERIAL")
class SourceKind(StrEnum):
    STATUTE = "statute"
    JUDGMENT = "judgment"
    CONSTITUTIONAL_DECISION = "constitutional_decision"
    ADMINISTRATIVE_RULE = "administrative_rule"
    """An agency's rule for itself. All its passages are `agency_view`."""
    ADMINISTRATIVE_INTERPRETATION = "administrative_interpretation"
    """An agency's reading of a law. All its passages are `agency_view`."""
    APPEAL_DECISION = "appeal_decision"
    """An agency's decision on an administrative appeal. Its passages are `agency_view` or `party_claim`."""
    LEGISLATIVE_MATERIAL = "legislative_material"
    """A paper from the making of a law. All its passages are `legislative_record`."""


@grew(V2, "AGENCY_VIEW", "LEGISLATIVE_RECORD")
class SpanRole(StrEnum):
    PROVISION = "provision"
    HOLDING = "holding"
    REASONING = "reasoning"
    PARTY_CLAIM = "party_claim"
    CONCURRENCE = "concurrence"
    DISSENT = "dissent"
    AGENCY_VIEW = "agency_view"
    """An agency's words. No statute, judgment or constitutional decision has them."""
    LEGISLATIVE_RECORD = "legislative_record"
    """Words from the making of a law. No statute, judgment or constitutional decision has them."""


class Ground(StrEnum):
    """Why one text prevails over another."""

    SPECIAL = "special"
    """It is the special law, and the other the general."""
    HIGHER = "higher"
    """It has the higher rank."""
    NEWER = "newer"
    """It is the later law."""


class Precedence(Shape):
    """The official source's word that one text prevails over another."""

    prevails: Name = Field(description="The identifier of the text that prevails.")
    yields: Name = Field(description="That of the text that yields.")
    ground: Ground = Field(description="Why.")
    from_day: date | None = Field(default=None, description="The first day on which it holds. Absent: always.")


class Disposition(StrEnum):
    """What a review did to the decision below."""

    UPHELD = "upheld"
    REVERSED = "reversed"
    REMANDED = "remanded"


class Review(Shape):
    """One link in a chain of appeals."""

    identifier: Name = Field(description="The decision that was reviewed.")
    disposition: Disposition = Field(description="What became of it.")


class Particulars(Shape):
    """What the official source says about a text."""

    article: Name | None = Field(default=None, description="Of a statute: the number of the article.")
    court: Name | None = Field(default=None, description="Of a decision: who made it.")
    case_number: Name | None = Field(default=None, description="Of a decision: its number there.")
    procedure: Name | None = Field(default=None, description="Of a decision: the kind of proceeding, such as `civil`.")
    review: Review | None = Field(default=None, description="Of a decision on appeal or review: the one below.")
    precedences: list[Precedence] = Field(default=[], max_length=100, description="How it stands to other texts.")
    enacted_as: Name | None = Field(default=None, description="Of legislative material: the statute, as promulgated.")


class Reading(StrEnum):
    """The step in the making of a law that a hit comes from."""

    BILL = "bill"
    COMPARISON_TABLE = "comparison_table"
    COMMITTEE = "committee"
    CAUCUS_NEGOTIATION = "caucus_negotiation"
    THIRD_READING = "third_reading"


class Passage(Shape):
    """Part of a document, in one voice."""

    role: SpanRole = Field(description="Whose words they are. A statute has only provisions, and a decision none.")
    text: Text = Field(min_length=1, description="The words.")


class Document(Shape):
    """One version of a legal text. Asked for a day that it has no version for, the source sends its latest."""

    identifier: Name = Field(description="Names the text across its versions. It must be the one asked for.")
    kind: SourceKind = Field(description="What it is.")
    title: Name = Field(description="What people call it.")
    in_force_from: date | None = Field(
        default=None, description="Its first day in force, or the day of the decision. Absent: not known."
    )
    in_force_until: date | None = Field(default=None, description="The first day on which it was no longer in force.")
    passages: list[Passage] = Field(min_length=1, max_length=1000, description="Its text, in order.")
    particulars: Particulars | None = added(V2, "What else is known of it.")


class DocumentQuery(Request):
    """Names a text and a day."""

    identifier: Name = Field(description="The text.")
    as_of: date = Field(description="The day for which its version is wanted.")


class Hit(Shape):
    """A suggestion. Nothing in it is to be trusted."""

    identifier: Name = Field(description="The text that it is said to come from.")
    text: Text = Field(description="What that text is said to contain.")
    locator: Name | None = Field(default=None, description=LOCATOR)
    reading: Reading | None = added(V2, "In the legislative history: where it comes from.")
    attachment: Name | None = added(V2, "A link to a file, such as a PDF. It is never fetched.")


class Hits(Shape):
    """What a search found."""

    hits: list[Hit] = Field(description=f"The best first. Only the first {MAX_HITS} are used.")


class HistoryQuery(Request):
    """Names texts. It never carries the question."""

    identifiers: list[Name] = Field(description="The texts whose legislative history is wanted.")


class RecallQuery(Request):
    """A question, which leaves the backend's keeping."""

    query: Text = Field(description="The question.")


class KeywordQuery(Request):
    """Words to look for. It never carries the question."""

    terms: list[Name] = Field(description="The caller's terms, as they were given.")


class AppealQuery(Request):
    """Names decisions. It never carries the question."""

    identifiers: list[Name] = Field(description="The decisions whose reviews are wanted.")


class Statement(Shape):
    """A claim, and what it cites."""

    text: Text = Field(description="The claim's text.")
    quotes: list[Text] = Field(description="Those of its quotes that hold, in order.")


class AdviceQuery(Request):
    """A draft, which leaves the backend's keeping."""

    statements: list[Statement] = Field(description="One for each claim, in order.")


class Opinion(StrEnum):
    """What an advisor makes of a claim's quotes. It decides nothing."""

    SUPPORTS = "supports"
    CONTRADICTS = "contradicts"
    UNCERTAIN = "uncertain"


class Advice(Shape):
    """An advisor's answer."""

    opinions: list[Opinion] = Field(description="One for each statement, in order. Any other number is no answer.")


OFFICIAL = Routes("official-source", prefix="/official-source")
document = OFFICIAL.read(
    "document",
    DocumentQuery,
    Document,
    f"Fetch a text. A body past {MAX_DOCUMENT_BYTES} bytes is too large. Up to {MAX_REDIRECTS} redirects are followed, "
    "each only within the allow-list.",
)
history = OFFICIAL.write("history", HistoryQuery, Hits, "Search the legislative history. It changes nothing.")
keywords = OFFICIAL.write("keywords", KeywordQuery, Hits, "Search the decisions. It changes nothing.", since=V2)

RECALL = Routes("recall", prefix="/recall")
search = RECALL.write("search", RecallQuery, Hits, "Search a third party's index. It changes nothing.")
appeals = RECALL.write("appeals", AppealQuery, Hits, "Suggest reviews of decisions. It changes nothing.", since=V2)

ADVISOR = Routes("advisor", prefix="/advisor")
advise = ADVISOR.write("advise", AdviceQuery, Advice, "Ask a model about a draft. It changes nothing.", since=V2)
