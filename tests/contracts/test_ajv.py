"""The exported JSON Schemas, as the most used validator of JavaScript reads them."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from freezeproof._contracts.exporting import pack_named, published
from freezeproof._contracts.portable import portable
from freezeproof._engine.catalogue import installed_packs

pytestmark = [pytest.mark.needs("npm"), pytest.mark.slow, pytest.mark.xdist_group("ajv")]


@pytest.fixture(scope="module")
def ajv(tmp_path_factory):
    folder = shutil.copytree(Path(__file__).parent / "ajv", tmp_path_factory.mktemp("ajv") / "project")
    subprocess.run(["npm", "install", "--prefer-offline"], cwd=folder, check=True)

    def judge(schemas, *values, lenient=False):
        asked = json.dumps({"lenient": lenient, "schemas": schemas, "values": values})
        return json.loads(subprocess.check_output(["node", "judge.mjs"], input=asked, cwd=folder, text=True))

    return judge


def schemas_of(*packs):
    files = {f"{pack.name}/{name}": each for pack in packs for name, each in published(pack).items()}
    return {name: each for name, each in files.items() if "/schemas/" in name}


def test_every_schema_after_1_0_compiles_under_the_defaults_without_a_warning(ajv):
    schemas = schemas_of(*(pack.at(version) for pack in installed_packs().values() for version in pack.versions[1:]))

    assert "core/schemas/domain/AdmissionCommand.json" in schemas
    assert ajv(schemas)["complaints"] == {}


def test_those_of_1_0_need_the_options_that_the_manual_gives(ajv):
    schemas = schemas_of(*(pack_named(name, "1.0") for name in installed_packs()))
    name = "core/schemas/domain/AdmissionCommand.json"

    assert "strict mode" in ajv({name: schemas[name]})["complaints"][name]
    assert ajv(schemas, lenient=True)["complaints"] == {}


def test_times_are_still_checked_and_a_field_may_have_a_keyword_s_name(ajv):
    schema = portable({"type": "object", "properties": {"format": {"type": "string", "format": "date-time"}}})
    good = [{"format": each} for each in ("2026-01-31T23:59:59Z", "2026-01-31T08:00:00.123456+08:00")]
    bad = [{"format": each} for each in ("2026-01-31T23:59:59", "2026-13-01T00:00:00Z", "2026-01-31", "soon")]

    assert ajv({"time": schema}, *good, *bad) == {"complaints": {}, "refused": bad}
