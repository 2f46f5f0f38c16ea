"""The published form of the contracts: plain JSON files, for implementers in any language."""

import json
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from freezeproof._checks.pack import Pack
from freezeproof._contracts.narrowing import OWN, PEERS, WORLD, joined, narrowed, parties_of, with_parties
from freezeproof._contracts.portable import portable
from freezeproof._engine.catalogue import at_version, installed_contracts, installed_packs, require_known
from freezeproof._errors import UsageError
from freezeproof_contracts import CONTRACT_VERSION, control
from freezeproof_contracts.config import Config
from freezeproof_contracts.documents import hash_vector, lifecycles_document, requirements_document
from freezeproof_contracts.openapi import openapi, owners_openapi, services_openapi
from freezeproof_contracts.problems import Problem
from freezeproof_contracts.schemas import schema_of
from freezeproof_contracts.versions import LATEST, V1

INDEX = "index.json"
FORMAT = "freezeproof.contracts/1"
_SHARED = ("control.openapi.json", "schemas/Config.json", "schemas/CommitNotice.json", "schemas/Problem.json")
_EVIDENCE = ("schemas/Report.json", "schemas/RunHistory.json", "schemas/MutantReport.json")


def published(pack: Pack, module: str | None = None) -> dict[str, Any]:
    """Each file's document, by its path. What all packs share is published with the one that runs by default."""
    files, about = _of_module(pack, module) if module else (_of_pack(pack), {})
    named = {} if pack.by_default else {"pack": pack.name}
    return {INDEX: {"format": FORMAT, **named, **about, "version": pack.version, "files": sorted(files)}, **files}


def _of_pack(pack: Pack) -> dict[str, Any]:
    contracts = pack.contracts
    world = [service.routes for service in pack.services if service.routes]
    files = {
        "openapi.json": owners_openapi(contracts, version=pack.version),
        "world.openapi.json": services_openapi(world, version=pack.version),
        "requirements.json": requirements_document(pack.requirements),
        "lifecycles.json": {contract.name: lifecycles_document(contract) for contract in contracts},
        "hash-vectors.json": {spec.name: hash_vector(spec) for contract in contracts for spec in contract.hashes},
        **{
            f"schemas/{c.name}/{record.__name__}.json": schema_of(record, pack.version)
            for c in contracts
            for record in c.records
        },
        **(_shared(pack.version) if pack.by_default else {}),
    }
    if pack.version != V1:  # What was published never changes.
        files |= {name: portable(schema) for name, schema in files.items() if name.startswith("schemas/")}
    return files


def _of_module(pack: Pack, module: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """All that is needed to implement one module, and what the index says of it."""
    whole, services, borrowed = _of_pack(pack), pack.services, set[str]()
    files = narrowed(whole, module) | {PEERS: with_parties(whole[OWN], lambda party: party != module)}
    if not pack.by_default:
        core = pack_named(None, pack.core_version)
        lent, services = _of_pack(core), (*services, *core.services)
        borrowed = parties_of(lent[WORLD])
        shared = {
            name: portable(each) if name.startswith("schemas/") else each for name, each in _shared(LATEST).items()
        }
        files |= shared | {PEERS: joined(files[PEERS], lent[OWN]), WORLD: joined(files[WORLD], lent[WORLD])}
    needed = {each.routes.party for each in services if each.routes and each.used_by in (None, module)}
    files[WORLD] = with_parties(files[WORLD], needed.__contains__)
    about = {"module": module, **({"borrowed_services": sorted(borrowed & needed)} if borrowed else {})}
    return {name: each for name, each in files.items() if name not in _EVIDENCE}, about


def comparable(*exports: dict[str, Any]) -> list[dict[str, Any]]:
    """Where one is of a module and the other of its whole pack, only what both were meant to hold."""
    parts = [each for each in exports if "module" in each[INDEX]]
    if len(modules := sorted({each[INDEX]["module"] for each in parts})) > 1:
        raise UsageError(f"the exports are of different modules, {' and '.join(modules)}")
    if len(parts) != 1:
        return list(exports)
    (part,) = parts
    services = parties_of(part[WORLD]).difference(part[INDEX].get("borrowed_services", ()))
    left_out = {PEERS, *_EVIDENCE, *(_SHARED if "pack" in part[INDEX] else ())}
    return [
        {name: each for name, each in narrowed(export, modules[0]).items() if name not in left_out}
        | {WORLD: with_parties(export[WORLD], services.__contains__)}
        for export in exports
    ]


def _shared(version: str) -> dict[str, Any]:
    """Evidence gains optional fields between versions of the contracts, so its schemas are given as first published."""
    shapes = (Config, control.CommitNotice, Problem)
    kept = resources.files("freezeproof_contracts") / "published" / CONTRACT_VERSION
    return {
        "control.openapi.json": openapi([control.ROUTES], "Freezeproof test controls", version=version),
        **{f"schemas/{shape.__name__}.json": schema_of(shape, version) for shape in shapes},
        **{name: json.loads(kept.joinpath(name).read_text("utf-8")) for name in _EVIDENCE},
    }


def pack_named(name: str | None, version: str | None = None) -> Pack:
    """With no name, the one that runs by default. With no version, its latest."""
    name = next(iter(installed_packs())) if name is None else name
    require_known("pack", [name], list(installed_packs()))
    return at_version([installed_packs()[name]], version)[0]


def pack_of(module: str, version: str | None = None) -> Pack:
    require_known("module", [module], list(installed_contracts()))
    return at_version([each for each in installed_packs().values() if module in each.modules], version)[0]


def whose(export: Mapping[str, Any]) -> str:
    """The name of the pack that an export is of."""
    return str(export[INDEX].get("pack") or pack_named(None).name)


def as_text(document: Any) -> str:
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"


def export(pack: Pack, folder: Path, version: str | None = None, module: str | None = None) -> int:
    """Write into a folder that is new, empty or an earlier export of this pack. Returns the number of files.

    With no `version`, an earlier export keeps its own, and a new one has the latest. It keeps its module too.
    """
    wanted, earlier = at_version([pack], version)[0], {}
    try:
        if folder.exists() and any(folder.iterdir()):
            if not (folder / INDEX).is_file():
                raise UsageError(f"{folder} holds files that are not an export; name a new or empty folder")
            earlier = read_export(folder)
            if whose(earlier) != pack.name:
                raise UsageError(f"{folder} holds the pack {whose(earlier)}, not {pack.name}; each has its own folder")
            held = earlier[INDEX].get("module")
            if module not in (None, held) or held not in (None, *pack.modules):
                what = f"the module {held}" if held else "a whole pack"
                raise UsageError(f"{folder} holds an export of {what}; name a new or empty folder")
            module = held
            if version is None and earlier[INDEX].get("version") in pack.versions:
                wanted = pack.at(earlier[INDEX]["version"])
        files = published(wanted, module)
        for name in earlier.keys() - files.keys():
            (folder / name).unlink()
        for name, document in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(as_text(document), encoding="utf-8")
    except OSError as error:
        raise UsageError(f"{folder} could not be written: {error.strerror}") from None
    return len(files)


def read_export(folder: Path) -> dict[str, Any]:
    def read(name: str) -> Any:
        path = folder / name
        try:
            if not path.resolve().is_relative_to(folder.resolve()):
                raise UsageError(f"{folder / INDEX} names a file outside its folder")
            return json.loads(path.read_text("utf-8-sig"))
        except (OSError, ValueError, RuntimeError) as error:
            raise UsageError(f"{path} cannot be read as part of `contracts export`: {error}") from None

    index = read(INDEX)
    if not isinstance(index, dict) or index.get("format") != FORMAT or not isinstance(index.get("files"), list):
        raise UsageError(f"{folder} was not written by `contracts export`")
    return {INDEX: index, **{name: read(str(name)) for name in index["files"]}}
