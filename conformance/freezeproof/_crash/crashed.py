"""What a test is given of one crash point."""

from pathlib import Path
from typing import Any

from freezeproof._crash.playing import Played
from freezeproof._crash.services import Witness
from freezeproof._crash.surroundings import Surroundings
from freezeproof_faults.messages import HttpRequest


class Crashed:
    """The ending of a program that was harmed at one point, and had the time to recover. It no longer runs."""

    def __init__(self, played: Played, around: Surroundings, broken: dict[str, str]) -> None:
        self._around = around
        self.point = str(played.point)
        self.broken = broken
        """The promises of the file that did not hold, each with what was seen."""
        self.output = played.output
        self.data_dir: Path = around.stores.folder

    def applied(self, service: str) -> list[HttpRequest]:
        """The calls that took effect there: no reads, and no repeats of a key."""
        return list(self._witness(service).applied)

    def received(self, service: str) -> list[HttpRequest]:
        """Every call that reached it."""
        return list(self._witness(service).received)

    @property
    def database_url(self) -> str:
        stores = self._around.stores
        if stores.postgres is None:
            raise LookupError("the program has no database, since nothing in its file uses {postgres}")
        return stores.postgres.url(stores.database)

    def query(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        """The rows. Each `%s` takes one of the values."""
        import psycopg

        with psycopg.connect(self.database_url) as connection:
            return connection.execute(sql.encode(), values or None).fetchall()

    def _witness(self, service: str) -> Witness:
        if service not in self._around.witnesses:
            raise LookupError(f"the program has no service {service}; it has: {', '.join(self._around.witnesses)}")
        return self._around.witnesses[service]
