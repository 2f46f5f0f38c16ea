"""The audit store."""

from pydantic import Field

from freezeproof_contracts.operations import Routes
from freezeproof_contracts.security.records import AuditOutcome, Durability, Fact
from freezeproof_contracts.values import Command, Count, Hash, Name, Shape, Timestamp
from freezeproof_contracts.versions import V2, added


class Append(Command):
    """One audit record. A key that the tenant has used gets its first answer, and adds nothing."""

    tenant: Name = Field(description="The tenant.")
    principal: Name = Field(description="Who would act.")
    action_hash: Hash = Field(description="The action.")
    epoch: Count = Field(description="The security epoch.")
    facts: list[Fact] = Field(max_length=50, description="What to record.")
    durability: Durability = Field(description="How it must be kept.")


class Appended(Shape):
    """What the store holds. The caller must compare it with what was sent."""

    record_id: Name = Field(description="The store's id for the record.")
    action_hash: Hash = Field(description="The action on record.")
    location: Name = Field(description="Where it is kept.")
    committed_at: Timestamp = Field(description="When it was committed.")
    outcome: AuditOutcome | None = added(V2, "Anything but `committed`: the store does not hold the record.")
    digest: Hash | None = added(V2, "The `audit-record` hash of what it holds.")


ROUTES = Routes("audit", prefix="/audit")
append = ROUTES.write("append", Append, Appended, "Commit a record.")
