"""What the research owner answers. Each operation is a tool of the agent's."""

from datetime import date
from typing import Literal

from pydantic import Field

from freezeproof_contracts.operations import Role, Routes
from freezeproof_contracts.problems import KEY_CONFLICT, Cause
from freezeproof_contracts.values import Command, Name, Page, PageQuery, Request, Seconds, Shape, Text
from freezeproof_contracts.versions import V2, added
from freezeproof_packs.research.contracts.deployment import MAX_PACKED, Capabilities, DataPack
from freezeproof_packs.research.contracts.findings import Authority
from freezeproof_packs.research.contracts.proposals import Claim, Issue, Lead, PlannedIssue, PresentedReceipt, Sentence
from freezeproof_packs.research.contracts.records import (
    AnalysisEnvelope,
    AnswerValidation,
    Candidate,
    CitationCheck,
    DraftReview,
    EvidenceSpan,
    Failure,
    Finalization,
    Operation,
    ResearchRun,
    ResearchRunId,
    Search,
    SnapshotReceipt,
    Source,
    ToolCatalogue,
)
from freezeproof_packs.research.contracts.wording import OVERSTATING_PHRASES
from freezeproof_packs.research.contracts.world import Document, Hits

MAX_OPERATIONS = 200
MAX_VERIFIED = 5
MAX_TRACED = 10
MAX_SOURCE_SECONDS = 7 * 86_400

OUT_OF_ORDER = Cause("out_of_order", 409, "An earlier obligation is still due, or the time for this step has passed")
RUN_FULL = Cause("run_full", 409, f"The run has had its {MAX_OPERATIONS} operations; start another")
REPEATED_BRANCH = Cause("repeated_branch", 422, "The analysis has a branch more than once")
RECEIPT_EXPIRED = Cause("receipt_expired", 409, "The snapshot receipt has expired")
RECEIPT_FOREIGN = Cause("receipt_foreign", 409, "The snapshot receipt is another run's")
RECEIPT_MISMATCH = Cause("receipt_mismatch", 409, "The snapshot receipt does not match the stored material")
TOOL_HIDDEN = Cause("tool_hidden", 403, "The profile in force hides this tool")
PRIVATE_QUERY = Cause("private_query", 422, "A private query may not be sent to recall")
MISPLACED_TOPIC = Cause("misplaced_topic", 422, "An element has a topic that its branch does not have")
PACK_UNTRUSTED = Cause("pack_untrusted", 422, "The server has no key for data packs, or that key did not sign it")
PACK_MALFORMED = Cause("pack_malformed", 422, "The data pack holds something other than well-formed judgments")
NO_ADVICE = Cause("no_advice", 409, "The advisor is not enabled, or the run or the draft is private")


class Question(Request):
    """A question."""

    query: Sentence = Field(description="The question.")
    private: bool = Field(
        default=False,
        description="Keeps it from recall. Whatever this says, a query is private if it holds an e-mail address, or an "
        "identity number of one letter and nine digits.",
    )


class StartRun(Command, Question):
    """A new run."""

    as_of: date = Field(description="The day whose law is asked for. No text is verified for a day yet to begin.")
    facts: dict[Name, Sentence] = Field(default={}, max_length=100, description="By name, the facts of the case.")
    leads: list[Lead] = Field(default=[], max_length=20, description="Sources to verify. Each becomes a candidate.")
    source_lifetime_seconds: Seconds = Field(default=86_400, description="How long a fetched source is evidence.")
    plan: dict[Name, PlannedIssue] | None = added(
        V2, "By name, the issues that the agent sees. `leads` are the sources that it proposes for them.", max_length=50
    )
    quick: bool | None = added(
        V2, f"True keeps only the first {MAX_VERIFIED} hits of recall, skips the history, and limits the answer."
    )
    use_cache: bool | None = added(
        V2,
        "True takes a text, without asking again, from an unexpired `official` source of another run of the tenant "
        "for the same day, if there is one and that run is not synthetic. The copy expires no later than that source.",
    )


class RunRef(Request):
    """Names a run."""

    run_id: ResearchRunId = Field(description="The run.")


class RunCommand(Command, RunRef):
    """A write on a run."""


class Perform(RunCommand):
    """One of the obligations that the server carries out itself."""

    obligation: Literal["recall", "history", "verify"] = Field(
        description="`recall` sends the question to recall, unless it is private. `history` searches the legislative "
        "history of the candidates. `verify` fetches every candidate from the official source."
    )


class LookUp(RunCommand):
    """One more source to verify, or a failed one to try again."""

    lead: Lead = Field(description="The source.")


class IssueReceipt(RunCommand):
    """A receipt for the material as it is now."""

    lifetime_seconds: Seconds = Field(default=3600, description="How long it is good for.")


class Analyse(RunCommand):
    """An analysis to judge."""

    issues: list[Issue] = Field(min_length=1, max_length=6, description="One for each branch that is in question.")


class Finalize(RunCommand):
    """Ends the research."""

    receipt: PresentedReceipt | None = Field(default=None, description="Without it the run is conditional at best.")


class ValidateAnswer(RunCommand):
    """A draft."""

    claims: list[Claim] = Field(min_length=1, max_length=50, description="Its statements, in order.")


class Execute(RunCommand):
    """Lets the server work by itself."""

    max_steps: int = Field(default=3, ge=1, le=3, description="The most obligations to carry out.")


class Bounded(RunCommand):
    """A search with a bound."""

    limit: int = Field(default=MAX_VERIFIED, ge=1, le=MAX_VERIFIED, description="The most hits to verify.")


class SearchContrary(Bounded):
    """A search by words. Nothing judges whether what it finds is really contrary."""

    terms: list[Name] = Field(min_length=1, max_length=4, description="Words that a contrary decision would use.")


class ReviewDraft(RunRef):
    """A draft that is not ready to be validated."""

    claims: list[Claim] = Field(min_length=1, max_length=50, description="Its statements, in order.")
    advise: bool = Field(
        default=False,
        description="Sends it to the advisor. A draft is private if a claim holds what would make a query private.",
    )


class CheckCitations(Request):
    """Citations, as an older client describes them."""

    citations: list[Lead] = Field(min_length=1, max_length=50, description="The citations.")


class FindSource(Request):
    """Names a text and a day."""

    identifier: Name = Field(description="What the official source calls it.")
    as_of: date = Field(description="The day for which its version is wanted.")


class FoundSource(Shape):
    """A text, checked as a candidate would be. It is no run's evidence."""

    document: Document | None = Field(default=None, description="The text, if it passed.")
    failure: Failure | None = Field(default=None, description="Otherwise, why not.")


class ImportPack(Command):
    """A data pack."""

    content: Text = Field(
        description=f"A JSON object whose `documents` has 1 to {MAX_PACKED} documents of the kind `judgment`, each as "
        "the official source would send it, and no identifier twice."
    )
    signature: str = Field(
        pattern="^[0-9a-f]{64}$", description="The HMAC-SHA256 of `content` under `pack_key`, both as UTF-8."
    )


class Nothing(Request):
    """No input."""


class Dossier(Shape):
    """A run and all its records at one moment, each list oldest first."""

    run: ResearchRun = Field(description="The run.")
    operations: list[Operation] = Field(description="Its accepted writes.")
    candidates: list[Candidate] = Field(description="What was suggested.")
    sources: list[Source] = Field(description="What was verified.")
    spans: list[EvidenceSpan] = Field(description="The evidence.")
    receipts: list[SnapshotReceipt] = Field(description="The receipts issued.")
    analyses: list[AnalysisEnvelope] = Field(description="The analyses judged.")
    finalizations: list[Finalization] = Field(description="The finalizations.")
    validations: list[AnswerValidation] = Field(description="The verdicts on drafts.")
    searches: list[Search] | None = added(V2, "The searches for contrary authority and appeals. Always present.")


_ON_A_RUN = (KEY_CONFLICT, OUT_OF_ORDER, RUN_FULL)
_OF_A_RECEIPT = (RECEIPT_EXPIRED, RECEIPT_FOREIGN, RECEIPT_MISMATCH)

ROUTES = Routes("research")
list_tools = ROUTES.read("list_tools", Nothing, ToolCatalogue, "List the tools that may be called.")
start_run = ROUTES.write(
    "start_run", StartRun, ResearchRun, "Start a run. A repeat returns that run as it is now.", KEY_CONFLICT
)
perform = ROUTES.write("perform", Perform, Operation, "Carry out the obligation that is due.", *_ON_A_RUN)
look_up = ROUTES.write("look_up", LookUp, Candidate, "Add a candidate, and verify it at once.", *_ON_A_RUN)
issue_receipt = ROUTES.write("issue_receipt", IssueReceipt, SnapshotReceipt, "Hash the stored material.", *_ON_A_RUN)
analyse = ROUTES.write("analyse", Analyse, AnalysisEnvelope, "Judge an analysis.", *_ON_A_RUN, REPEATED_BRANCH)
finalize = ROUTES.write(
    "finalize", Finalize, Finalization, "Say what answer the material allows.", *_ON_A_RUN, *_OF_A_RECEIPT
)
validate_answer = ROUTES.write(
    "validate_answer",
    ValidateAnswer,
    AnswerValidation,
    "Judge a draft against the stored spans. The finalization's receipt is checked again.",
    *_ON_A_RUN,
    *_OF_A_RECEIPT,
)
run = ROUTES.read("run", RunRef, ResearchRun, "Read a run.")
dossier = ROUTES.read("dossier", RunRef, Dossier, "Read a run with all its records.")
search = ROUTES.write(
    "search",
    Question,
    Hits,
    "For older clients: ask recall outside any run, storing nothing.",
    TOOL_HIDDEN,
    PRIVATE_QUERY,
)
demo_document = ROUTES.read("demo_document", Nothing, Document, "Show an invented document.", TOOL_HIDDEN)

capabilities = ROUTES.read("capabilities", Nothing, Capabilities, "Say what this server offers.", since=V2)
find_source = ROUTES.write(
    "find_source", FindSource, FoundSource, "Fetch one text from the official source, storing nothing.", since=V2
)
execute = ROUTES.write(
    "execute",
    Execute,
    Operation,
    "Carry out the next of `recall`, `history` and `verify`, each as `perform` would, as one operation whose own "
    "outcome is `done`. It stores all of them or none, and never goes on to the analysis.",
    *_ON_A_RUN,
    since=V2,
)
search_contrary = ROUTES.write(
    "search_contrary",
    SearchContrary,
    Search,
    "Send the terms to the official source's `keywords`, once, and verify the hits. It is withheld if the run is "
    "private, or if a term holds what would make a query private.",
    *_ON_A_RUN,
    since=V2,
)
trace_appeals = ROUTES.write(
    "trace_appeals",
    Bounded,
    Search,
    f"Send recall's `appeals`, once, the oldest {MAX_TRACED} judgments and appeal decisions of the run that no "
    "complete search has had as subjects, and verify the hits. Hits for texts that the run already holds are passed "
    "over. It is withheld if the run is private. Call it again to follow the chain from the decisions that it found.",
    *_ON_A_RUN,
    since=V2,
)
waive_analysis = ROUTES.write(
    "waive_analysis",
    RunCommand,
    AnalysisEnvelope,
    "Do without an analysis: store one with no questions, elements or findings. That limits nothing by itself. An "
    "analysis that has been made cannot be waived.",
    *_ON_A_RUN,
    since=V2,
)
authority = ROUTES.read(
    "authority", RunRef, Authority, "Say which of a run's sources apply, and what became of its decisions.", since=V2
)
review_draft = ROUTES.write(
    "review_draft",
    ReviewDraft,
    DraftReview,
    "Say what is wrong with a draft, in any state of the run, storing nothing. If the advisor is asked and gives no "
    "usable answer, the call is refused as unavailable.",
    NO_ADVICE,
    since=V2,
)
revise_answer = ROUTES.write(
    "revise_answer",
    ValidateAnswer,
    AnswerValidation,
    "Judge another draft for a run that is answered, as `validate_answer` does. If it passes, it is the run's answer; "
    "if it is blocked, the answer stays. Earlier validations never change.",
    *_ON_A_RUN,
    *_OF_A_RECEIPT,
    since=V2,
)
check_citations = ROUTES.write(
    "check_citations",
    CheckCitations,
    CitationCheck,
    "For older clients: look at the labels of citations. The profile `verified` hides it.",
    TOOL_HIDDEN,
    since=V2,
)
import_pack = ROUTES.write(
    "import_pack",
    ImportPack,
    DataPack,
    "Take in a data pack. From then on, a candidate of the tenant's whose identifier is in a pack is checked against "
    "the latest such pack, dates included, and neither the official source nor the cache is asked.",
    KEY_CONFLICT,
    PACK_UNTRUSTED,
    PACK_MALFORMED,
    role=Role.ADMIN,
    since=V2,
)
data_packs = ROUTES.read("data_packs", PageQuery, Page[DataPack], "List the data packs.", since=V2)

start_run.amend(V2, f"No source is evidence for more than {MAX_SOURCE_SECONDS} seconds, whatever the run asks for.")
analyse.amend(
    V2,
    "A span is a norm only if its source's force is `applies`. A span of a decision whose fate is `disturbed` is no "
    "evidence for an element.",
    MISPLACED_TOPIC,
)
finalize.amend(
    V2,
    "A synthetic run is refusal only. `recall_withheld` and `search_failed` speak of the obligations alone, whether "
    "`perform` or `execute` carried them out.",
)
validate_answer.amend(
    V2,
    "A draft is blocked too if it leaves a core issue uncovered. A claim `overstates` if its text has any of these "
    f"phrases: {OVERSTATING_PHRASES}. The analysis is judged again, for the limitations that have arisen since.",
)
