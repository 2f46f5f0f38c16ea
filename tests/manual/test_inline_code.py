"""What the manual names in its sentences exists: commands, options, requirements, Python names and files."""

import ast
import inspect
import pkgutil
import re
import subprocess
from fnmatch import filter as matching
from functools import cache
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest

from commands import ROOT
from freezeproof import checks
from freezeproof._crash.crashed import Crashed
from freezeproof._engine.catalogue import (
    checks_of,
    installed_contracts,
    installed_packs,
    installed_requirements,
    with_all_clauses,
)
from freezeproof_contracts import versions, world
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import HumanDecision
from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.knowledge.records import View
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.operations import Call
from freezeproof_faults._network.toxiproxy import Toxiproxy
from freezeproof_reference import kit
from manual_commands import check_command, unknown_options
from manual_pages import PAGES, folder_of, inline_code

pytestmark = pytest.mark.needs("git", "make")
PYTHON = {
    **{name: getattr(module, name) for module in (checks, kit) for name in module.__all__},
    **{each.name: import_module(f"{world.__name__}.{each.name}") for each in pkgutil.iter_modules(world.__path__)},
    "s": checks.Stage,
    "held": checks.Held,
    "crashed": Crashed,
    "ctx": kit.Context,
    "handles": kit.Handlers,
    "kit": kit,
    "KEY": kit.Key,
    "contract": Contract,
    "versions": versions,
    "View": View,
    "HashSpec": HashSpec,
    "ROUTES": domain.ROUTES,
    "admit": domain.admit,
    "HumanDecision": HumanDecision,
    "Contract": Contract,
    "Toxiproxy": Toxiproxy,
}
"""What the manual means by each name that it does not import."""
EXAMPLES = {"act.sub", "meta.*", "MODULE.NAME", "package.module", "read.answer", "services.NAME", "services.pay"}
EXAMPLES |= {
    "shop.recorded",
    "shop.same-effects",
    "state.validity",
    "self.process",
    "freezeproof.packs",
    "freezeproof.config",
}
EXAMPLES |= {f"protocol.{each}" for each in ("Call", "New", "Refuse", "Save", "Serve")} | {"api.EffectsRegisterTool"}
EXAMPLES |= {f"ctx.{each}" for each in ("Hash", "Now", "Principal", "Tenant", "Transaction")} | {"app.Worker"}
EXAMPLES |= {f"ctx.{each}" for each in ("callPeer", "callService", "new", "save", "store.transaction")} | {"app.worker"}
"""Dotted words that are no Python names of ours: a token's claim, an entry point, a format, and the reader's own."""
WRITTEN = {"attestation.json", "junit.xml", "mutants.json", "report.html", "report.json", "summary.md", "freeze.toml"}
WRITTEN |= {"crash.toml", "worker.py", "evidence/report.html", "adapter/operations.py", "adapter/store.py"}
WRITTEN |= {"src/operations.ts", "peers.openapi.json"}
"""Files that a command or the reader writes."""
QUOTES_OLD_CODE = "docs/mutation.md"
pages = pytest.mark.parametrize("page", PAGES)


@pages
def test_commands_parse(page):
    for code in inline_code(page):
        if code.startswith(("freezeproof ", "make ")):
            check_command(re.sub(r"\[(\w+)\]", r"\1", code), folder_of(page), whole=False)


@pages
def test_options_exist(page):
    for code in inline_code(page):
        if code.startswith("--freezeproof"):
            check_command(f"pytest {code}=" + ("quick" if code.endswith("grade") else "1"), ROOT)
        elif code.startswith(("--", "freezeproof-reference ")):
            assert unknown_options(code) == []


@cache
def files():
    listed = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, text=True)
    return {f"/{each}" for line in listed.splitlines() for each in (line, *Path(line).parents)}


def is_path(word):
    in_our_folders = "/" in word and f"/{word.partition('/')[0]}" in files()
    return in_our_folders or re.search(r"\w\.(py|toml|json|html|xml|md|txt|yml|ts|go)$", word)


def is_requirement(word):
    """Or a pattern for some, a clause of one, or an operation."""
    id, slash, _ = word.partition("/")
    rows, packs = installed_requirements(), [*installed_packs().values()]
    if slash:
        return id in rows and word in [each.id for each in with_all_clauses(rows[id], checks_of(packs, id)).clauses]
    return matching(rows, id) or id in [each.id for c in installed_contracts().values() for each in c.operations]


def member(owner, name):
    """Also a field, or what `__init__` assigns, which a class does not have as an attribute."""
    if hasattr(owner, name):
        return getattr(owner, name)
    if inspect.ismodule(owner):
        return import_module(f"{owner.__name__}.{name}")
    sources = [inspect.getsource(each) for each in getattr(owner, "__mro__", ()) if "freezeproof" in each.__module__]
    if not re.search(rf"^    {name}:|self\.{name}\b[^=\n(]* = ", "\n".join(sources), re.MULTILINE):
        raise AttributeError(name)
    return SimpleNamespace()


def python_object(word):
    first, *rest = word.split(".")
    found = (
        import_module(first) if first.startswith("freezeproof") else Call if rest and first == "call" else PYTHON[first]
    )
    for name in rest:
        found = member(found, name)
    return found


def exists(word):
    if is_path(word):
        return word in WRITTEN or any(each.endswith(f"/{word.rstrip('/')}") for each in files())
    if "." not in word or word.partition("/")[0] in EXAMPLES or is_requirement(word):
        return True
    try:
        python_object(word)
    except (AttributeError, ImportError, KeyError):
        return False
    return True


def wrong_keywords(code):
    """In a call such as `s.crash(action, at=...)`, those that the function does not take."""
    try:
        tree = ast.parse(re.sub(r"^with |( as \w+)?:$|^@", "", code))
    except SyntaxError:
        return
    for call in (each for each in ast.walk(tree) if isinstance(each, ast.Call) and each.keywords):
        name = ast.unparse(call.func)
        if re.fullmatch(r"[\w.]+", name) and name.partition(".")[0] in PYTHON and exists(name):
            taken = inspect.signature(python_object(name)).parameters
            if not any(each.kind is each.VAR_KEYWORD for each in taken.values()):
                yield from (f"{name}({each.arg}=)" for each in call.keywords if each.arg not in taken)


def unknown_in(code):
    words = re.findall(r"(?<![\w./<>#-])[A-Za-z_][\w-]*(?:[./][\w*-]+)+", code)
    return [*(each for each in words if not exists(each)), *wrong_keywords(code)]


@pytest.mark.parametrize("page", [each for each in PAGES if each != QUOTES_OLD_CODE])
def test_names_exist(page):
    assert [word for code in inline_code(page) for word in unknown_in(code)] == []


@pytest.mark.parametrize(
    "code",
    [
        "call(tools.invoke)",
        "s.explode()",
        "s.hold(at, time=1)",
        "Pack(servics=...)",
        "ctx.worlds",
        "effects.crash-before-recipe",
        "domain.replay-other-input/quarrel",
        "freezeproof_reference.kits",
        "security/jobs.py",
    ],
)
def test_a_stale_name_is_noticed(code):
    assert len(unknown_in(code)) == 1


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("freezeproof rnu", "no command rnu"),
        ("freezeproof run --gard freeze", "No such option"),
        ("freezeproof run --grade slow", "'slow' is not one of"),
        ("freezeproof run --only effects.nothing", "effects.nothing is unknown"),
        ("freezeproof gate", "Missing"),
        ("make tset", "tset"),
        ("make bench ARGS=--hole", "--hole"),
        ("pytest --freezeproof-backand=backend.toml", "backand"),
        ("wget anything", "nothing checks"),
    ],
)
def test_a_stale_command_is_noticed(line, complaint):
    with pytest.raises(Exception, match=complaint):
        check_command(line, ROOT)


def test_the_reference_has_the_files_and_the_background_work_that_its_page_says():
    folder, page = ROOT / "reference_impl/freezeproof_reference/owners", (ROOT / "docs/reference.md").read_text("utf-8")
    modules = {each.parent.name for each in folder.glob("*/__init__.py")}
    rows = re.findall(r"^\| (`.+?`) \|.*\| (every module|all but `\w+`)", page, re.MULTILINE)

    assert rows
    for names, where in rows:
        for name in re.findall("`(.+?)`", names):
            having = {each for each in modules if (folder / each / name).exists()}
            assert having == modules - set(re.findall("`(.+?)`", where)), name
    working = {each for each in modules if import_module(f"freezeproof_reference.owners.{each}.owner").OWNER.jobs}
    assert (working == modules) == ("Every module has operations and background work" in page)
