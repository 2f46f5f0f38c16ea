"""A stranger's pack. Its files and commands are taken from docs/packs.md, so the guide cannot fall out of step."""

import json
import re
import shlex
import signal
import subprocess
import sysconfig
import tomllib
import venv
import zipfile

import httpx
import pytest
from markdown_it import MarkdownIt

from commands import ROOT, report_in
from freezeproof._review.verifying import installed_digest
from freezeproof_contracts import CONTRACT_VERSION

pytestmark = [pytest.mark.slow, pytest.mark.needs("postgres", "toxiproxy"), pytest.mark.xdist_group("guide")]
BLOCKS = [each for each in MarkdownIt().parse((ROOT / "docs/packs.md").read_text("utf-8")) if each.type == "fence"]
FILES = {each.content.partition("\n")[0].removeprefix("# "): each.content for each in BLOCKS if each.info != "sh"}
COMMANDS = [shlex.split(line) for each in BLOCKS if each.info == "sh" for line in each.content.splitlines()]
ROW = "acme-tickets.used-once"


def build_wheel(folder):
    """By hand, since pip would fetch the build backend from the network."""
    project = tomllib.loads(FILES["pyproject.toml"])["project"]
    title, version = project["name"], project["version"]
    stem = f"{title.replace('-', '_')}-{version}"
    points = [
        f"[{group}]\n" + "".join(f"{name} = {target}\n" for name, target in entries.items())
        for group, entries in project["entry-points"].items()
    ]
    files = {
        **{name: text for name, text in FILES.items() if "/" in name},
        f"{stem}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {title}\nVersion: {version}\n",
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{stem}.dist-info/entry_points.txt": "\n".join(points),
    }
    record = f"{stem}.dist-info/RECORD"
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        for name, text in {**files, record: "".join(f"{name},,\n" for name in [*files, record])}.items():
            wheel.writestr(name, text)
    return wheel.filename


class Scratch:
    """A new environment that sees this one's packages, and has the guide's pack installed."""

    def __init__(self, folder):
        self.folder, self.python = folder, folder / "a venv/bin/python"
        venv.create(folder / "a venv", symlinks=True)
        (self.packages,) = folder.glob("a venv/lib/python*/site-packages")
        (self.packages / "outer.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n")
        self("pip", "install", "--no-index", "--no-deps", "--disable-pip-version-check", build_wheel(folder))

    def command(self, program, *arguments):
        return [self.python, *([] if program == "python" else ["-m", program]), *arguments]

    def __call__(self, *words, status=0):
        done = subprocess.run(self.command(*words), cwd=self.folder, capture_output=True, text=True)
        assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stdout + done.stderr
        return done.stdout + done.stderr

    def read(self, name):
        return (self.folder / name).read_text("utf-8")


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    scratch = Scratch(tmp_path_factory.mktemp("guide"))
    for words in COMMANDS:
        scratch(*words)
    return scratch


def test_its_row_passes_and_its_module_has_a_place_in_the_report(scratch):
    report, page = report_in(scratch.folder / "evidence"), scratch.read("evidence/report.html")
    assert [(row["id"], row["verdict"], row["faults"][0]["kind"]) for row in report["requirements"]] == [
        (ROW, "PASS", "kill")
    ]
    assert [(each["name"], each["readiness"]) for each in report["modules"]] == [("acme-tickets", "READY")]
    assert page.partition('id="grid"')[2].partition("</table>")[0].count("✓ 1/1") == 3
    module = page.partition('id="module-acme-tickets"')[2].partition("</section>")[0]
    assert "ticket: 1 of 1 changes seen" in module
    assert ROW in module.partition("something durable to recover from?")[2].partition("</li>")[0]


def test_its_mutant_is_caught(scratch):
    mutants = json.loads(scratch.read("mutant-evidence/mutants.json"))["mutants"]
    assert [(each["caught"], each["failed"]) for each in mutants] == [(True, [ROW])]


def test_the_gate_refuses_evidence_for_an_owner_that_has_changed(scratch):
    assert tomllib.loads(scratch.read("freeze.toml"))["modules"]["acme-tickets"]["module_detail_freeze"] == "FROZEN"
    owner = scratch.packages / "acme_tickets/owner.py"
    owner.write_text(FILES["acme_tickets/owner.py"].replace("has been used", "is spent"))
    try:
        assert "other sources" in scratch("freezeproof", "gate", "evidence", status=1)
    finally:
        owner.write_text(FILES["acme_tickets/owner.py"])


def test_it_is_published_apart_and_leaves_the_core_as_it_was(scratch):
    assert list(json.loads(scratch.read("published/1.0/requirements.json"))) == [ROW]
    assert "each has its own folder" in scratch("freezeproof", "contracts", "export", "published/1.0", status=2)
    core = ROOT / "contracts/freezeproof_contracts/published" / CONTRACT_VERSION
    assert "0 compatible, 0 breaking" in scratch("freezeproof", "contracts", "diff", core)
    program = "from freezeproof._review.verifying import installed_digest; print(installed_digest('domain', None))"
    assert scratch("python", "-c", program).strip() == installed_digest("domain", None)


def test_it_is_listed_explained_and_collected_by_pytest(scratch):
    assert ROW in scratch("freezeproof", "list", "--only", "acme-tickets.*")
    assert "asserts  the ticket cannot be used again" in scratch("freezeproof", "explain", ROW)
    (scratch.folder / "no tests").mkdir()
    assert "1 passed" in scratch("pytest", "--freezeproof", "--freezeproof-pack=acme", "no tests")


def test_it_is_served_and_its_records_are_validated(scratch):
    command = scratch.command("freezeproof", "serve", "--pack", "acme")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            printed = ""
            while "Ctrl-C" not in printed and (line := server.stdout.readline()):
                printed += line
            url, token = re.findall(r"export \w+=(\S+)", printed)
            headers = {"authorization": f"Bearer {token}"}
            with httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=60) as http:
                documented = {path.split("/")[2] for path in http.get("/openapi.json").json()["paths"]}
                ticket = http.post("/v1/acme-tickets/issue", json={"idempotency_key": "first"}).json()
        finally:
            server.send_signal(signal.SIGINT)
    assert documented & {"domain", "acme-tickets", "audit"} == {"domain", "acme-tickets"}

    (scratch.folder / "tickets.jsonl").write_text(f"{json.dumps(ticket)}\n{json.dumps(ticket | {'state': 'torn'})}\n")
    findings = scratch("freezeproof", "validate", "--record", "Ticket", "tickets.jsonl", status=1).splitlines()
    assert [line.split(": ")[:2] for line in findings] == [["tickets.jsonl:2", "state"]]
