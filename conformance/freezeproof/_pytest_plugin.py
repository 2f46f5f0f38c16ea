"""`pytest --freezeproof` gives each requirement as a test, and the marker `crash_points` gives each crash point.

Without the flag or the marker, the plugin imports nothing more.
"""

from collections.abc import Generator, Iterator
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("freezeproof")
    group.addoption("--freezeproof", action="store_true", help="Collect each requirement as a test.")
    group.addoption("--freezeproof-backend", metavar="FILE", help="The backend file. Without it, the reference.")
    group.addoption("--freezeproof-grade", choices=["quick", "freeze"], default="quick")
    group.addoption("--freezeproof-seed", type=int, default=1, metavar="N")
    group.addoption("--freezeproof-contract", metavar="VERSION", help="As for `run`.")
    group.addoption("--freezeproof-out", metavar="DIR", help="Write an evidence folder, as `run` does.")
    for name, metavar in (("module", "NAME"), ("only", "GLOB"), ("pack", "NAME")):
        group.addoption(f"--freezeproof-{name}", action="append", default=[], metavar=metavar, help="As for `run`.")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> None:
    if session.config.getoption("freezeproof"):
        from freezeproof._pytest_items import Requirements

        items.extend(session.genitems(Requirements.from_parent(session, name="freezeproof", nodeid="freezeproof")))


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "crash_points(file, only='*', promises=True): run once for each crash point of a program file"
    )


def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    if config.getoption("freezeproof") and config.getoption("freezeproof_out") and not hasattr(config, "workerinput"):
        from freezeproof._pytest_evidence import Gatherer

        config.pluginmanager.register(Gatherer(config))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if parcel := vars(item).pop("freezeproof_parcel", None):
        vars(report)["freezeproof"] = parcel
    return report


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if marker := metafunc.definition.get_closest_marker("crash_points"):
        from freezeproof._pytest_crash import parametrize

        parametrize(metafunc, *marker.args, **marker.kwargs)


@pytest.fixture
def crashed(request: pytest.FixtureRequest) -> Iterator[Any]:
    """For a test marked `crash_points`: how the program ended after the fault at one point."""
    if not hasattr(request, "param"):
        pytest.fail('`crashed` needs a marker: @pytest.mark.crash_points("crash.toml")', pytrace=False)
    from freezeproof._pytest_crash import crashed_at

    with crashed_at(request.param) as ending:
        yield ending


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> Generator[None, object, object]:
    result = yield
    if pyfuncitem.get_closest_marker("crash_points"):
        from freezeproof._pytest_crash import require_promises

        case: Any = pyfuncitem.callspec.params["crashed"]
        ending: Any = pyfuncitem.funcargs["crashed"]
        require_promises(case, ending)
    return result
