"""The catalogue's rows. Each owner keeps its own in a `requirements.toml`."""

import tomllib
from collections.abc import Mapping
from enum import StrEnum
from importlib.resources import files

from pydantic import Field

from freezeproof_contracts.values import Shape

SECTIONS = {
    1: "Identity records",
    2: "Versioned records",
    3: "Guards",
    4: "Lifecycles and decisions",
    5: "Transactions and workers",
    6: "Crashes, cancellation and late results",
    7: "Evolution",
    8: "Failure matrix",
}


class FaultKind(StrEnum):
    """What must physically happen, and be recorded, before a row may pass."""

    KILL = "kill"
    WIRE = "wire"
    RACE = "race"
    UPGRADE = "upgrade"


class RowClause(Shape):
    """One statement in what a row says must hold."""

    id: str = Field(description="Public and permanent: `<row>/<name>`.")
    text: str = Field(description="A sentence that stands alone.")


class Requirement(Shape):
    """One promise."""

    id: str = Field(description="Public and permanent: `<module>.<name>`.")
    revision: int = Field(description="Rises when the meaning changes.")
    since: str | None = Field(default=None, description="The version of the contract that added it, if not the first.")
    sections: tuple[int, ...] = Field(default=(), description="The design sections B14.n that it is evidence for.")
    needs: FaultKind | None = Field(default=None, description="The fault that the history must show.")
    involves: tuple[str, ...] = Field(default=(), description="For a rule that spans owners, those that take part.")
    situation: str = Field(description="What happens.")
    must_hold: str = Field(description="What must then be true. Every clause is asserted.")
    clauses: tuple[RowClause, ...] = Field(default=(), description="The statements of `must_hold`, one by one.")

    @property
    def module(self) -> str:
        return self.id.rpartition(".")[0]

    @property
    def owners(self) -> tuple[str, ...]:
        """The modules that cannot be READY without it."""
        return self.involves or (self.module,)


def load_requirements(package: str) -> tuple[Requirement, ...]:
    """The rows in the `requirements.toml` of a package."""
    rows = tomllib.loads(files(package).joinpath("requirements.toml").read_text("utf-8"))
    return tuple(
        Requirement(id=id, **{**row, "clauses": clauses_of(id, row.get("clauses", {}))}) for id, row in rows.items()
    )


def clauses_of(row: str, sentences: Mapping[str, str]) -> tuple[RowClause, ...]:
    """The clauses of the row with that id, from the sentence for each name."""
    return tuple(RowClause(id=f"{row}/{name}", text=text) for name, text in sentences.items())
