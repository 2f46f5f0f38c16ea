"""A worker on PostgreSQL."""

import sys

import pytest

from commands import report_in, rows_in
from in_process import freezeproof
from program_files import harmed, outcomes, verdicts, worker

pytestmark = [pytest.mark.slow, pytest.mark.needs("postgres")]
CALL = "call pay POST /charges"
WATCH = "SELECT state, (SELECT count(*) FROM payments) AS paid FROM jobs WHERE name = 'order';"


def crash(file, *arguments, status=0):
    return freezeproof("crash", file, "--jobs=3", *arguments, status=status, cwd=file.parent)


def listed(printed):
    return [line.removeprefix("kill after ") for line in printed.splitlines() if line.startswith("kill after ")]


@pytest.mark.long
def test_heartbeats_are_learnt_and_a_double_charge_is_found_at_each_point_that_has_one(tmp_path):
    printed = crash(worker(tmp_path, "beats", "keyless"), status=1)

    assert len(outcomes(tmp_path / "evidence")) == 12
    assert harmed(tmp_path / "evidence") == dict.fromkeys(
        [
            f"kill after {CALL}",
            "kill before commit to payments",
            "kill after commit to payments",
            "kill before commit to jobs #2",
            f"lost reply to {CALL}",
            "lost answer to commit to payments",
        ],
        "done twice",
    )
    assert "Left out: commit to beats" in printed
    assert "commit to beats" in (tmp_path / "evidence/report.html").read_text()


def test_work_that_looks_like_a_periodic_job_is_blocked_until_watch_tells_them_apart(tmp_path):
    assert "Give `watch`" in crash(worker(tmp_path, "periodic"), "--list", status=3)

    printed = crash(worker(tmp_path, "periodic", "beats", watch=WATCH), "--list")

    steps = ["commit (state: todo → running)", CALL, "commit (paid: 0 → 1)", "commit (state: running → done)"]
    assert listed(printed) == steps
    assert "Left out: commit to jobs" in printed and "Left out: commit to beats" in printed


def test_each_jobs_step_has_one_name_and_what_a_client_writes_is_no_step(tmp_path):
    insert = "INSERT INTO jobs (name) VALUES ('b')"
    enqueue = f"import psycopg; psycopg.connect('{{postgres}}', autocommit=True).execute({insert!r})"
    keys = {"watch": "SELECT id, state FROM jobs", "done": "SELECT bool_and(state = 'done') FROM jobs"}

    printed = crash(worker(tmp_path, "beats", client=[sys.executable, "-c", enqueue], **keys), "--list")

    changes = [f"commit (state: {each}) #{n}" for n in (1, 2) for each in ("todo → running", "running → done")]
    assert [each for each in listed(printed) if each != CALL] == changes


def test_work_that_shares_a_table_with_a_heartbeat_is_not_left_out_in_silence(tmp_path):
    assert "`commit to events` did real work" in crash(worker(tmp_path, "shares-a-table"), "--list", status=3)


@pytest.mark.parametrize(
    ("habits", "point", "outcome"),
    [
        (["shares-a-path", "keyless"], f"kill after {CALL}", "done twice"),
        (["shares-a-path"], f"kill after {CALL}", "fine"),
        (["mails-late"], f"kill after {CALL}", "fine"),
        (["locks"], "kill after commit to jobs #2", "stuck"),
    ],
)
def test_what_goes_on_around_the_work_neither_hides_harm_nor_passes_for_it(tmp_path, habits, point, outcome):
    file = worker(tmp_path, *habits, recover_seconds=2 if outcome == "stuck" else 30)

    crash(file, "--only", point, status=outcome != "fine")

    assert outcomes(tmp_path / "evidence") == {point: outcome}


def test_another_value_with_nothing_to_judge_it_by_is_blocked(tmp_path):
    file = worker(tmp_path, "no-calls", "adds", services=None, env={"DATABASE_URL": "{postgres}", "PAY": ""})

    printed = crash(file, "--only=kill after commit to accounts", status=3)

    assert "accounts.balance holds 200, where in a normal run it holds 100" in printed


def test_a_change_is_named_by_the_transactions_own_snapshot_and_a_failed_commit_is_no_step(tmp_path):
    overlapping = """import psycopg
def begin(level="SERIALIZABLE"):
    db = psycopg.connect("{postgres}")
    db.execute("SET TRANSACTION ISOLATION LEVEL " + level + "; SELECT count(*) FROM payments")
    return db
idle, first, second = begin("REPEATABLE READ"), begin(), begin()
first.execute("INSERT INTO payments VALUES (1)")
second.execute("INSERT INTO payments VALUES (1)")
first.commit()
try:
    second.commit()
except psycopg.errors.SerializationFailure:
    idle.execute("UPDATE jobs SET state = 'done'")
    idle.commit()
"""
    keys = {"command": [sys.executable, "-c", overlapping], "watch": WATCH}

    printed = crash(worker(tmp_path, **keys), "--list")

    assert listed(printed) == ["commit (paid: 0 → 1)", "commit (state: todo → done)"]
    assert printed.count("kill before") == 2


def test_a_commit_that_cannot_be_held_blocks_every_promise(tmp_path):
    crash(worker(tmp_path, "procedure"), "--only=kill before call*", status=3)

    assert all(
        "a commit to payments was seen only afterwards" in row["reason"]
        for row in rows_in(tmp_path / "evidence").values()
    )


def test_a_second_database_blocks_the_run(tmp_path):
    assert "made another database" in crash(worker(tmp_path, "second-database", watch=WATCH), "--list", status=3)


def test_rows_decide_where_there_is_nothing_else_to_go_by(tmp_path):
    keys = {"services": None, "env": {"DATABASE_URL": "{postgres}", "PAY": ""}, "watch": WATCH}

    printed = crash(worker(tmp_path, "no-calls", "records-again", "beats", **keys), "--only=kill*paid*", status=1)

    assert list(outcomes(tmp_path / "evidence").values()) == ["fine", "done twice"]
    assert "payments has 2 rows" in printed


def test_beside_a_service_a_difference_in_rows_is_told_and_a_promise_judges_it(tmp_path):
    point = "--only=kill after*paid*"
    printed = crash(worker(tmp_path, "records-again", watch=WATCH), point)
    assert "fine, but payments has 2 rows" in printed

    promises = [
        {"name": "recorded", "sql": "SELECT sum(job)::numeric FROM payments", "equals": 1},
        {"name": "ended", "sql": "SELECT bool_and(state = 'done') FROM jobs"},
        {"name": "named", "sql": "SELECT name, id FROM jobs", "equals": [["order", 1]]},
    ]
    crash(worker(tmp_path, "records-again", watch=WATCH, promises=promises), point, status=1)
    assert {name for name, verdict in verdicts(tmp_path / "evidence").items() if verdict != "PASS"} == {"recorded"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"done": "SELEC 1"}, "done: syntax error"),
        ({"done": "SELECT count(*) FROM jobs"}, "done: it must give true or false"),
        ({"done": "DELETE FROM jobs RETURNING true"}, "done: cannot execute DELETE"),
        ({"watch": "SELECT stat FROM jobs"}, 'watch: column "stat" does not exist'),
        ({"watch": "SELECT state FROM job"}, 'watch: relation "job" does not exist'),
        ({"after_kill": "UPDATE jobs SET leese = now()"}, 'after_kill: column "leese"'),
        ({"promises": [{"name": "p", "sql": "SELECT 1 FROM paymnts"}]}, 'promises.0.sql: relation "paymnts"'),
    ],
)
def test_a_bad_query_is_wrong_usage_and_names_its_key(tmp_path, keys, message):
    assert message in crash(worker(tmp_path, **{"watch": WATCH, **keys}), status=2)
    assert not (tmp_path / "evidence").exists()


@pytest.mark.long
@pytest.mark.needs("toxiproxy")
def test_freeze_grade_finds_what_only_a_stall_shows(tmp_path):
    file = worker(tmp_path, "looks-first", watch=WATCH)

    crash(file, "--grade=freeze", "--only=*call*", status=1)

    folder, found = tmp_path / "evidence", outcomes(tmp_path / "evidence")
    assert harmed(folder) == dict.fromkeys(["stall after call pay GET /charges", f"stall before {CALL}"], "done twice")
    assert found[f"error after {CALL}"] == found[f"kill before {CALL}, then kill after {CALL}"] == "fine"
    runs = {run["task"]["point"]: run for run in report_in(folder)["requirements"][0]["checks"][0]["runs"]}
    assert [each["driver"] for each in runs[f"lost reply to {CALL}"]["faults"]] == ["toxiproxy"]
    assert [each["kind"] for each in runs[f"kill before {CALL}, then kill after {CALL}"]["faults"]] == ["kill", "kill"]
    freezeproof("verify", folder)
