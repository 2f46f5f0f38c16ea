"""From a saved file to the verdict of one requirement, under `run --watch`."""

import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import IO

import tomlkit

from benchmarks.speed import commands
from benchmarks.speed.figures import Figure
from benchmarks.speed.options import Options, Spoilt
from benchmarks.speed.sides import Pair, Side

_SERVER = "reference_impl/alternates/domain-typescript/dist/first.js"
_ROW = "domain.crash-before-commit"
_SAVES = 7


def measure(options: Options, sides: Pair[Side]) -> Iterator[Figure]:
    """The backend is the TypeScript domain, already built. Release 0.1.0 had no --watch, so it runs afresh."""
    folder, server = options.work.absolute() / "loop", sides.today.root / _SERVER
    if not server.exists():
        raise Spoilt("it needs the TypeScript domain: run `make alternates`")
    folder.mkdir(parents=True, exist_ok=True)
    source, file = folder / "source.txt", folder / "backend.toml"
    source.write_text("")
    keys = {"name": "loop", "command": ["node", str(server)], "modules": ["domain"], "store": "postgres"}
    file.write_text(tomlkit.dumps({**keys, "sources": [source.name], "env": {"NODE_EXTRA_CA_CERTS": ""}}))

    afresh = [commands.run(folder / "old", [_ROW], f"--backend={file}", python=sides.release.python) for _ in range(3)]
    watched = _after_each_save(sides.today, file, source)
    yield Figure("From a saved file to a verdict: seconds", median(e.seconds for e in afresh), median(watched), 3)


def _after_each_save(side: Side, file: Path, source: Path) -> list[float]:
    command = [str(side.python), "-u", "-m", "freezeproof", "run", "--watch", f"--backend={file}", f"--only={_ROW}"]
    seconds = []
    with subprocess.Popen(command, cwd=file.parent, stdout=subprocess.PIPE, text=True) as watcher:
        assert watcher.stdout
        try:
            for number in range(_SAVES):
                _read_to(watcher.stdout, "Waiting")
                start = time.perf_counter()
                source.write_text(str(number))
                if not (verdict := _read_to(watcher.stdout, _ROW)).startswith("PASS"):
                    raise Spoilt(verdict)
                seconds.append(time.perf_counter() - start)
        finally:
            watcher.send_signal(signal.SIGINT)
            watcher.communicate()
    return seconds


def _read_to(output: IO[str], words: str) -> str:
    for line in output:
        if words in line:
            return line
    raise Spoilt(f"the run ended before it said {words}")
