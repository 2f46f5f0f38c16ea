import os
import shutil
from pathlib import Path

import pytest

from freezeproof_faults._network.toxiproxy import find_toxiproxy
from freezeproof_faults.errors import MissingService
from freezeproof_faults.postgres.cluster import find_postgres, running_cluster
from freezeproof_faults.processes.warden import Warden


def find_program(name):
    if not shutil.which(name):
        raise MissingService(f"{name} is not on PATH")


def find_drivers():
    if not (Path(__file__).parent / "drivers/.built/ready").exists():
        raise MissingService("the PostgreSQL drivers are not installed: run `make drivers`, which needs npm and Go")


def find_axe():
    if not (Path(__file__).parent / "browser/node_modules/axe-core").exists():
        raise MissingService("axe-core is not installed: run `make axe`, which needs npm")


FINDERS = {"axe": find_axe, "drivers": find_drivers, "postgres": find_postgres, "toxiproxy": find_toxiproxy}


def pytest_addoption(parser):
    parser.addoption("--whole", action="store_true", help="Run every mutant, and each module alone in full.")


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*names): postgres, toxiproxy, drivers, axe, or a program on PATH")
    config.addinivalue_line("markers", "slow: it is left out of the quick tier")
    config.addinivalue_line("markers", "long: it takes minutes, so it is left out too, and otherwise starts first")


def pytest_collection_modifyitems(items):
    """The long ones first, so that no worker is left with one at the end."""
    items.sort(key=lambda item: not item.get_closest_marker("long"))


def pytest_runtest_setup(item):
    """A test whose service cannot be had is skipped, and says why. In CI it fails instead."""
    names = [name for mark in item.iter_markers("needs") for name in mark.args]
    for name in [*names, *(["postgres"] if "postgres" in getattr(item, "fixturenames", ()) else [])]:
        try:
            FINDERS[name]() if name in FINDERS else find_program(name)
        except MissingService as error:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{item.name}: {error}")


@pytest.fixture(scope="session")
def warden():
    warden = Warden()
    yield warden
    warden.close()


@pytest.fixture(scope="session")
def postgres(warden):
    with running_cluster(warden) as cluster:
        yield cluster.postgres
