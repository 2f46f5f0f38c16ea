"""Daily market data: which provider is asked, and the receipt that records why."""

from enum import StrEnum
from typing import NewType

from pydantic import Field

from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.values import Hash, Name, Record, Shape, Text
from freezeproof_contracts.versions import V2, since

AcquisitionId = NewType("AcquisitionId", Name)


class Provider(StrEnum):
    """The providers of daily prices for A-shares, from the highest priority to the lowest."""

    TUSHARE = "TUSHARE"
    BAOSTOCK = "BAOSTOCK"
    AKSHARE_TENCENT = "AKSHARE_TENCENT"


class Selection(StrEnum):
    AUTOMATIC = "automatic"
    """The caller named none, and got the highest that is ready."""
    REQUESTED = "requested"
    """The caller named the highest that is ready."""
    DOWNGRADE = "downgrade"
    """The caller named a lower one, and gave a reason."""


POLICY_HASH = HashSpec(
    "audit.provider-policy",
    ("priority", "ready", "provider", "selection", "reason"),
    {
        "priority": list(Provider),
        "ready": [Provider.TUSHARE, Provider.BAOSTOCK],
        "provider": Provider.BAOSTOCK,
        "selection": Selection.DOWNGRADE,
        "reason": "Our plan leaves out 指数 prices",
    },
    since=V2,
)
PACKET_HASH = HashSpec(
    "audit.packet",
    ("query", "policy_hash", "content"),
    {"query": "600000, March", "policy_hash": f"sha256-jcs-1:{'0' * 64}", "content": "2026-03-31,10.20\n"},
    since=V2,
)


@since(V2)
class AuditSettings(Shape):
    """`settings.audit` in the backend's configuration."""

    ready_providers: list[Provider] = Field(
        default=list(Provider),
        description="Those whose client and credentials this installation has, in any order. By default, all.",
    )


class SelectionPolicy(Shape):
    """How the provider was chosen. It says nothing of how good the data is as evidence."""

    priority: list[Provider] = Field(description="Every provider, the highest first.")
    ready: list[Provider] = Field(description="Those that the settings had as ready, in the same order.")
    provider: Provider = Field(description="The only one that was asked.")
    selection: Selection = Field(description="Why that one.")
    reason: Name | None = Field(default=None, description="The caller's reason, exactly as it was given.")


class Packet(Shape):
    """The data, in a form that can be kept apart from its receipt."""

    query: Name = Field(description="What was asked for.")
    policy_hash: Hash = Field(description="The same as its receipt's.")
    content: Text = Field(description="What the provider gave, unchanged.")


@since(V2)
class Acquisition(Record):
    """The receipt of one request for daily prices, however it ended. It never changes."""

    id: AcquisitionId = Field(description="The receipt's id.")
    query: Name = Field(description="What was asked for.")
    policy: SelectionPolicy = Field(description="Who was asked, and why.")
    policy_hash: Hash = Field(description="Its `audit.provider-policy` hash, which the provider was sent too.")
    packet: Packet | None = Field(default=None, description="Absent if the provider failed.")
    packet_hash: Hash | None = Field(default=None, description="The `audit.packet` hash of the packet.")
    failure: Name | None = Field(default=None, description="Why there is no packet.")

    def disagreements(self) -> dict[str, str]:
        if not POLICY_HASH.matches(self.policy_hash, self.policy):
            return {"policy_hash": "is not the hash of `policy`"}
        if (self.packet is None) == (self.failure is None):
            return {"failure": "must be given if, and only if, there is no packet"}
        bound = PACKET_HASH.matches(self.packet_hash or "", self.packet) if self.packet else self.packet_hash is None
        return {} if bound else {"packet_hash": "is not the hash of `packet`"}
