import pytest

from freezeproof import UsageError
from freezeproof._engine.backend_file import Backend
from in_process import freezeproof

CLEAN = 'name = "租约 backend"\ncommand = ["node", "my server.js"]\n[known]\n"domain.upgrade" = "one build"\n'


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        "\n\n" + CLEAN.replace("\n", "  \n\n"),
        CLEAN.replace('"domain.upgrade"', "domain.upgrade"),
    ],
    ids=["CRLF", "byte-order mark", "blank lines", "unquoted id"],
)
def test_a_backend_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "clean.toml").write_bytes(CLEAN.encode())
    (tmp_path / "as saved.toml").write_bytes(saved.encode())
    assert Backend.read(tmp_path / "as saved.toml").file == Backend.read(tmp_path / "clean.toml").file


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'name = "a"', "give either command"),
        (b'name = "a"\napp = "m:f"\ncommand = ["x"]', "give either command"),
        (b'command = ["x"]', "name: Field required"),
        (b'name = "a"\ncommand = "node server.js"', "give a list of words"),
        (b'name = "a"\napp = "m:f"\nmodule = ["domain"]', "did you mean modules"),
        (b'name = "a"\napp = "m:f"\nstore = "mysql"', "store: Input should be 'own' or 'postgres'"),
        (b'name = "a"\napp = "m:f"\nsources = ["absent/**"]', "matches no file"),
        (b'name = "a"\napp = "m:f"\nsources = ["/etc"]', "no relative pattern"),
        (b"name = ", "not valid TOML"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        pytest.param(b"a = " + b"[" * 50_000, "nests too deeply", id="nesting"),
        pytest.param(b"a = " + b"1" * 5000, "too many digits", id="number"),
        pytest.param(b"#" * 2_000_000, "longer than the limit", id="size"),
    ],
)
def test_a_wrong_backend_file_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "backend.toml").write_bytes(content)
    with pytest.raises(UsageError, match=cause):
        Backend.read(tmp_path / "backend.toml").sources_digest()


def test_the_digest_of_sources_follows_their_names_and_contents(tmp_path):
    (tmp_path / "backend.toml").write_text('name = "a"\napp = "m:f"\nsources = ["src/**"]')
    (tmp_path / "src/deep").mkdir(parents=True)
    source, digests = tmp_path / "src/deep/a.js", set()
    for change in (source.touch, lambda: source.write_text("1"), lambda: source.rename(source.with_name("b.js"))):
        change()
        digests.add(Backend.read(tmp_path / "backend.toml").sources_digest())
    assert len(digests) == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--backend", "absent.toml"], "absent.toml: No such file"),
        (["--module", "domian"], "no module named domian (did you mean domain?)"),
        (["--only", "domain.*", "--only", "nothing.*"], "--only nothing.* matches no requirement"),
        (["--pack", "absent"], "no pack named absent"),
        (["--shard", "3/2"], "give K/N"),
        (["--only", "domain.upgrade", "--shard", "2/2"], "no requirement is selected"),
    ],
)
def test_wrong_usage_exits_with_2_and_writes_nothing(tmp_path, arguments, cause):
    """Pact: a run was valid although nothing ran. Here an empty selection is an error."""
    assert cause in freezeproof("run", *arguments, cwd=tmp_path, status=2)
    assert list(tmp_path.iterdir()) == []


def test_a_folder_that_is_not_ours_is_left_alone(tmp_path):
    (tmp_path / "report.json").write_text('{"mine": true}')
    assert "not Freezeproof's" in freezeproof("run", "--out", tmp_path, status=2)
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"mine": true}']


@pytest.mark.parametrize(
    ("setting", "remedy"),
    [
        ("FREEZEPROOF_POSTGRES_BIN", "apt-get install postgresql"),
        pytest.param("FREEZEPROOF_TOXIPROXY", "go install", marks=pytest.mark.needs("postgres")),
    ],
)
def test_freeze_grade_says_how_to_get_a_service_and_never_falls_back(tmp_path, monkeypatch, setting, remedy):
    monkeypatch.setenv(setting, str(tmp_path))
    assert remedy in freezeproof("run", "--grade", "freeze", cwd=tmp_path, status=2)
