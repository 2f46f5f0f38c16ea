"""What a law could not try, or chose not to."""

from collections.abc import Iterator
from contextlib import contextmanager

from freezeproof._checks.outcomes import Unsupported, Violated
from freezeproof._checks.trial import Trial
from freezeproof_faults.errors import Blocked, Unresponsive

UNSAMPLED = "quick grade did not sample it"


class Omitted(Exception):
    """One try cannot be made or judged. The message is the reason that the evidence gives."""


@contextmanager
def trying(trial: Trial, what: str) -> Iterator[None]:
    """The law goes on to its next try, whether this one is omitted or breaks a clause."""
    try:
        yield
    except (Omitted, Unsupported) as why:
        trial.left_out[what] = str(why)
    except Violated as violated:
        if not trial.goes_on_after(violated.violation):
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
