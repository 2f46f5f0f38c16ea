"""What a release let packs import is still where it was. `tools/keep_names.py` made the lists."""

from importlib import import_module
from pathlib import Path

import pytest

WITHDRAWN = {"freezeproof_mutants.owners.evaluation.runs.ruling_key_names_the_lease"}
"""It was no mistake: the contract allows what this mutant did."""


@pytest.mark.parametrize("file", sorted(Path(__file__).parent.glob("names/*.txt")), ids=lambda file: file.stem)
def test_each_name_is_importable_where_it_was(file):
    listed = [line.split() for line in file.read_text("utf-8").splitlines()]

    gone = {f"{m}.{name}" for m, *names in listed for name in names if not hasattr(import_module(m), name)}

    assert len(listed) > 100
    assert gone - WITHDRAWN == set()


def test_a_rig_takes_its_released_arguments(warden):
    from freezeproof_faults.rig import Rig
    from freezeproof_faults.site import Site

    from freezeproof_contracts.config import Config
    from freezeproof_faults.history import History

    site = Site(warden=warden)
    config = Config(instance_id="backend", identity_key=site.identity_key)
    rig = Rig(site=site, services=[], config=config, history=History())
    rig.open(casts={})
    rig.close()

    assert rig.site is site
