"""The line between what a pack may import and what it may not."""

import re

import pytest

from commands import ROOT
from freezeproof._contracts.surface import WHOLE, package_of, private_imports
from freezeproof._engine.catalogue import installed_packs

SHIPPED = [pack for pack in installed_packs().values() if not pack.by_default]


@pytest.mark.parametrize("pack", SHIPPED, ids=lambda pack: pack.name)
def test_a_shipped_pack_uses_only_what_a_strangers_could(pack):
    assert list(private_imports(package_of(pack.checks_package))) == []


def test_each_way_across_the_line_is_found(tmp_path, monkeypatch):
    allowed = [
        "from freezeproof import validate",
        "from freezeproof_scenarios.domain.writes import *",
        "import freezeproof_reference.kit.migrations",
        "from freezeproof_reference import app",
        "from os import _exit",
        "from ._mine import _own",
    ]
    forbidden = [
        "from freezeproof import _engine",
        "import freezeproof_faults._http.sender",
        "from freezeproof_contracts.wire import _MANY",
        "from freezeproof_reference.owners.domain import store",
        "from freezeproof_packs.audit import pack",
        "def late(): from freezeproof_reference import revise",
    ]
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/checks.py").write_text("\ufeff" + "\r\n".join([*allowed, *forbidden]))
    monkeypatch.syspath_prepend(tmp_path)

    found = sorted(int(re.search(r":(\d+) ", each)[1]) for each in private_imports("theirs"))

    assert found == list(range(len(allowed) + 1, len(allowed) + len(forbidden) + 1))


def test_the_manual_draws_the_same_line():
    (paragraph,) = re.findall(r"^A pack may import .*?underscore", (ROOT / "docs/packs.md").read_text(), re.M | re.S)
    assert sorted(re.findall(r"`(.+?)`", paragraph)) == sorted(WHOLE)
