"""What one server offers: its capabilities, and the packs of judgments that it has been given."""

from enum import StrEnum

from pydantic import Field

from freezeproof_contracts.values import Name, Record, Shape
from freezeproof_contracts.versions import V2, since
from freezeproof_packs.research.contracts.records import Mode, Profile
from freezeproof_packs.research.contracts.world import Document

MAX_PACKED = 500


class Intent(StrEnum):
    """What an agent wants to do."""

    ONE_SOURCE = "one_source"
    """Check one citation. It begins with `find_source`."""
    QUICK_RESEARCH = "quick_research"
    """Find a few judgments. It begins with `start_run` and `quick`, and goes on with `execute`."""
    STEPWISE_RESEARCH = "stepwise_research"
    """Research with a plan. It begins with `start_run`, and goes on with `perform`."""
    CHECK_ANALYSIS = "check_analysis"
    """It begins with `analyse`."""
    CHECK_ANSWER = "check_answer"
    """It begins with `validate_answer`."""
    DEMONSTRATION = "demonstration"
    """Never for a real case. It begins with `demo_document`."""


class Capabilities(Shape):
    """What an agent should read before it starts a run. It is fixed at start-up."""

    mode: Mode = Field(description="Where the server looks.")
    profile: Profile = Field(description="The profile in force.")
    legislative_history: bool = Field(description="Whether the `history` obligation searches.")
    data_packs: bool = Field(description="Whether the server has a key with which to check data packs.")
    advisor: bool = Field(description="Whether `review_draft` can ask for advice.")
    first_tools: dict[Intent, Name] = Field(
        description="The tool with which each intent begins, but for an intent whose tool the profile hides."
    )


class PackContent(Shape):
    """What the `content` of a data pack holds, as JSON."""

    documents: list[Document] = Field(min_length=1, max_length=MAX_PACKED, description="Judgments.")


@since(V2)
class DataPack(Record):
    """Judgments that the server may use in place of the official source's, since a trusted key vouches for them."""

    id: Name = Field(description="The pack's id.")
    identifiers: list[Name] = Field(description="Those of its judgments, in order.")
