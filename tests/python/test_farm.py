"""Batches on worker processes. Everything listens on the loopback address only."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import PIL.Image
import pytest

import oxel
from support import ROOT, command, contents, noise, write_art

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals")


class Farm:
    """A Dask scheduler, and workers that no supervisor restarts, each in a folder of its own."""

    def __init__(self, folder):
        self.folder = folder
        local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
        self.cluster = distributed.LocalCluster(n_workers=0, **local)
        self.client = distributed.Client(self.cluster)
        self.workers = {}

    def add_workers(self, *names, **environment):
        for name in names:
            (self.folder / name).mkdir()
            words = [sys.executable, "-m", "distributed.cli.dask_worker", self.address]
            words += ["--name", name, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny"]
            words += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            self.workers[name] = subprocess.Popen(
                words, cwd=self.folder / name, env=os.environ | environment
            )
        alive = sum(worker.poll() is None for worker in self.workers.values())
        self.client.wait_for_workers(alive, timeout=120)

    @property
    def address(self):
        return self.cluster.scheduler_address

    def kill(self, name):
        """Kills a worker, and returns how many tasks it had."""
        workers = self.client.scheduler_info()["workers"]
        [address] = [address for address in workers if workers[address]["name"] == name]
        tasks = self.client.processing()[address]
        self.workers[name].kill()
        self.workers[name].wait()
        return len(tasks)

    def close(self):
        for worker in self.workers.values():
            worker.kill()
            worker.wait()
        self.client.close()
        self.cluster.close()


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    farm = Farm(tmp_path_factory.mktemp("farm"))
    try:
        farm.add_workers("first", "second")
        yield farm
    finally:
        farm.close()


def state(folder):
    """Returns the last record of each output, without the stamps of the files' times."""
    lines = Path(folder, ".oxel-state.jsonl").read_text().split("\n")
    records = [json.loads(line) for line in lines if line]
    for record in records:
        del record["source"]["stamp"], record["result"]["stamp"]
    return {record["output"]: record for record in records}


def test_a_worker_is_killed_and_the_outputs_and_the_state_are_one_machines(farm):
    write_art(18, side=32)
    Path("rules.toml").write_text("[[rule]]\nmatch = 'props/**'\nmax-size = 16")
    line = "mip art --target mobile --rules rules.toml -o"
    command(f"{line} alone")
    farm.add_workers("frozen")
    # However fast the others are, this one still has tasks when it is killed.
    farm.workers["frozen"].send_signal(signal.SIGSTOP)
    lost = []

    def progress(result, done, total):
        if done == 3:
            lost.extend(farm.kill(name) for name in ["frozen", "second"])

    options = {"target": "mobile", "rules": "rules.toml", "executor": farm.client, "threads": 1}
    assert len(oxel.bake("art", "farmed", progress=progress, **options).written) == 18
    assert lost[0] > 0
    assert contents("farmed") == contents("alone")
    assert state("farmed") == state("alone") and len(state("alone")) == 18

    with distributed.get_task_stream(farm.client) as ran:
        assert len(oxel.bake("art", "farmed", **options).up_to_date) == 18
    assert ran.data == []
    assert {result["status"] for result in command(f"{line} farmed")} == {"up to date"}


@pytest.mark.skipif(not oxel.devices()["cards"], reason="needs a GPU")
def test_workers_with_and_without_a_gpu_make_one_machines_outputs(folder):
    write_art(8, side=768)
    command("mip art --target desktop --quality best --device cpu -o alone")
    mixed = Farm(folder)
    try:
        mixed.add_workers("with")
        mixed.add_workers("without", CUDA_VISIBLE_DEVICES="")
        options = {"target": "desktop", "quality": "best", "executor": mixed.client, "threads": 1}
        written = oxel.bake("art", "farmed", **options).written
    finally:
        mixed.close()
    assert {result["device"].split(":")[0] for result in written} == {"cpu", "cuda"}
    assert contents("farmed") == contents("alone")
    assert state("farmed") == state("alone")


def test_a_task_that_was_seen_before_runs_again(farm):
    write_art(1)
    for _ in range(2):
        assert len(oxel.bake("art", "baked", executor=farm.client).written) == 1
        Path("baked/rock0_albedo.ktx2").unlink()


def test_the_files_that_options_and_rules_name_reach_the_workers(farm):
    Path("art").mkdir()
    tilt = (noise((8, 8, 3)) // 4 + [96, 96, 192]).astype("uint8")
    for name, pixels in [("tilt", tilt), ("art/a_ao", noise((8, 8))), ("art/b", noise((8, 8)))]:
        PIL.Image.fromarray(pixels).save(f"{name}.png")
    Path("rules.toml").write_text("[[rule]]\nmatch = '*_ao.png'\nr = '*_ao.png'\ng = 0.5")
    command("mip art -o alone --rules rules.toml --roughness-from tilt.png")
    oxel.bake("art", "farmed", rules="rules.toml", roughness_from="tilt.png", executor=farm.client)
    assert contents("farmed") == contents("alone") and state("farmed") == state("alone")


def test_failures_and_warnings_come_back_and_only_successes_are_recorded(farm):
    write_art(2)
    Path("art/rock1_albedo.png").rename("art/wall_normal.png")
    Path("art/bad.png").write_text("not an image")
    with (
        pytest.warns(oxel.OxelWarning, match="wall_normal.png is named like"),
        pytest.raises(oxel.BatchError, match="1 of 3 files failed:\n.*bad.png: "),
    ):
        oxel.bake("art", "baked", executor=farm.client)
    assert sorted(state("baked")) == ["rock0_albedo.ktx2", "wall_normal.ktx2"]


def test_the_example_bakes_from_the_command_line(farm):
    write_art(2)
    example = [sys.executable, ROOT / "host/python/examples/farm.py", farm.address, "art", "farmed"]
    printed = subprocess.check_output([*example, "--target", "desktop"], text=True)
    assert printed.count(": written") == 2 and "[2/2]" in printed
    command("mip art -o alone --target desktop")
    assert contents("farmed") == contents("alone")


def test_an_executor_that_does_not_retry_reports_the_lost_task():
    class Doomed(ProcessPoolExecutor):
        def submit(self, function, task, *arguments):
            if "small.png" in task:
                return super().submit(os._exit, 1)
            return super().submit(function, task, *arguments)

    write_art(3)
    # The smallest file comes last.
    PIL.Image.new("L", (1, 1)).save("art/small.png")
    message = "1 of 4 files failed:\n.*small.png: no worker could bake it: BrokenProcessPool"
    with (
        Doomed(1, multiprocessing.get_context("spawn")) as pool,
        pytest.raises(oxel.BatchError, match=message),
    ):
        oxel.bake("art", "baked", executor=pool)
    assert [result["input"] for result in oxel.bake("art", "baked").written] == ["art/small.png"]
