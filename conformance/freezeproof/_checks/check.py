"""A check: a plain function that names the requirements it proves."""

import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from freezeproof._checks.setup import Setup
from freezeproof._checks.trial import Trial
from freezeproof_contracts.config import Limits, Telemetry


@dataclass(frozen=True, kw_only=True)
class Check(Setup):
    name: str
    body: Callable[[Trial], None]
    cases: tuple[str, ...] = ()
    cases_are_modules: bool = False
    searches: bool = False
    """It sets up many stages of its own, or takes many kills on one."""
    sweeps: tuple[str, ...] = ()
    """The operations at whose every boundary it kills."""
    since: str | None = None
    """For a check of an older row, the version of the contract that it needs."""
    laws: Callable[[Mapping[str, Sequence[str]]], Iterable["Check"]] = lambda rows: ()
    """The checks that come with it, given the rows that a pack has for any of them."""


def need_postgres(checks: Sequence[Check]) -> bool:
    """Whether a row with these checks can be tested on no other store. A law alone says that it does not apply."""
    crashing = [each for each in checks if each.own_cluster]
    return bool(crashing) and (len(crashing) == len(checks) or not all(each.brings for each in crashing))


def check(
    *requirements: str,
    cases: Iterable[str] | Mapping[str, Any] = (),
    cases_are_modules: bool = False,
    limits: Mapping[str, int] | None = None,
    telemetry: Telemetry | None = None,
    workers_run: bool = False,
    in_process: bool = False,
    own_cluster: bool = False,
    since: str | None = None,
) -> Callable[[Callable[..., None]], Check]:
    """Declare a check. It gets a fresh `Stage`; with `cases`, one for each case, and that case's value as well.

    With `cases_are_modules` each case is named for a module, and is left out unless the backend claims that module.
    `limits` and `telemetry` go into the backend's configuration; an endpoint that begins with `/` is under the world's
    URL. `in_process` withholds the peers URL from a backend that serves every module. `own_cluster` gives the stage a
    PostgreSQL cluster that it may crash; for a backend on another store the row is listed as not tested. `since` keeps
    a check of an older row from backends that speak an earlier version of the contract.
    """
    if not requirements:
        raise TypeError('name the requirements that the check proves: @check("<module>.<requirement>")')
    if unknown := set(limits or {}) - set(Limits.model_fields):
        raise TypeError(f"no limit named {', '.join(sorted(unknown))}; there are {', '.join(Limits.model_fields)}")
    values = dict(cases) if isinstance(cases, Mapping) else {case: case for case in cases}

    def declare(function: Callable[..., None]) -> Check:
        def body(trial: Trial) -> None:
            with trial.stage() as stage:
                function(stage, *([] if trial.task.case is None else [values[trial.task.case]]))

        return Check(
            name=f"{requirements[0]}:{function.__name__}",
            requirements=requirements,
            body=body,
            cases=tuple(map(str, values)),
            cases_are_modules=cases_are_modules,
            limits=limits or {},
            telemetry=telemetry or Telemetry(),
            workers_run=workers_run,
            in_process=in_process,
            own_cluster=own_cluster,
            since=since,
        )

    return declare


def checks_in(package: str) -> tuple[Check, ...]:
    """Those declared in a module, or anywhere in a package."""
    root = import_module(package)
    below = pkgutil.walk_packages(getattr(root, "__path__", []), f"{package}.")
    modules = [root, *(import_module(each.name) for each in below)]
    found: dict[str, Check] = {}
    for each in (value for module in modules for value in vars(module).values() if isinstance(value, Check)):
        if found.setdefault(each.name, each) is not each:
            raise TypeError(f"two checks are named {each.name}")
    return tuple(found.values())
