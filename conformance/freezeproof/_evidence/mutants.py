"""What the suite made of each mutant."""

from typing import Literal

from pydantic import Field

from freezeproof._evidence.runs import Task, Violation
from freezeproof_contracts.values import Shape


class MutantEntry(Shape):
    """The reference with one realistic fault."""

    name: str = Field(description="`<module>/<mistake>`.")
    fault: str = Field(description="The mistake, in words.")
    must_fail: list[str] = Field(description="The rows that must then FAIL.")
    clauses: list[str] = Field(default=[], description="The ids of their clauses that must be violated.")
    report: str | None = Field(description="A report of such a bug in real software.")
    violates: dict[str, str] = Field(
        default={}, description="For each row, the clause that must catch it. `*` stands for any text."
    )
    refuses: str | None = Field(default=None, description="If its fault is to refuse a valid call, with which code.")
    raises: str | None = Field(default=None, description="If its fault is an exception that nothing handles, which.")
    malformed: str | None = Field(
        default=None, description="If its fault is a reply that breaks the contract, words from the complaint."
    )
    on_postgres: bool = Field(default=False, description="Whether its fault shows only on PostgreSQL.")
    error: str | None = Field(
        default=None, description="What is wrong with the mutant itself. It then says nothing of the suite."
    )


class MutantResult(MutantEntry):
    """What the suite made of it."""

    caught: bool = Field(description="Whether every one of those rows failed, as declared. BLOCKED is not caught.")
    failed: list[str] = Field(description="Those that did.")
    reasons: dict[str, str] = Field(description="For each row, the clause that caught it, or why none did.")
    failed_in: list[Task] = Field(default=[], description="The run in which each of them failed.")
    violations: list[Violation] = Field(default=[], description="What each of those runs expected, and saw.")
    broke: list[str] = Field(default=[], description="The ids of all the clauses that were seen to be violated.")


class MutantReport(Shape):
    """`mutants.json`."""

    format: Literal["freezeproof.mutants/1"] = Field(default="freezeproof.mutants/1", description="This layout.")
    mutants: list[MutantResult] = Field(description="The selected mutants.")
