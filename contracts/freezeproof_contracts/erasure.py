"""How a purge reaches the owners. Each that keeps a copy of a document's text has the same `erase`."""

from pydantic import Field

from freezeproof_contracts.operations import Operation, Role, Routes
from freezeproof_contracts.values import Name, Request, Shape
from freezeproof_contracts.versions import V2

ERASE = "erase"


class Erase(Request):
    """Erase every copy of a subject's text. Security asks this once a purge is due. A repeat does no harm.

    Ids, hashes and receipts stay. The owner remembers the subject, so that work under way cannot store it again.
    """

    subject: Name = Field(description="The id of a version in the domain. One that the owner never held is no error.")


class Erased(Shape):
    """An owner's answer to a purge."""

    erased: bool = Field(description="False: some of the text is still there, and security must ask again.")


def declare_erase(routes: Routes, summary: str) -> Operation[..., Erased]:
    """`summary` says which of the owner's records lose their text."""
    return routes.write(ERASE, Erase, Erased, summary, role=Role.SERVICE, since=V2)
