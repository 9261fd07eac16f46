"""Batches on this machine."""

import pickle
import threading
from pathlib import Path

import pytest

import oxel
from support import command, contents, write_art


def counts(summary):
    return len(summary.written), len(summary.up_to_date), len(summary.failed)


def test_a_batch_is_the_commands_and_shares_its_state():
    write_art(4)
    Path("rules.toml").write_text("[[rule]]\nmatch = 'props/**'\nmax-size = 8")
    options = {"target": "desktop", "rules": "rules.toml", "container": "dds"}
    line = "mip art -o baked --target desktop --rules rules.toml --container dds"
    theirs = sorted(command(line), key=lambda result: result["input"])
    expected = contents("baked")
    assert counts(oxel.bake("art", "baked", **options)) == (0, 4, 0)

    summary = oxel.bake(["art"], Path("baked"), force=True, **options)
    assert summary.results == [{**result, "warnings": []} for result in theirs]
    assert contents("baked") == expected
    assert {result["status"] for result in command(line)} == {"up to date"}


def test_any_command_runs_as_a_batch_and_a_dry_run_writes_nothing():
    write_art(2)
    listed = oxel.bake("art", "ours", command="blur", sigma=1, dry_run=True)
    assert [result["flags"] for result in listed.written] == [["--sigma=1"]] * 2
    assert not Path("ours").exists()
    oxel.bake("art", "ours", command="blur", sigma=1)
    command("blur art -o theirs --sigma 1")
    assert contents("ours") == contents("theirs")


def test_a_failure_is_raised_once_the_rest_is_baked():
    write_art(3)
    Path("art/bad.png").write_text("not an image")
    seen = []

    def progress(result, done, total):
        seen.append((done, total, threading.current_thread()))

    with pytest.raises(oxel.BatchError, match="1 of 4 files failed:\n  art/bad.png: ") as raised:
        oxel.bake("art", "baked", progress=progress)
    assert counts(pickle.loads(pickle.dumps(raised.value)).summary) == (3, 0, 1)
    assert len(contents("baked")) == 3
    assert seen == [(done, 4, threading.current_thread()) for done in [1, 2, 3, 4]]


def test_an_exception_in_the_callback_ends_the_batch_and_the_next_run_completes_it():
    write_art(6)
    with pytest.raises(ZeroDivisionError):
        oxel.bake("art", "baked", threads=1, progress=lambda *_: 1 / 0)
    done = len(contents("baked"))
    assert done >= 1
    assert counts(oxel.bake("art", "baked")) == (6 - done, done, 0)
