"""What a backend may not take for granted, as the seed chooses it."""

from pathlib import Path

_ZONES = (
    ("Australia/Eucla", "<+0845>-8:45"),
    ("Pacific/Pago_Pago", "<-11>11"),
    ("Pacific/Kiritimati", "<+14>-14"),
    ("Pacific/Marquesas", "<-0930>9:30"),
)
_ZONE_FILES = Path("/usr/share/zoneinfo")
SHARED_NAME = "worker-1"


def time_zone(seed: int) -> str:
    """A value for `TZ`: west of UTC for an odd seed, and east for an even one.

    Go, Java and Node know zones by name. The C library takes a name with no file for UTC, so it then gets the rule.
    """
    name, rule = _ZONES[seed % len(_ZONES)]
    return name if (_ZONE_FILES / name).is_file() else rule


def workers_share_a_name(seed: int) -> bool:
    """For one seed of each direction in every four."""
    return seed % 4 in (1, 2)
