"""By which version of each pack's contracts a backend is judged."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from freezeproof._backend.versions import version_settings
from freezeproof._checks.pack import Pack
from freezeproof._engine.catalogue import installed_packs
from freezeproof_contracts.control import Description


def packs_at(names: Iterable[str], versions: Mapping[str, str]) -> tuple[Pack, ...]:
    packs = (installed_packs()[name] for name in names)
    return tuple(pack.at(versions.get(pack.name, pack.version)) for pack in packs)


def asking_for(versions: Mapping[str, str]) -> dict[str, Any]:
    return version_settings(each for pack in packs_at(versions, versions) for each in pack.contracts)


def judged_by(
    packs: Sequence[Pack], described: Description, claimed: Sequence[str], asked: Mapping[str, str]
) -> tuple[dict[str, str], str | None]:
    """The version of each pack, and why no check can run, if that is so."""
    versions, faults = {}, []
    for pack in packs:
        said = {_said(pack, described, module) for module in pack.modules if module in claimed}
        known = [each for each in pack.versions if {_major(each)} == set(map(_major, said))]
        versions[pack.name] = known[-1] if known else asked.get(pack.name, pack.versions[0])
        speaks = f"the backend speaks {'contracts' if pack.by_default else pack.name} {' and '.join(sorted(said))}"
        if said and not known:
            faults.append(f"{speaks}, and this harness {' or '.join(pack.versions)}")
        elif versions[pack.name] != asked.get(pack.name, versions[pack.name]):
            faults.append(f"{speaks}, though it was asked for {asked[pack.name]}")
    return versions, next(iter(faults), None)


def _said(pack: Pack, described: Description, module: str) -> str:
    if pack.by_default:
        return described.contract_version
    return (described.module_versions or {}).get(module, pack.versions[0])


def _major(version: str) -> str:
    return version.partition(".")[0]
