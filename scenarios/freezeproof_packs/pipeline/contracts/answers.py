"""The structured answers that steps ask of models. An artifact's content is the answer, as JSON."""

from pydantic import Field

from freezeproof_contracts.values import Count, Name, Shape
from freezeproof_contracts.versions import V2, since
from freezeproof_packs.pipeline.contracts.records import MAX_CANDIDATES, MAX_CHAPTERS, Chapter, Prose, Verdict

MAX_PAYOFFS = 1000


class Candidate(Shape):
    """One book that an idea could become."""

    title: Name = Field(description="Its title.")
    premise: Prose = Field(description="What it would be about.")


@since(V2)
class Candidates(Shape):
    """What the role `proposer` must answer, and the content of a `candidates` artifact."""

    candidates: list[Candidate] = Field(min_length=2, max_length=MAX_CANDIDATES, description="Numbered from 1.")


class Payoff(Shape):
    """Something that one chapter foreshadows, and a later one fulfils."""

    what: Name = Field(description="In a few words.")
    planted_in: Chapter = Field(description="The chapter that foreshadows it.")
    paid_in: Chapter = Field(description="The chapter that fulfils it.")


@since(V2)
class Payoffs(Shape):
    """What the role `plotter` must answer, and the content of `payoffs`. A person's may have a byte-order mark."""

    payoffs: list[Payoff] = Field(max_length=MAX_PAYOFFS, description="Numbered from 1.")

    @classmethod
    def read(cls, text: str) -> "Payoffs":
        return cls.model_validate_json(text.removeprefix("\ufeff"))


@since(V2)
class Audit(Verdict):
    """What the role `reviewer` must answer about a draft in a directed book."""

    also_affects: list[Count] = Field(
        default=[], max_length=MAX_CHAPTERS, description="The other chapters that the findings bear on."
    )
