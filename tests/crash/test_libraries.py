"""Programs on other people's libraries, in `examples/programs`."""

import subprocess

import pytest

from commands import ROOT, freezeproof
from program_files import outcomes

pytestmark = [pytest.mark.long, pytest.mark.needs("postgres"), pytest.mark.xdist_group("programs")]
PROGRAMS = ROOT / "examples/programs"


def crash(name, form, out, status):
    subprocess.run(["make", "--silent", name], cwd=PROGRAMS, check=True)
    freezeproof("crash", PROGRAMS / name / f"{form}.toml", "--jobs=2", "--out", out, status=status)
    return [outcome for point, outcome in outcomes(out).items() if point.startswith("kill")]


@pytest.mark.parametrize(
    ("name", "harm"),
    [
        pytest.param("pg-boss", ["done twice"] * 4, marks=pytest.mark.needs("npm")),
        ("procrastinate", ["lost"] * 2 + ["broke recorded"] * 2 + ["stuck"] * 2),
    ],
)
def test_the_broken_form_fails_where_it_should_and_the_mended_one_nowhere(tmp_path, name, harm):
    kills = crash(name, "broken", tmp_path, 1)
    assert len(kills) == 8 and [each for each in kills if each != "fine"] == harm

    assert crash(name, "mended", tmp_path, 0) == ["fine"] * 8
    freezeproof("gate", tmp_path, "--program", PROGRAMS / name / "mended.toml")
