import os
import re
import shlex
import subprocess

import pytest

from commands import FREEZEPROOF, ROOT


@pytest.mark.slow
def test_the_example_prints_what_the_readme_says():
    readme = (ROOT / "scenarios/freezeproof_packs/delegation/README.md").read_text()
    serve, script, shown = re.findall(r"```\w+\n(.*?)```", readme.partition("## An example")[2], re.DOTALL)[:3]
    with subprocess.Popen([*FREEZEPROOF, *shlex.split(serve)[1:]], stdout=subprocess.PIPE, text=True) as server:
        try:
            printed = ""
            while "Ctrl-C" not in printed and (line := server.stdout.readline()):
                printed += line
            exports = "".join(re.findall(r"export .*\n", printed))
            env = os.environ | {"no_proxy": "*"}
            assert subprocess.check_output(["sh", "-c", exports + script], text=True, env=env) == shown
        finally:
            server.terminate()
