"""The time zone and the workers' names that a seed chooses, as the backend meets them."""

import os
import subprocess
import sys

import pytest

from commands import backend_file, report_in
from freezeproof._backend import surroundings
from in_process import freezeproof

ZONE_AT_IMPORT = """
import time
from pathlib import Path
from freezeproof_reference.app import create_app
with Path("offsets").open("a") as offsets:
    print(time.localtime().tm_gmtoff / 3600, file=offsets)
"""


def hours_from_utc(zone):
    code = "import time; print(time.localtime().tm_gmtoff / 3600)"
    return float(subprocess.check_output([sys.executable, "-Sc", code], env={**os.environ, "TZ": zone}))


@pytest.mark.parametrize("has_zone_files", [True, False])
def test_seeds_go_far_west_and_far_east_by_turns(has_zone_files, monkeypatch, tmp_path):
    if not has_zone_files:
        monkeypatch.setattr(surroundings, "_ZONE_FILES", tmp_path)

    assert [hours_from_utc(surroundings.time_zone(seed)) for seed in (1, 2, 3, 4)] == [-11, 14, -9.5, 8.75]


@pytest.mark.parametrize(("env", "hours"), [({}, -11), ({"TZ": "<+02>-2"}, 2)])
def test_a_forked_backend_has_its_zone_from_its_import_on_and_its_own_env_wins(env, hours, tmp_path):
    (tmp_path / "zoned.py").write_text(ZONE_AT_IMPORT)
    file = backend_file(tmp_path, app="zoned:create_app", env=env)

    freezeproof("run", "--backend", file, "--jobs=1", "--only", "domain.replay-other-input", cwd=tmp_path)

    assert [float(line) for line in (tmp_path / "offsets").read_text().split()] == [hours]
    zone = None if env else surroundings.time_zone(1)
    assert report_in(tmp_path / "evidence")["surroundings"] == {"time_zone": zone, "workers_share_a_name": True}
