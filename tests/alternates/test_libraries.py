"""The backends on other people's libraries, each as documented and hardened: their verdicts match their files."""

import re
import subprocess
import tomllib
from dataclasses import dataclass

import pytest

from commands import ROOT, freezeproof, rows_in

pytestmark = pytest.mark.slow
ALTERNATES = ROOT / "reference_impl/alternates"
DOCUMENTED, HARDENED = "as-documented.toml", "backend.toml"


@dataclass(frozen=True)
class Library:
    module: str
    findings: dict[str, str]
    """By row, a clause that the documented way violates, as a pattern."""
    others: str
    """More of its module's rows for the documented way, as many as fit in CI's time."""

    @property
    def rows(self):
        return self.findings.keys() | {f"{self.module}.{name}" for name in self.others.split()}


LIBRARIES = {
    "runtime-langgraph": Library(
        "runtime",
        {
            "runtime.crash-after-send": "nor is effects asked to call it: expected 1, saw 2 [(]",
            "runtime.interrupt-repeats-nothing": "effects is not asked to send it again: expected 1, saw 2 [(]",
            "runtime.old-resume": 'a repeat gives the first answer: expected .*"step": "first".*saw .*"step": "second"',
            "runtime.takeover": "the lease passes on",
        },
        "plan-immutable join-is-idempotent resource-conflict single-step sibling-not-repeated replan-barrier "
        "no-receipt-no-completion late-branch",
    ),
    "effects-dbos": Library(
        "effects",
        {
            "system.recovery-without-traces": "the tool acted once: expected 1, saw 2 [(]",
            "effects.replay-other-action": "the old key is a conflict",
        },
        "audit-fails known-not-sent tool-drift hash-covers-meaning intent-before-send class-comes-from-the-tool "
        "replay-same-action drift-after-approval cancel-before-send transport-is-not-effect",
    ),
    "gateway-litellm": Library(
        "model-gateway",
        {
            "model-gateway.late-answer-after-fallback": r'each usage is settled at its bill.*saw .*"0\.0+"',
            "model-gateway.unknown-is-not-zero": 'what was omitted is unknown.*saw {"input": 0, "output": 0} [(]',
            "model-gateway.epoch-change-before-retry": r'no further call goes out.*saw \["alpha", "alpha"\] [(]',
            "model-gateway.crash-after-send": "the call has its attempt",
            "model-gateway.settlement-mismatch": "usage is disputed",
        },
        "price-change no-credential-no-qualification valid-but-wrong credential-unavailable quota-under-contention "
        "unequal-fallback egress-denied",
    ),
}


def known_in(path):
    return tomllib.loads(path.read_text()).get("known", {})


def violations(row):
    return [run["reason"] for check in row["checks"] for run in check["runs"] if run["verdict"] == "FAIL"]


def each_library():
    """A library's tests share a worker, since they share its environment."""
    needs = {"effects-dbos": [pytest.mark.needs("postgres")]}
    return [pytest.param(name, marks=[pytest.mark.xdist_group(name), *needs.get(name, [])]) for name in LIBRARIES]


@pytest.fixture(scope="module", params=each_library())
def folder(request):
    subprocess.run(["make", "--silent"], cwd=ALTERNATES / request.param, check=True)
    return ALTERNATES / request.param


@pytest.mark.long
@pytest.mark.parametrize("file", [DOCUMENTED, HARDENED])
def test_verdicts_match_the_file(folder, file, tmp_path):
    library = LIBRARIES[folder.name]
    ids = library.rows if file == DOCUMENTED else library.findings.keys()

    freezeproof("run", "--backend", folder / file, "--jobs=1", *(f"--only={id}" for id in ids), "--out", tmp_path)

    rows = rows_in(tmp_path)
    assert rows.keys() == ids
    assert {id for id, row in rows.items() if row["verdict"] != "PASS"} == ids & known_in(folder / file).keys()
    assert sum(row["verdict"] in ("PASS", "FAIL") for row in rows.values()) >= min(12, len(ids))
    for id, clause in library.findings.items():
        if file == HARDENED:
            assert rows[id]["verdict"] == "PASS", id
        else:
            assert rows[id]["verdict"] == "FAIL", id
            assert any(re.search(clause, each) for each in violations(rows[id])), violations(rows[id])


def test_no_package_of_ours_but_the_contracts_can_be_imported(folder):
    listing = "import pkgutil; print(*(m.name for m in pkgutil.iter_modules() if m.name.startswith('freezeproof')))"

    found = subprocess.check_output([folder / ".venv/bin/python", "-I", "-c", listing], text=True)

    assert found.split() == ["freezeproof_contracts"]


def test_the_protocol_is_spoken_by_the_code_that_init_copies(folder):
    where = "import adapter_shell.owner as shell; print(shell.create_app.__code__.co_filename)"

    found = subprocess.check_output([folder / ".venv/bin/python", "-I", "-c", where], text=True)

    assert (ROOT / "conformance/freezeproof/_onramp/starter/server.py").samefile(found.strip())


def test_each_published_finding_is_a_known_row_of_its_file():
    table = (ROOT / "docs/alternates.md").read_text()
    commands = re.findall(r"`freezeproof run --backend (\S+) --only (\S+)`", table)

    assert [(file, id) for file, id in commands if id not in known_in(ALTERNATES / file)] == []
    assert {file.partition("/")[0] for file, _ in commands} == LIBRARIES.keys()
