"""The second witness of a backend's commits, which finds those that were never offered as boundaries."""

from collections.abc import Collection

from freezeproof_faults._file_witness import FileWitness
from freezeproof_faults._stores import Stores


class Witness:
    def __init__(self, not_stores: Collection[str] = ()) -> None:
        self.files = FileWitness(not_stores)

    def begin(self, stores: Stores) -> None:
        """The backend has started."""
        self.files.begin(stores.folder)

    def end(self, *, killed: bool) -> None:
        self.files.end(killed=killed)

    @property
    def unseen(self) -> list[str]:
        return [f"the file {name}" for name in self.files.unannounced]

    @property
    def notes(self) -> list[str]:
        if not self.files.unexplained:
            return []
        return [
            "Files in the data folder changed while no commit was under way. They were never part of one, or are "
            "logs, so they were not taken for stores, and no kill was aimed at their changes."
        ]
