import pytest

from freezeproof._crash.file import Program
from freezeproof._crash.placeholders import fill
from in_process import freezeproof
from program_files import till

SQL = {"name": "p", "sql": "SELECT true"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"command": None}, "command: Field required"),
        ({"command": "python till.py"}, "command: give a list of words"),
        ({"command": ["./absent"]}, "command: ./absent cannot be run"),
        ({"comand": ["true"]}, "comand: no such key (did you mean command?)"),
        ({"setup": ["python", "migrate.py"]}, "setup: give a list of commands"),
        ({"name": "a\nb"}, "name: a name is one line"),
        ({"after_kill": 3}, "after_kill: give SQL as a string"),
        ({"recover_seconds": 0}, "recover_seconds: Input should be greater than 0"),
        ({"env": {"PAY": "{services.pya}"}}, "env.PAY: {services.pya} is no placeholder (did you mean services.pay?)"),
        ({"client": ["echo", "{x}"]}, "client: {x} is no placeholder; write {{x}} for the text itself"),
        ({"env": {}}, "services.pay: the program is never given its address"),
        ({"services": {"pay": {"reply": {"id": "{m}"}}}}, "services.pay.reply: {m} is no placeholder"),
        ({"services": {"pay": {"reply": 1, "kind": "openai"}}}, "services.pay: give only one of"),
        ({"services": {"pay": {"upstream": "http://192.0.2.1"}}}, "services.pay.upstream: calls are forwarded only to"),
        ({"services": {"pay": {"upstream": "http://127.0.0.1.example"}}}, "only to loopback"),
        ({"services": {"pay": {"upstream": "http://127.0.0.1:80@a.example"}}}, "only to loopback"),
        ({"done": "SELECT true"}, "done: there is no database"),
        ({"promises": [SQL]}, "promises.0.sql: there is no database"),
        ({"promises": [{"name": "p"}]}, "promises.0: give exactly one of"),
        ({"promises": [{"name": "p", "effects": "pay"}]}, "promises.0: `effects` is a count"),
        ({"promises": [{"name": "p", "effects": "pai", "equals": 1}]}, "promises.0.effects: there is no service"),
        ({"promises": [{"name": "finishes", "command": ["true"]}]}, "promises.0.name: there is already"),
        (
            {"promises": [{"name": "p", "command": ["true"], "supports": ["no.row"]}]},
            "promises.0.supports: there is no",
        ),
        ({"sources": ["*.go"]}, "sources: '*.go' matches no file"),
    ],
)
def test_a_wrong_file_is_wrong_usage_and_names_the_key(tmp_path, keys, message):
    assert message in freezeproof("crash", till(tmp_path, **keys), status=2, cwd=tmp_path)
    assert not (tmp_path / "evidence").exists()


def test_a_glob_that_matches_nothing_is_wrong_usage(tmp_path):
    assert "matches no promise" in freezeproof("crash", till(tmp_path), "--only=kil *", status=2, cwd=tmp_path)


def test_a_file_saved_on_windows_says_the_same(tmp_path):
    file = till(tmp_path, name="магазин 1")
    clean = Program.read(file).digest()

    file.write_bytes(b"\xef\xbb\xbf\r\n" + file.read_bytes().replace(b"\n", b"\r\n"))

    assert Program.read(file).digest() == clean


def test_only_a_bare_name_in_braces_is_a_placeholder():
    assert (
        fill('{port} {{port}} ${port} {"a": {"b": {port}}} {} {1}', {"port": "8"})
        == '8 {port} ${port} {"a": {"b": 8}} {} {1}'
    )


def test_init_writes_a_file_that_can_be_read_and_overwrites_nothing(tmp_path):
    assert "freezeproof crash" in freezeproof("init", "--program", tmp_path / "new folder")
    file = tmp_path / "new folder/crash.toml"
    assert Program.read(file).on_postgres

    lines = [
        line.removeprefix("# ") if " = " in line or "[[" in line else line for line in file.read_text().splitlines()
    ]
    file.write_text("\n".join(lines))
    assert None not in dict(Program.read(file).file).values()

    assert "overwrites nothing" in freezeproof("init", "--program", file.parent, status=2)
    assert "give either" in freezeproof("init", status=2, cwd=tmp_path)
