"""A stranger's pack gets a second version and a trace, beside a backend that was frozen at the first."""

import pytest

from commands import report_in

pytestmark = [pytest.mark.slow, pytest.mark.needs("postgres", "toxiproxy")]
TRACE = """\ufeff[source]
path = "The <b>tally</b> design"
split = "model-labelled"

["1/once"]
says = "A key counts once"
clauses = ["acme-tally.crash/counts-once"]

["1/total"]
says = "There is a total, and it is never <i>stale</i>"
fields = ["Tally.total"]
clauses = ["acme-tally.fresh/at-once"]

["2/mail"]
says = "The total is mailed"
status = "omitted"
reason = "It needs a mail server"
"""
ROW = """
["acme-tally.fresh"]
revision = 1
since = "2.0"
situation = "A key is counted"
must_hold = "The tally shows it at once"
clauses.at-once = "The tally shows a key at once"
"""
CHECK = """
@check("acme-tally.fresh")
def it_shows_at_once(s):
    s.call(count(idempotency_key=s.key()))
    s.clause("at-once").expect("the tally is one", s.call(tally()).total, equals=1)
"""


@pytest.fixture
def grown(project):
    project.freeze()
    project.edit("acme_pack-1.0.dist-info/METADATA", "Version: 1.0", "Version: 1.1")
    project.append("acme_pack/requirements.toml", ROW)
    project.append("acme_pack/checks.py", CHECK)
    (project.folder / "acme_pack/trace.toml").write_text(TRACE, newline="\r\n")
    imports = "from freezeproof_contracts.tracing import load_trace\nfrom freezeproof_contracts.values"
    project.edit("acme_pack/__init__.py", "from freezeproof_contracts.values", imports)
    project.edit(
        "acme_pack/__init__.py", "hashes=(),", 'hashes=(), version="2.0", earlier=("1.0",), trace=load_trace(__name__),'
    )
    return project


def test_a_backend_stays_frozen_at_its_version_until_it_describes_the_next(grown):
    printed = grown.run("first", "--grade", "freeze")

    (module,) = report_in(grown.folder / "first")["modules"]
    assert (module["contract_version"], module["readiness"], len(module["requirements"])) == ("1.0", "READY", 2)
    assert [each["status"] for each in module["trace"]["items"]] == ["covered", "changed", "omitted"]
    assert "1 of 3 items of its design document covered, 1 changed and 1 omitted" in printed
    page = (grown.folder / "first/report.html").read_text()
    assert "never &lt;i&gt;stale" in page and "It needs a mail server" in page and "<b>tally" not in page
    assert "changes or omits: 2 of acme-tally 1.0" in (grown.folder / "first/summary.md").read_text()
    grown("gate", "first")
    assert "acme-tally.fresh came with 2.0" in grown.run("none", "--only", "acme-tally.fresh", status=2)

    grown.edit("server/main.py", '"contract_version"', '"module_versions": {"acme-tally": "2.0"}, "contract_version"')
    grown.run("second", "--grade", "freeze")

    (module,) = report_in(grown.folder / "second")["modules"]
    assert (module["contract_version"], module["readiness"], len(module["requirements"])) == ("2.0", "READY", 3)
    assert "frozen at contract 1.0, and the evidence is for 2.0" in grown("gate", "second", status=1)


def test_explain_shows_the_trace_and_a_broken_link_is_a_flaw(grown):
    assert "2 of 3 items of its design document covered" in grown("explain", "acme-tally")
    assert "lacks acme-tally.fresh/at-once; that came with 2.0" in grown("explain", "acme-tally", "--contract", "1.0")
    assert "acme-tally 1/once: A key counts once" in grown("explain", "acme-tally.crash")

    grown.edit("acme_pack/trace.toml", "Tally.total", "Tally.totals")
    assert "broken link: 1/total names Tally.totals" in grown("contracts", "check", "--pack", "acme", status=1)
    assert "1 of 3 items of its design document covered" in grown("explain", "acme-tally")

    grown.edit("acme_pack/trace.toml", 'reason = "It needs a mail server"', "")
    assert "2/mail is omitted, and needs a reason" in grown("explain", "acme-tally", status=2)
