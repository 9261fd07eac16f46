"""The package as a whole: its command, its types, and how it shares a process."""

import ctypes
import inspect
import os
import signal
import subprocess
import sys
import threading
import time
import typing
from concurrent.futures import ThreadPoolExecutor

import pytest

import oxel
from oxel import _native, _options
from support import SCRIPTS, command, contents, noise, python

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


@pytest.mark.usefixtures("files")
def test_the_wheel_has_the_command():
    def run(*words):
        return subprocess.run(
            [SCRIPTS / "oxel", *words], check=False, capture_output=True, text=True
        )

    assert run("--version").stdout == f"oxel {oxel.__version__}\n"
    assert run("mip", "rgba.png", "-o", "ours.ktx2").stdout.startswith("ours.ktx2: 16x12")
    command("mip rgba.png -o theirs.ktx2")
    assert contents("ours.ktx2") == contents("theirs.ktx2")
    missing = run("mip", "gone.png", "-o", "a.ktx2")
    assert (missing.returncode, missing.stderr.count("\n")) == (1, 1)
    assert run("mip", "--no-such-flag").returncode == 2


def test_importing_loads_no_array_library():
    python("import sys, oxel; assert not {'numpy', 'torch', 'cupy'} & set(sys.modules)")


@pytest.mark.skipif(sys.platform != "linux", reason="only ELF shares symbols between libraries")
def test_the_module_exports_only_its_entry_point():
    assert not hasattr(ctypes.CDLL(_native.__file__), "cuInit")
    words = ["nm", "--dynamic", "--defined-only", "--format=just-symbols", _native.__file__]
    assert subprocess.check_output(words, text=True).split() == ["PyInit__native"]


@pytest.mark.parametrize(
    ("name", "typed", "positional"),
    [
        ("mip", _options.Mip, []),
        ("pyramid", _options.Pyramid, []),
        ("resize", _options.Resize, []),
        ("blur", _options.Pixels, ["sigma"]),
        ("convolve", _options.Convolve, ["kernel"]),
        ("kuwahara", _options.Kuwahara, []),
        ("normal", _options.NormalMap, []),
        ("pack", _options.Pack, ["r", "g", "b", "a"]),
        ("env", _options.Env, []),
        ("convert", _options.Convert, []),
        ("gltf", _options.Gltf, []),
    ],
)
def test_the_types_list_every_option_and_choice(name, typed, positional):
    def literals(hint):
        if typing.get_origin(hint) is typing.Literal:
            return set(typing.get_args(hint))
        return set().union(*map(literals, typing.get_args(hint)))

    hints = typing.get_type_hints(typed)
    settings = {key.replace("-", "_"): value for key, value in _native.options(name, True).items()}
    assert {*hints, *positional} == {*settings, "device", "threads", "max_pixels"}
    for key, choices in settings.items():
        # Any text is a format, and glTF has one target.
        if choices and key != "format" and (name, key) != ("gltf", "target"):
            assert literals(hints[key]) == set(choices), key


def test_everything_public_has_a_docstring():
    names = set(oxel.__all__) - {"__version__"}
    assert [name for name in names if not inspect.getdoc(getattr(oxel, name))] == []


LONG_WORK = {
    "fractal": "oxel.fractal('mandelbrot', size=(16, 10**6), center=(-0.75, 1e-5), width=1e-11, "
    "iterations=10**5, device='cpu')",
    "encoder": "oxel.mip(image, format='astc4x4', quality='best', device='cpu', threads=1)",
    "batch": "oxel.bake('art', 'baked', format='astc4x4', quality='best', device='cpu', threads=1)",
}


@posix
@pytest.mark.parametrize("work", LONG_WORK)
def test_ctrl_c_stops_long_work(work):
    python(f"""
        import os, signal, threading, time, numpy, oxel
        from support import noise

        signal.signal(signal.SIGINT, signal.default_int_handler)
        image = numpy.tile(noise((64, 64, 4)), (16, 16, 1))
        if {work == "batch"}:
            oxel.Image(image).save("art/a.tga")
        threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            {LONG_WORK[work]}
        except KeyboardInterrupt:
            # In CI's build, each would take the CPU for a quarter of an hour or more.
            assert time.process_time() < 60
            assert not os.path.exists("baked/a.ktx2")
            assert oxel.mip(image[:4, :4], device="cpu", threads=1).width == 4
        else:
            raise AssertionError("the work ran to its end")
    """)


@posix
def test_ctrl_c_ends_the_command():
    words = [SCRIPTS / "oxel", "kuwahara", "-", "-o", "-", "--raw", "2x2"]
    # A process that was started in the background ignores the signal, and so would its child.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(words, **pipes) as run:
        run.stdin.write(bytes(16))
        run.stdin.flush()
        assert len(run.stdout.read(16)) == 16
        run.send_signal(signal.SIGINT)
        assert run.wait(60) == -signal.SIGINT


@posix
def test_other_threads_run_during_a_call():
    # The call cannot return until another thread has written to the pipe.
    oxel.Image(noise((4, 4))).save("a.png")
    os.mkfifo("pipe.png")

    def feed():
        with open("pipe.png", "wb") as pipe:
            time.sleep(0.1)
            pipe.write(contents("a.png"))

    feeder = threading.Thread(target=feed)
    feeder.start()
    assert oxel.resize("pipe.png", width=2).height == 2
    feeder.join()


def test_threads_share_the_pool_and_get_their_own_results():
    images = [noise((40, 40, 4), seed=seed) for seed in range(24)]
    with ThreadPoolExecutor(6) as threads:
        together = list(threads.map(lambda image: oxel.blur(image, 2).tobytes(), images))
    assert together == [oxel.blur(image, 2).tobytes() for image in images]


@posix
def test_a_forked_process_can_use_oxel():
    python("""
        import os, oxel
        from support import contents, write_art

        def work(name):
            oxel.bake("art", name, format="bc1", device="cpu")
            oxel.bake("art", name + "-none", target="web", dry_run=True)
            oxel.resize("art/rock0_albedo.png", scale=4, device="cpu").save(name + "/large.png")

        write_art(3, side=64)
        work("parent")
        if (child := os.fork()) == 0:
            work("child")
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
        assert contents("child") == contents("parent")
    """)
