import re
import subprocess

import pytest

from commands import ROOT
from freezeproof import UsageError
from freezeproof._review.status import read_status

WAIVER = '[[waivers]]\ncovers = "domain.upgrade"\nowner = "A"\nreason = "B"\nexpires = 2030-01-01\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[modules.domain]\nmodule_detail_freeze = "frozen"', "'NOT_YET' or 'FROZEN'"),
        ('[modules.domain]\nmodule_detail_freeze = "FROZEN"', "needs reviewer, date"),
        ('[module.domain]\nmodule_detail_freeze = "FROZEN"', "did you mean modules"),
        ('format = "freezeproof.status/2"\nnew = 1', "format: it is freezeproof.status/2, .* a later release"),
        (WAIVER.replace("upgrade", "upgrad"), "number 1, for domain.upgrad: .*did you mean domain.upgrade"),
        (WAIVER.replace("upgrade", "upgrade/absent"), "for domain.upgrade/absent: .* no such clause"),
        (WAIVER + WAIVER.replace('"A"', '" "'), "number 2, for domain.upgrade: owner"),
        (WAIVER.replace("expires", "expiry"), "for domain.upgrade: expires: Field required; expiry"),
        (WAIVER.replace("2030-01-01", '"soon"'), "for domain.upgrade: expires"),
        (WAIVER.replace("2030-01-01", "0"), "expires: give a date"),
        (WAIVER.replace("[[waivers]]", "[waivers]"), "double brackets"),
        ("\n", "names no module"),
    ],
)
def test_a_slip_in_the_status_file_is_refused_and_ungates_nothing(tmp_path, text, cause):
    (tmp_path / "freeze.toml").write_text(text)
    with pytest.raises(UsageError, match=cause):
        read_status(tmp_path / "freeze.toml")


def test_the_workflows_use_actions_that_run_on_node_24():
    first = {"checkout": 5, "setup-python": 6, "setup-go": 6, "upload-artifact": 6, "download-artifact": 7}
    files = [*ROOT.glob(".github/workflows/*.yml"), *ROOT.glob("docs/*.md"), ROOT / "README.md"]
    used = {each for file in files for each in re.findall(r"uses: actions/([\w-]+)@v(\d+)", file.read_text())}
    assert used
    assert [name for name, major in used if int(major) < first[name]] == []


@pytest.mark.needs("actionlint")
def test_the_workflows_pass_actionlint():
    workflows = list(ROOT.glob(".github/workflows/*.yml"))
    done = subprocess.run(["actionlint", *workflows], capture_output=True, text=True)
    assert workflows
    assert done.returncode == 0, done.stdout + done.stderr
