"""The second witness of a backend's commits, which finds those that were never offered as boundaries."""

from collections.abc import Collection

from freezeproof_faults._file_witness import FileWitness
from freezeproof_faults._stores import Stores
from freezeproof_faults.postgres._audit import Audit


class Witness:
    """It audits the backend's database, if it has one, and compares the files in its data folder."""

    def __init__(self, not_stores: Collection[str] = ()) -> None:
        self.files = FileWitness(not_stores)
        self._audit: Audit | None = None
        self._audited = ""
        self._tables: set[str] = set()

    def audit(self, stores: Stores) -> Audit | None:
        """Call it before the backend starts on them."""
        if stores.postgres and stores.database != self._audited:
            self._audit, self._audited = Audit(stores.postgres, stores.database), stores.database
        return self._audit

    def close_audit(self) -> None:
        """Call it before the database is dropped, which takes the audit's slot with it."""
        if audit := self._audit:
            self._audit, self._audited = None, ""
            self._tables.update(table for each in audit.unoffered() for table in each.tables)
            audit.close()

    def begin(self, stores: Stores) -> None:
        """The backend has started."""
        self.files.begin(stores.folder)

    def end(self, *, killed: bool) -> None:
        self.files.end(killed=killed)

    @property
    def unseen(self) -> list[str]:
        return [*sorted(self._tables), *(f"the file {name}" for name in self.files.unannounced)]

    @property
    def notes(self) -> list[str]:
        if not self.files.unexplained:
            return []
        return [
            "Files in the data folder changed while no commit was under way. They were never part of one, or are "
            "logs, so they were not taken for stores, and no kill was aimed at their changes."
        ]
