import os
import shutil
from pathlib import Path

import pytest

from freezeproof_packs.delegation.reference.worker_main import run_script, touch
from freezeproof_packs.delegation.reference.worktrees import Worktree, environment

pytestmark = pytest.mark.needs("git")


@pytest.fixture
def worktree(tmp_path, monkeypatch):
    """With this process where a worker would be. An imported id may be any text."""
    worktree = Worktree.of(tmp_path / "data 文件", "tenant", "../--bare", "--detach ../$HOME")
    worktree.check_out()
    monkeypatch.chdir(worktree.folder)
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    for name, value in environment().items():
        monkeypatch.setenv(name, value)
    return worktree


def test_text_comes_back_as_it_was_written_and_bad_names_lose_nothing(worktree, tmp_path):
    text = "\ufeff第一行\r\n\r\nlast"
    assert touch("write_file", ".gitignore", "*") == touch("write_file", "-f/a b", text) == {}
    for path in ("-f", "-f/a b/c", "字" * 200, "git~1/x"):
        assert touch("write_file", path, "x")["problem"]["code"] == "invalid_request"
    assert touch("write_file", "next", "") == {}
    assert touch("read_file", "-f/a b", "") == {"reply": text}
    assert "+last" in worktree.changes()[1]
    assert [each.name for each in tmp_path.iterdir()] == ["data 文件"]


def test_a_check_out_clears_what_a_kill_left_even_in_a_moved_folder(worktree, tmp_path, monkeypatch):
    touch("write_file", "kept", "Committed.")
    (worktree.folder / "half").write_text("Not committed.")
    (worktree.repository / "worktrees" / worktree.folder.name / "index.lock").touch()
    (worktree.repository / "refs/heads" / f"{worktree.branch}.lock").touch()
    unfinished = worktree.repository / "worktrees/another"
    unfinished.mkdir()
    for name, content in {"locked": "initializing", "gitdir": f"{tmp_path}/another/.git", "commondir": ""}.items():
        (unfinished / name).write_text(content)
    shutil.move(tmp_path / "data 文件", tmp_path / "moved")

    moved = Worktree.of(tmp_path / "moved", "tenant", "../--bare", "--detach ../$HOME")
    monkeypatch.chdir(tmp_path)
    moved.check_out()

    monkeypatch.chdir(moved.folder)
    assert touch("write_file", "more", "") == {}
    assert sorted(each.name for each in moved.folder.iterdir()) == [".git", "kept", "more"]


def test_what_a_script_leaves_is_committed_and_its_links_are_not_followed(worktree, tmp_path):
    (tmp_path / "outside").write_text("Not the task's.")
    with Path(os.devnull).open() as door:
        ran = run_script("echo kept >made; ln -s ../../../outside link; printf 'a\\0'; exit 3", door.fileno())
    assert ran == {"reply": {"status": 3, "output": "a\ufffd"}}
    assert "+kept" in worktree.changes()[1]
    for verb in ("read_file", "write_file"):
        assert touch(verb, "link", "x")["problem"]["detail"] == "the path goes through a link"
    assert (worktree.folder / "link").read_text() == "Not the task's."
