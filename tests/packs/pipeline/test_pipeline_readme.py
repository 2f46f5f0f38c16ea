import os
import re
import signal
import subprocess
import sys

from commands import FREEZEPROOF, ROOT
from freezeproof_packs.pipeline.contracts.contract import CONTRACT

README = (ROOT / "scenarios/freezeproof_packs/pipeline/README.md").read_text("utf-8")


def block(language):
    (found,) = re.findall(rf"```{language}\n(.*?)```", README, re.DOTALL)
    return found


def test_the_example_prints_what_the_readme_says():
    with subprocess.Popen([*FREEZEPROOF, "serve", "--pack", "pipeline"], stdout=subprocess.PIPE, text=True) as server:
        try:
            printed = ""
            while "Ctrl-C" not in printed and (line := server.stdout.readline()):
                printed += line
            env = os.environ | dict(re.findall(r"export (\w+)=(\S+)", printed))
            done = subprocess.run([sys.executable, "-c", block("python")], env=env, capture_output=True, text=True)
        finally:
            server.send_signal(signal.SIGINT)
    assert done.stdout == block("text"), done.stderr


def test_each_acceptance_scenario_has_a_requirement_of_its_own_and_the_trace_agrees():
    named = {number: f"pipeline.{id}" for number, id in re.findall(r"^\| (\d+) \|.*`(.+)` \|$", README, re.MULTILINE)}
    traced = {
        item.id[2:].partition("-")[0]: {each.partition("/")[0] for each in item.clauses}
        for item in CONTRACT.trace.items
        if item.section == "7"
    }

    assert len(set(named.values())) == 11
    assert traced == {number: {id} for number, id in named.items()}
