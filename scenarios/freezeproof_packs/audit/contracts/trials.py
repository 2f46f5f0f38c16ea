"""Trials of the method, and what they allow to be said of one version of it."""

from enum import StrEnum
from typing import NewType

from pydantic import Field

from freezeproof_contracts.values import Name, Record, Shape
from freezeproof_contracts.versions import V2, since
from freezeproof_packs.audit.contracts.records import ReceiptId

TrialId = NewType("TrialId", Name)


class Layer(StrEnum):
    """What a trial tests. All but the first and `install_identity` need a real model, and people who read its work."""

    ENGINEERING = "engineering"
    """The code's own tests and mechanical checks."""
    CORE_CONTRACT = "core_contract"
    INVESTING_PROFILE = "investing_profile"
    OPEN_NETWORK = "open_network"
    ANCHOR_LIFECYCLE = "anchor_lifecycle"
    TRIGGER = "trigger"
    """Whether a host starts the method for the tasks that should start it, and for no others."""
    INSTALL_IDENTITY = "install_identity"
    FINAL_COMPARISON = "final_comparison"
    """The same research, with the method and without it."""


class Verdict(Shape):
    """What the judges of a trial found. The backend takes their word, and judges nothing."""

    receipt_id: ReceiptId = Field(
        description="A passing audit of a ResanityReceipt. Its `method` shows the version and the host that were tried."
    )
    checkout: Name = Field(description="The version of the code that was tried, such as a commit. It is only compared.")
    layer: Layer = Field(description="What was tested.")
    passed: bool = Field(description="False if they found a flaw that must block a release.")
    independent: bool = Field(default=False, description="Whether they were independent of the method's makers.")
    minor_flaws: list[Name] = Field(default=[], max_length=50, description="Those that change no conclusion.")


@since(V2)
class Trial(Verdict, Record):
    """One trial of one version of the method. It never changes, and a later one does not replace it."""

    id: TrialId = Field(description="The trial's id.")


class Standing(Shape):
    """What the trials that count say of the method as it is now. Trials are listed oldest first."""

    counted: list[TrialId] = Field(
        description="Those of this checkout whose receipt has the offered receipt's `method.host`, and a "
        "`method.profile_hash` that its profile still has in the offered receipt's method/canonical."
    )
    blocking: list[TrialId] = Field(description="Those of `counted` that did not pass.")
    minor_flaws: list[Name] = Field(description="Every one of theirs, in their order. They block nothing.")
    untried: list[Layer] = Field(description="The layers that none of them tests, in the order of Layer.")
    releasable: bool = Field(description="Whether `engineering` is tried, and nothing blocks.")
    benchmarked: bool = Field(
        description="Whether its research may be called tested: no layer is untried, nothing blocks, and a "
        "`final_comparison` that counts was independent. Even this shows no profit, and no benefit to users."
    )
