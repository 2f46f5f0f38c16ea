"""What the server reports about sources, analyses and drafts. It checks structure and trust, and never meaning."""

from datetime import date
from enum import StrEnum

from pydantic import Field

from freezeproof_contracts.values import Count, Name, Shape
from freezeproof_packs.research.contracts.proposals import Branch
from freezeproof_packs.research.contracts.topics import Topic
from freezeproof_packs.research.contracts.world import Precedence


class Trust(StrEnum):
    """How far something that a caller sent is trusted. There is only one answer."""

    UNTRUSTED_CLIENT_PROPOSAL = "untrusted_client_proposal"


class Force(StrEnum):
    """Whether a source applies beside the others."""

    APPLIES = "applies"
    """It yields to nothing."""
    DISPLACED = "displaced"
    """It yields to a source that the run holds, and is in no circle."""
    UNRESOLVED = "unresolved"
    """It yields only to texts that the run does not hold, or it is in a circle of texts that yield to each other."""


class Applicability(Shape):
    """How one source stands to the others. Only what the official source sent with the run's sources is used."""

    identifier: Name = Field(description="The source.")
    force: Force = Field(description="Whether it applies.")
    yields: list[Precedence] = Field(
        description="Each precedence in which it yields, once, in any order. One counts if it holds on the run's day, "
        "and came with a source of the run, expired or not, that is one of its two texts."
    )


class Fate(StrEnum):
    """What is known of a decision's later history. None of these says that it is final."""

    DISTURBED = "disturbed"
    """Some decision in the chain above it reversed or remanded the one that it reviewed."""
    UPHELD = "upheld"
    """There is a chain above it, and every decision there upheld."""
    NONE_FOUND = "none_found"
    """The run holds no review of it, and a complete search has had it as a subject."""
    UNTRACED = "untraced"
    """The run holds no review of it, and no complete search has had it as a subject."""


class AppealChain(Shape):
    """The reviews of one judgment or administrative appeal decision."""

    identifier: Name = Field(description="The decision.")
    above: list[Name] = Field(
        description="The other sources of the run, expired or not, whose `review` names it or another of them. Each "
        "stands once, and nearer ones first."
    )
    fate: Fate = Field(description="What they did.")


class Authority(Shape):
    """What weight a run's sources have."""

    applicability: list[Applicability] = Field(description="One for each source, in any order.")
    appeals: list[AppealChain] = Field(description="One for each judgment and appeal decision, in any order.")


class Flaw(StrEnum):
    """What an analysis lacks."""

    TOPIC_MISSING = "topic_missing"
    """The branch needs this topic, and none of its elements has it. A track needs its topics only if an element is
    on that track."""
    NO_TOPIC = "no_topic"
    """This element has no topic."""
    BURDEN_MISSING = "burden_missing"
    """This element of the civil branch has no burden of proof."""
    BURDEN_UNBOUND = "burden_unbound"
    """This element's burden, in any branch, names a rule that could not be an element's norm."""


class Finding(Shape):
    """One thing that an analysis lacks."""

    branch: Branch = Field(description="Where.")
    flaw: Flaw = Field(description="What.")
    topic: Topic | None = Field(default=None, description="For `topic_missing` alone: the topic.")
    element: Count | None = Field(
        default=None, description="For the others: its place in the envelope's `elements`, across all branches, from 0."
    )


class Coverage(Shape):
    """What the research covered. It says nothing of what lies outside."""

    as_of: date = Field(description="The day that was researched.")
    verified: list[Name] = Field(description="The identifiers of the unexpired sources, sorted by code point.")
    unverified: list[Name] = Field(description="Those of the candidates that have no source, once each, so sorted.")
    contrary_terms: list[Name] = Field(
        description="The terms of the complete searches for contrary authority, once each, so sorted."
    )


class Reason(StrEnum):
    """Why no answer may be shown."""

    NO_SOURCE = "no_source"
    """The run had no unexpired source when it was finalized. The remedy is `look_up`."""
    SYNTHETIC = "synthetic"
    """The run was started in synthetic mode. The remedy is `start_run`, on a server in another mode."""
    DEFECTIVE_CLAIM = "defective_claim"
    """A claim has a defect. The remedy is `review_draft`."""
    ISSUE_UNCOVERED = "issue_uncovered"
    """A core issue is not covered. The remedy is `review_draft`."""


class Blocker(Shape):
    """Part of a refusal to answer. It holds no words of the draft."""

    reason: Reason = Field(description="Why.")
    remedy: Name = Field(description="The operation to try next.")
