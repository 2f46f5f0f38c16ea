"""The example programs, by the paths of their files."""

from pathlib import Path

_FOLDER = Path(__file__).parents[2] / "examples/programs"

BROKEN = (
    "pg-boss/broken",
    "pgqueuer/broken",
    "procrastinate/broken",
    "procrastinate/chained",
    "dbos/broken",
    "langgraph/broken",
)
MENDED = tuple(each.replace("broken", "mended").replace("chained", "chained-mended") for each in BROKEN)


def file_of(form: str) -> Path:
    return _FOLDER / f"{form}.toml"


def slug(form: str, *parts: object) -> str:
    return "-".join(map(str, (*form.split("/"), *parts)))
