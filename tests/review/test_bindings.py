"""What a freeze binds: the sources, the build and launch, the checks, the proven clauses and the evidence."""

import shutil

import pytest

from commands import report_in
from freezeproof._evidence.sources import source_files

pytestmark = [pytest.mark.slow, pytest.mark.needs("toxiproxy"), pytest.mark.xdist_group("review")]
METADATA = "acme_pack-1.0.dist-info/METADATA"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_gate_says_what_it_judged_what_it_compared_and_what_it_could_not(project):
    unbound = project("gate", "good")
    project.freeze()
    bound = project("gate", "good")

    assert all("Judging the backend acme <b>, build 1, on freeze-grade evidence" in each for each in (unbound, bound))
    assert "not compared: the sources, and how the backend is built and started" in unbound
    compared = next(line for line in bound.splitlines() if line.startswith("  compared:"))
    for each in (
        "the contract",
        "checks of pack acme",
        "sources (1 file)",
        "built and started",
        "2 requirements and 2 clauses",
    ):
        assert each in compared
    assert "not compared: whether what ran was made from these sources" in bound
    assert "this is the evidence that was signed" in bound


@pytest.mark.parametrize(
    ("key", "line"),
    [("env", 'env = { SAFE = "off" }'), ("kill", 'kill = ["true"]'), ("build", 'build = ["true"]'), ("command", "")],
)
def test_old_evidence_does_not_cover_another_way_to_start_it(project, key, line):
    project.freeze()

    project.append("backend.toml", line) if line else project.edit("backend.toml", '"server/main.py"]', '"other.py"]')

    assert f"the backend file's `{key}` changed" in project("gate", "good", status=1)
    assert f"`{key}`" in project.freeze(status=1)


def test_fresh_evidence_does_but_is_not_merged_with_the_old_and_keeps_the_secret(project):
    project.freeze()
    project.append("backend.toml", 'env = { MODE = "hunter2" }\nreply_timeout = 40')

    project.run("fresh", "--grade", "freeze")

    assert "not the evidence that was signed" in (printed := project("gate", "fresh"))
    assert "Changed since: `env`" in printed
    assert "the backend file's `env`" in project("merge", "good", "fresh", "--out", "mixed", status=2)
    assert not any(b"hunter2" in data for data in contents(project.folder / "fresh").values())
    assert "acme-tally was frozen on other evidence" in project("verify", "fresh", "--status=freeze.toml", status=1)
    project("verify", "good", "--status=freeze.toml")


def test_a_file_under_a_linked_folder_is_a_source(project):
    (project.folder / "common").mkdir()
    (project.folder / "common/rules.py").write_text("LIMIT = 1")
    (project.folder / "server/lib").symlink_to("../common")
    project.run("linked", "--grade", "freeze")
    project.freeze(evidence="linked")

    project.edit("common/rules.py", "1", "2")

    assert "other sources than the backend has now: server/lib/rules.py" in project("gate", "linked", status=1)


@pytest.mark.parametrize("pattern", ["src", "src/", "src/**", "src/**/*.py", "**/*.py"])
def test_every_form_of_pattern_looks_through_links_and_out_of_loops(tmp_path, pattern):
    (root := tmp_path / "root").mkdir()
    for name in ("root/src/a/own.py", "elsewhere/deep/linked.py"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("")
    (root / "src/a/link").symlink_to(tmp_path / "elsewhere")
    (root / "src/loop").symlink_to(".")
    (root / "src/dangling.py").symlink_to("nowhere")

    assert {"src/a/own.py", "src/a/link/deep/linked.py"} <= source_files(root, [pattern], None).keys()


def test_every_file_may_be_a_source_beside_the_evidence_the_status_file_and_git(project):
    project.edit("backend.toml", '"server/**"', '"**"')
    project.run("whole", "--grade", "freeze")
    project.freeze(evidence="whole")
    for name in (".git/HEAD", ".pytest_cache/v/lastfailed"):
        (project.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (project.folder / name).write_text("changed")
    project("gate", "whole")

    (project.folder / "whole/plugin.py").write_text("")
    (project.folder / "server/report.json").write_text("{}")

    assert "has now: server/report.json, whole/plugin.py" in project("gate", "whole", status=1)
    assert ".git/HEAD" in source_files(project.folder, [".git/HEAD"], None)
    assert ".git/HEAD" in source_files(project.folder, ["**"], None, through_links=False)


def test_the_sources_cannot_be_dropped_after_a_freeze(project):
    project.freeze()
    project.edit("backend.toml", 'sources = ["server/**"]', "")
    project.run("unbound", "--grade", "freeze")

    assert "other sources" in project("gate", "good", status=1)
    assert "it was frozen with `sources`" in project("gate", "unbound", status=1)


def test_the_build_is_part_of_the_run(project):
    shutil.copy(project.folder / "server/main.py", project.folder / "dist.py")
    project.edit("backend.toml", '"server/main.py"]', '"dist.py"]')
    project.append("backend.toml", 'build = ["cp", "server/main.py", "dist.py"]')
    project.break_backend()

    project.run("built", status=1)

    assert "build" in report_in(project.folder / "built")["backend"]["launch"]
    project.mend_backend()
    assert "fixed" in project("replay", "built", "acme-tally.crash", "--backend", "backend.toml")


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ('build = ["sh", "-c", "echo $API_TOKEN is bad; exit 7"]', 2, "status 7, so nothing was tested"),
        ('build = ["./absent"]', 2, "./absent could not be started"),
        ('build = ["sh", "-c", "echo x >> server/stamp"]', 2, "it changes server/stamp each time"),
        ('build = ["sleep", "600"]\nbuild_timeout = 0.1', 2, "did not end in 0.1 s"),
        ("", 3, "is still that of the earlier run"),
    ],
)
def test_a_run_that_has_nothing_to_show_leaves_the_earlier_evidence(project, line, status, cause):
    earlier = contents(project.folder / "good")
    project.edit("backend.toml", "server/main.py", "server/mian.py")
    project.append("backend.toml", f'{line}\nenv = {{ API_TOKEN = "a-long-secret-value" }}')

    printed = project.run("good", status=status)

    assert cause in printed
    assert "a-long-secret-value" not in printed
    assert contents(project.folder / "good") == earlier


def test_nor_does_a_crash_test_of_a_misspelt_program_replace_it(project):
    earlier = contents(project.folder / "good")
    (project.folder / "crash.toml").write_text('name = "shop"\ncommand = ["sh", "mian.sh"]')

    assert "is still that of the earlier run" in project("crash", "crash.toml", "--out=good", status=1)

    assert contents(project.folder / "good") == earlier


def test_gutted_checks_are_refused_under_the_same_release_and_a_newer_one_is_noted(project):
    project.freeze()
    project.edit("acme_pack/helpers.py", 'words, {"total": reply.total}, equals={"total": total}', '"nothing", True')
    assert "other checks than those installed" in project("gate", "good", status=1)
    project.break_backend()
    project.run("gutted", "--grade", "freeze")

    assert "pack acme differ from those that were frozen, under the same release" in project("gate", "gutted", status=1)

    for release, status, words in (("0.9", 1, "no newer release"), ("1.1", 0, "tested with the newer 1.1")):
        (project.folder / METADATA).write_text(f"Metadata-Version: 2.1\nName: acme-pack\nVersion: {release}\n")
        project.run("released", "--grade", "freeze")
        assert words in project("gate", "released", status=status)


def test_a_newer_release_must_still_prove_the_clauses_that_were_frozen(project):
    project.freeze()
    project.edit(METADATA, "Version: 1.0", "Version: 2.0")
    assert "the evidence is from release 1.0, and this is 2.0" in project("gate", "good")
    project.edit(
        "acme_pack/checks.py",
        '.expect("the tally can be read", s.call(tally()).total, at_least=1)',
        '.not_applicable("why")',
    )
    project.run("less", "--grade", "freeze")

    assert "are not now: acme-tally.crash/readable (NOT_APPLICABLE)" in project("gate", "less", status=1)


def test_an_evidence_digest_that_nobody_signed_is_refused(project):
    project.freeze()
    text, digest = (project.folder / "freeze.toml").read_text(), project.entry["evidence_digest"]

    for other, cause in (("nonsense", "is the digest of no evidence"), ("0" * 64, "0 of the 1 approvals")):
        (project.folder / "freeze.toml").write_text(text.replace(digest, other, 1))
        assert cause in project("gate", "good", status=1)
        project("verify", "good", "--status=freeze.toml", status=1)


def test_ci_can_name_the_modules_that_must_be_frozen(project):
    assert "there is no status file" in project("gate", "good", "--require=acme-tally", status=1)
    project.freeze()
    project("gate", "good", "--require=acme-tally")

    project.edit("freeze.toml", "FROZEN", "NOT_YET")

    assert "Nothing was compared" in project("gate", "good")
    assert "it must be frozen" in project("gate", "good", "--require=acme-tally", status=1)
    assert "did you mean acme-tally" in project("gate", "good", "--require=acme-taly", status=2)
