"""A command destroys nothing, and leaves nothing behind."""

import errno
import io
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import rosenblatt as rb
from rosenblatt.core import threads
from rosenblatt.core.atomic import atomic_write
from rosenblatt.core.errors import SettingError

TABLE = "x,y\n1,0\n2,0\n8,1\n9,1\n"
PREDICT = "predict", "m.json", "a.csv"
COMMAND = sys.executable, "-m", "rosenblatt"


@pytest.fixture(autouse=True)
def _table_and_model(cli):
    Path("a.csv").write_text(TABLE)
    frame = pd.read_csv("a.csv")
    rb.save(rb.Perceptron().fit(frame[["x"]], frame["y"]), "m.json")


def shell(line):
    return subprocess.run(["sh", "-c", f'"$@" {line}', "sh", *COMMAND], capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    "command",
    [
        "train a.csv --target y --out",
        "train a.csv --target y --report",
        "diagnose a.csv --target y --report",
        "predict m.json a.csv --out",
        "export m.json --out",
    ],
)
def test_an_output_replaces_only_a_file_of_its_own_kind(cli, command):
    Path("b.csv").write_text(TABLE)
    assert "--force" in cli(*command.split(), "b.csv", status=2).err
    assert Path("b.csv").read_text() == TABLE
    cli(*command.split(), "b.csv", "--force")
    assert Path("b.csv").read_bytes() != TABLE.encode()
    cli(*command.split(), "b.csv")


@pytest.mark.parametrize(
    ("command", "own"),
    [
        ("train a.csv --target y --report", "<!doctype html>\n<html><body>Made by Rosenblatt, and me</body></html>"),
        ("demo --report", "<html>mine</html>"),
        ("train a.csv --target y --out", '{"notes": "mine", "model": {"format": "rosenblatt-model"}}'),
        ("export m.json --out", "\x08\x07\x12\x07pytorch"),
        ("predict m.json a.csv --out", "name,prediction\nAnn,1\n"),
        ("predict m.json a.csv --out", "x,y,prediction\n1,0,1\n"),
        ("predict m.json a.csv --out", "team,prediction,score\nReds,win,3\n"),
        ("predict m.json a.csv --out", "x,y,prediction,score,checked\n1,0,1,0.5,yes\n"),
    ],
)
def test_somebodys_own_file_of_the_same_format_is_kept(cli, command, own):
    Path("own").write_text(own)
    assert "--force" in cli(*command.split(), "own", status=2).err
    assert Path("own").read_text() == own


@pytest.mark.parametrize("out", ["p.csv", "p.tsv.gz"])
def test_predictions_replace_those_of_another_model(cli, out):
    Path("b.csv").write_text('x,"a, ""b""\nc",=d,prediction\n1,2,3,4\n')
    rb.save(rb.LogisticNeuron().fit(pd.DataFrame({"x": [1, 2, 8, 9]}), [0, 0, 1, 1]), "l.json")
    cli("predict", "m.json", "b.csv", "--out", out)
    cli("predict", "l.json", "b.csv", "--out", out, "--explain")
    cli("predict", "m.json", "b.csv", "--out", out)


def test_a_file_that_another_program_holds_is_named_before_any_work(cli, monkeypatch):
    cli(*PREDICT, "--out", "p.csv")
    real = Path.open

    def as_on_windows(path, mode="r", *args, **options):
        if path.name == "p.csv" and mode != "rb":
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return real(path, mode, *args, **options)

    monkeypatch.setattr(Path, "open", as_on_windows)
    assert "such as Excel, close it" in cli(*PREDICT, "--out", "p.csv", "--force", status=1).err
    assert "such as Excel, close it" in cli("train", "a.csv", "--target", "no", "--out", "p.csv", status=1).err


@pytest.mark.parametrize("command", [PREDICT, ("score", "m.json", "a.csv", "--target", "y")])
def test_a_pipe_that_closes_as_on_windows_ends_quietly(cli, monkeypatch, command):
    class ClosedPipe(io.RawIOBase):
        def writable(self):
            return True

        def write(self, content):
            raise OSError(errno.EINVAL, "Invalid argument")

    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", io.TextIOWrapper(ClosedPipe(), write_through=True))
        assert "Error" not in cli(*command, status=141).err


def test_a_tilde_is_the_home_folder(cli, monkeypatch):
    home = Path("home").absolute()
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    (home / "t.csv").write_text(TABLE)
    assert len(rb.read_table("~/t.csv")) == len(rb.read_table(Path("~/*.csv"))) == 4
    rb.save(rb.train("~/t.csv", "y", out="~/a.json").model, "~/b.json")
    assert rb.load("~/a.json").n_features_in_ == 1
    cli("predict", "~/b.json", "~/t.csv", "--out=~/p.csv")
    assert sorted(path.name for path in home.glob("[!.]*")) == ["a.json", "b.json", "p.csv", "t.csv"]
    with pytest.raises(SettingError, match="is an input"):
        rb.train("~/t.csv", "y", out="~/t.csv", force=True)
    cli(*PREDICT, "--out", "~$nobody.csv")
    assert Path("~$nobody.csv").exists()


def test_no_force_writes_over_an_input(cli):
    os.link("a.csv", "twin.csv")
    assert "is an input" in cli(*PREDICT, "--out", "twin.csv", "--force", status=2).err
    for _ in range(2):
        cli(*PREDICT, "--out", "p.csv.xz")


def test_redirections():
    Path("log.csv").write_text("older\n")
    assert shell("predict m.json a.csv --out /dev/stdout >> log.csv").returncode == 0
    assert Path("log.csv").read_text().startswith("older\nx,y,prediction,score\n1,0,0,")
    done = shell("predict m.json a.csv >> a.csv")
    assert (done.returncode, Path("a.csv").read_text()) == (2, TABLE)
    done = shell("predict m.json a.csv >&-")
    assert (done.returncode, done.stderr) == (1, "Error: Standard output is closed, so the result cannot be written.\n")


def test_a_loop_of_links_gets_one_line(cli):
    Path("loop").symlink_to("loop")
    assert cli(*PREDICT, "--out", "loop", status=1).err == "Error: loop: Too many levels of symbolic links.\n"


def test_a_replaced_file_keeps_its_owner_and_mode():
    path, owner = Path("kept"), (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    path.write_text("older")
    os.chown(path, *owner)
    path.chmod(0o640)
    with atomic_write(path) as file:
        file.write(b"newer")
    status = path.stat()
    assert (path.read_text(), (status.st_uid, status.st_gid), status.st_mode & 0o777) == ("newer", owner, 0o640)


def test_sigterm_removes_the_draft_and_the_copy_of_standard_input():
    scratch = Path("scratch").absolute()
    scratch.mkdir()
    command = [*COMMAND, "predict", "m.json", "-", "--out", "p.csv", "--jobs", "1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | {"TMPDIR": str(scratch)}) as child:
        child.stdin.write(b"x\n" + b"1\n" * 10**7)
        child.stdin.close()
        while not list(Path().glob(".*.part")) and child.poll() is None:
            time.sleep(0.005)
        assert list(scratch.iterdir())
        child.terminate()
        assert child.wait() == 128 + signal.SIGTERM
    assert sorted(map(str, Path().rglob("*"))) == ["a.csv", "m.json", "scratch"]


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000\n"}, 8),
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu.max": "2000000 100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
    ],
)
def test_threads_follow_the_cpu_quota(monkeypatch, tmp_path, files, cores):
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(threads, "_CGROUP", tmp_path)
    monkeypatch.setattr(threads, "_usable_cores", threads._usable_cores.__wrapped__)
    assert [threads.thread_count(n_jobs) for n_jobs in (None, -1, 3)] == [cores, cores, 3]
