import os
import re
import signal
import subprocess
import sys

import httpx

from commands import FREEZEPROOF, ROOT


def test_the_example_runs_against_serve_which_has_docs_and_no_controls():
    with subprocess.Popen([*FREEZEPROOF, "serve", "--contract", "2.0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            printed = ""
            while "Ctrl-C" not in printed and (line := server.stdout.readline()):
                printed += line
            exports = dict(re.findall(r"export (\w+)=(\S+)", printed))
            for _ in range(2):  # A second matter, with the set-up already there.
                example = [sys.executable, ROOT / "examples/small_matter.py"]
                done = subprocess.run(example, env=os.environ | exports, capture_output=True, text=True)
                assert done.returncode == 0, done.stdout + done.stderr
                assert all(each in done.stdout for each in ("sixty days", "It is now review_required", "has been told"))
            token = {"authorization": f"Bearer {exports['FREEZEPROOF_TOKEN']}"}
            with httpx.Client(base_url=exports["FREEZEPROOF_URL"], trust_env=False, timeout=60) as http:
                links = re.findall(r'(?:src|href)="([^"]+)"', http.get("/", follow_redirects=True).text)
                assert links
                assert all(link.startswith("/") and http.get(link).status_code == 200 for link in links)
                assert "/v1/domain/admit" in http.get("/openapi.json").json()["paths"]
                assert http.get("/control/describe", headers=token).status_code == 404
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0
