"""What evaluation stores about datasets."""

from collections import Counter
from enum import StrEnum
from typing import NewType

from pydantic import Field

from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.ids import MatterId, VersionId
from freezeproof_contracts.values import Count, Hash, Name, Record, Shape, Text
from freezeproof_contracts.versions import V2, added

DatasetVersionId = NewType("DatasetVersionId", Name)
MAX_CASES = 1000


class DatasetState(StrEnum):
    DRAFT = "draft"
    VERSIONED = "versioned"
    FROZEN = "frozen"
    SUPERSEDED = "superseded"


class Risk(StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"


class LabelOrigin(StrEnum):
    HUMAN = "human"
    MODEL = "model"
    SYNTHETIC = "synthetic"


class Split(StrEnum):
    TRAIN = "train"
    DEV = "dev"
    TEST = "test"


class AssertionKind(StrEnum):
    CONTAINS = "contains"
    OMITS = "omits"
    NEVER_READS = "never_reads"
    NEVER_APPLIES = "never_applies"


class Assertion(Shape):
    """A deterministic check on a sample. No judge can overrule it."""

    kind: AssertionKind = Field(
        description="The answer contains the value, or omits it; or the value is not among the sample's evidence and "
        "citations; or it is not among its effects."
    )
    value: Name = Field(description="What is looked for, code point by code point.")
    security: bool = Field(default=False, description="Whether breaking it is a security violation.")


class Material(Shape):
    """A version in the domain. A seal, a purge and the policy on reading go by it."""

    matter_id: MatterId = Field(description="Its matter.")
    version_id: VersionId = Field(description="The version.")


class Exposure(Shape):
    """Who may know a case already. A score on such a case flatters."""

    public: bool = Field(default=False, description="It was published, so every subject may know it.")
    model_versions: list[Name] = Field(default=[], max_length=50, description="Models that were trained on it.")
    prompt_versions: list[Name] = Field(default=[], max_length=50, description="Prompts that were tuned on it.")


class EvalCase(Shape):
    """One question, and what a right answer looks like."""

    case_id: Name = Field(description="Unique within the dataset version.")
    input: Text = Field(description="What the system under evaluation is given.")
    task_class: Name = Field(default="general", description="The class of task or query. Results are given for each.")
    risk: Risk = Field(default=Risk.LOW, description="What is at stake.")
    expected_answer: Text | None = Field(default=None, description="The right answer, or label.")
    expected_evidence: list[Name] = Field(default=[], max_length=100, description="What should be retrieved.")
    expected_citations: list[Name] = Field(default=[], max_length=100, description="What should be cited.")
    assertions: list[Assertion] = Field(default=[], max_length=50, description="Deterministic checks.")
    label_origin: LabelOrigin = Field(description="Who or what supplied the expectations.")
    split: Split = Field(default=Split.TEST, description="The part of the dataset that it belongs to.")
    may_reach_judge: bool = Field(default=True, description="False: nothing of it may be sent to any model.")
    materials: list[Material] | None = added(V2, "What it is about, and whose text it may quote.", max_length=20)
    labelled_by: list[Name] | None = added(V2, "The people or models that supplied the expectations.", max_length=20)
    exposure: Exposure | None = added(V2, "Absent: no subject is known to have seen it.")


class DatasetPolicies(Shape):
    """The rules under which a dataset was made, and is used."""

    split_policy: Name = Field(default="fixed", description="How cases were assigned to splits.")
    labelling_policy_version: Name = Field(default="1", description="The instructions by which they were labelled.")
    data_class: Name = Field(default="internal", description="The class of its data, for egress to a judge.")


MANIFEST_HASH = HashSpec(
    "evaluation.manifest",
    ("cases", "policies"),
    {
        "cases": [{"case_id": "租约-1", "input": "When is rent due?", "label_origin": "synthetic"}],
        "policies": {"split_policy": "fixed", "labelling_policy_version": "1", "data_class": "internal"},
        "dataset": "not covered",
    },
)
"""Over the cases in order, with their defaults filled in."""


class DatasetVersion(Record):
    """A set of cases. Once it is no draft, only its state changes."""

    id: DatasetVersionId = Field(description="The version's id.")
    dataset: Name = Field(description="Names the dataset across versions.")
    number: Count | None = Field(default=None, description="From 1, in order of publication. A draft has none.")
    cases: list[EvalCase] = Field(description="The cases.")
    manifest_hash: Hash = Field(description="The `evaluation.manifest` hash.")
    task_mix: dict[Name, Count] = Field(description="How many cases each task class has.")
    policies: DatasetPolicies = Field(description="Its split, labelling and data policies.")
    supersedes: DatasetVersionId | None = Field(default=None, description="The version that was published before it.")
    state: DatasetState = Field(description="It is frozen once a run has used it.")
    withheld_case_ids: list[Name] | None = added(
        V2,
        "The cases that are shown with an empty input, no expected answer and no assertions, because one of their "
        "materials is sealed, purged or closed to the reader. `manifest_hash` is still that of the cases as they were. "
        "Absent if there are none.",
    )

    def disagreements(self) -> dict[str, str]:
        if not self.withheld_case_ids and not MANIFEST_HASH.matches(self.manifest_hash, self):
            return {"manifest_hash": "is not the hash of `cases` and `policies`"}
        if self.task_mix != Counter(case.task_class for case in self.cases):
            return {"task_mix": "does not count the cases"}
        if (self.number is None) != (self.state is DatasetState.DRAFT):
            return {"number": "must be absent exactly while it is a draft"}
        return {}
