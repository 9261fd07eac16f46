"""Helpers shared by the tests."""

import json
import os
import shlex
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import numpy as np
import PIL.Image

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
SCRIPTS = Path(sysconfig.get_path("scripts"))
# CI points this at the binary that cargo built, which shares no build with the wheel.
COMMAND = os.environ.get("OXEL_UNDER_TEST", SCRIPTS / "oxel")
DTYPES = [np.uint8, np.uint16, np.float16, np.float32]


def noise(shape, dtype=np.uint8, seed=1):
    """Returns random samples over the whole range of an integer, or from 0 to 1."""
    values = np.random.default_rng(seed).random(shape)
    scale = np.iinfo(dtype).max + 1 if np.issubdtype(dtype, np.integer) else 1
    return (values * scale).astype(dtype)


def command(line):
    """Runs the command, and returns each line of its JSON."""
    words = [COMMAND, *shlex.split(line), "--json"]
    done = subprocess.run(words, check=False, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def python(script, **environment):
    """Runs a script in a new process that can import the tests' helpers."""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **environment}
    words = [sys.executable, "-c", textwrap.dedent(script)]
    done = subprocess.run(
        words, check=False, capture_output=True, text=True, env=environment, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done


def contents(path):
    """Returns the bytes of a file, or of each output in a folder."""
    path = Path(path)
    if path.is_file():
        return path.read_bytes()
    files = [file for file in path.rglob("*") if file.is_file()]
    assert files, f"{path} has no files"
    files = [file for file in files if file.name != ".oxel-state.jsonl"]
    return {str(file.relative_to(path)): file.read_bytes() for file in files}


def write_art(count, side=16):
    """Writes a folder of colour maps, some of them in a subfolder."""
    for index in range(count):
        name = f"props/crate{index}_diffuse.png" if index % 3 == 2 else f"rock{index}_albedo.png"
        path = Path("art", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(noise((side, side, 3), seed=index)).save(path)
