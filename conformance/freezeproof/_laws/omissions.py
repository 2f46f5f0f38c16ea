"""What a law could not try, or chose not to, for its note in the evidence."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import starmap

from freezeproof._checks.outcomes import Unsupported, Violated
from freezeproof._checks.trial import Trial
from freezeproof_faults.errors import Blocked, Unresponsive

UNSAMPLED = "Left to freeze grade"


class Omitted(Exception):
    """One try cannot be made or judged. The message is the heading under which it is listed."""


class Omissions:
    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._listed: defaultdict[str, dict[str, set[str]]] = defaultdict(dict)

    def __str__(self) -> str:
        def entry(what: str, rivals: set[str]) -> str:
            return f"{what} (against {', '.join(sorted(rivals))})" if rivals else what

        lists = {why: ", ".join(starmap(entry, sorted(each.items()))) for why, each in self._listed.items()}
        return "".join(f" {why}: {entries}." for why, entries in lists.items())

    def add(self, why: str, what: str, *rivals: str) -> None:
        self._listed[why].setdefault(what, set()).update(rivals)

    @contextmanager
    def trying(self, what: str, *rivals: str) -> Iterator[None]:
        """The law goes on to its next try, whether this one is omitted or breaks a clause."""
        try:
            yield
        except Omitted as why:
            self.add(str(why), what, *rivals)
        except Unsupported as unsupported:
            self.add(f"Not tried, since the backend does not offer {unsupported.operation}", what, *rivals)
        except Violated as violated:
            if not self._trial.goes_on_after(violated.violation):
                raise


@contextmanager
def off_its_path(trial: Trial, why: str) -> Iterator[None]:
    """For a situation's own code, where it meets what its author did not foresee. Its failure is not the backend's."""
    owners, trial.owners = trial.owners, set()
    try:
        yield
    except (Unresponsive, Unsupported):
        raise
    except (Blocked, LookupError, ValueError, AttributeError, StopIteration) as error:
        raise Omitted(why) from error
    finally:
        trial.owners = owners


def nothing_applies(trial: Trial, why: str) -> None:
    """For a law that need not set up a stage."""
    trial.not_applicable |= dict.fromkeys(trial.clause_ids, why)
