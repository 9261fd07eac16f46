"""Tensors in GPU memory: from PyTorch and CuPy on a GPU, and from a fake CuPy on the emulator."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import oxel
from support import DTYPES, ROOT, contents, noise, python

has_emulator = hasattr(oxel._native, "EmulatedMemory")
needs_emulator = pytest.mark.skipif(not has_emulator, reason="needs the `emulator` feature")
needs_gpu = pytest.mark.skipif(not oxel.devices()["cards"], reason="needs a GPU")
REAL = [pytest.param(name, marks=needs_gpu) for name in ["torch", "cupy"]]


@pytest.fixture(params=[pytest.param("fake_cupy", marks=needs_emulator), *REAL])
def gpu(request, monkeypatch):
    """Returns the functions that move an array to the GPU and back."""
    library = pytest.importorskip(request.param)
    if request.param == "torch":
        return SimpleNamespace(
            up=lambda array: library.from_numpy(array).cuda(),
            down=lambda tensor: tensor.cpu().numpy(),
            library=library,
        )
    monkeypatch.setitem(sys.modules, "cupy", library)
    return SimpleNamespace(up=library.asarray, down=lambda array: array.get(), library=library)


def assert_as_on_the_cpu(gpu, function, array, tensor):
    result = function(tensor)
    assert type(result) is type(tensor)
    assert result.__dlpack_device__() == tensor.__dlpack_device__()
    np.testing.assert_array_equal(gpu.down(result), function(array, device="cpu"), strict=True)


def shrink(image, **options):
    return oxel.resize(image, width=5, **options)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("channels", [(), (1,), (2,), (3,), (4,)])
def test_every_dtype_and_shape_gives_the_cpus_bytes(gpu, dtype, channels):
    array = noise((6, 9, *channels), dtype)
    assert_as_on_the_cpu(gpu, shrink, array, gpu.up(array))


@pytest.mark.parametrize(
    "function",
    [
        lambda image, **options: oxel.blur(image, 1.5, wrap="repeat", **options),
        lambda image, **options: oxel.convolve(image, [1, 2, -1], decimate=True, **options),
        lambda image, **options: oxel.kuwahara(image, radius=2, levels=1, **options),
    ],
)
def test_every_filter_gives_the_cpus_bytes(gpu, function):
    array = noise((6, 9, 4))
    assert_as_on_the_cpu(gpu, function, array, gpu.up(array))


@pytest.mark.parametrize(
    ("view", "is_copied"),
    [
        (lambda image: image, False),
        (lambda image: image[1:, 2:-1], False),
        (lambda image: image[::2], False),
        (lambda image: image[:1, :, :], False),
        (lambda image: image[:, :1, 2:], False),
        (lambda image: image[:, :1, 1:3], True),
        (lambda image: image[:, ::2], True),
        (lambda image: image[..., :2], True),
        (lambda image: image[..., 0], True),
        (lambda image: image.swapaxes(0, 1), True),
    ],
)
def test_a_view_is_copied_only_if_its_pixels_are_not_in_rows(gpu, monkeypatch, view, is_copied):
    copies, packed = [], oxel._arrays.GpuLibrary.packed
    monkeypatch.setattr(
        oxel._arrays.GpuLibrary, "packed", lambda *args: copies.append(1) or packed(*args)
    )
    array = noise((6, 9, 4), np.float32)
    assert_as_on_the_cpu(gpu, shrink, view(array), view(gpu.up(array)))
    assert len(copies) == is_copied


@pytest.mark.parametrize(
    ("function", "shape", "options"),
    [
        (oxel.mip, (7, 9, 4), {"coverage": 0.5}),
        (oxel.mip, (8, 8, 3), {"format": "bc1", "zstd": 3}),
        (oxel.mip, (8, 8), {"data": True}),
        (oxel.mip, (6, 4, 4, 4), {"cube": True}),
        (oxel.pyramid, (8, 8, 2), {}),
        (oxel.env, (4, 8, 3), {"size": 2}),
    ],
)
def test_a_chain_stays_on_the_gpu_and_saves_the_cpus_file(gpu, function, shape, options):
    array = noise(shape)
    tensor = gpu.up(array)
    ours, theirs = function(tensor, **options), function(array, device="cpu", **options)
    for level, expected in zip(ours.levels, theirs.levels, strict=True):
        assert type(level.data) is type(tensor) and level[:4] == expected[:4]
        np.testing.assert_array_equal(gpu.down(level.data), expected.data)
    if ours.format != "bc1":
        np.testing.assert_array_equal(gpu.down(ours.array(1, -1)), theirs.array(1, -1), strict=True)
    ours.save("ours.ktx2")
    theirs.save("theirs.ktx2")
    assert contents("ours.ktx2") == contents("theirs.ktx2")


def test_no_default_reads_a_tensors_pixels(gpu):
    opaque = np.full((4, 4, 4), 255, np.uint8)
    quick = {"format": "etc1s", "quality": "fast", "levels": 1}
    assert oxel.mip(opaque, **quick).format == "etc1s"
    assert oxel.mip(gpu.up(opaque), **quick).format == "etc1s-alpha"
    floats = gpu.up(np.full((4, 4, 4), -1, np.float32))
    assert oxel.mip(floats, format="bc6h").format == "bc6h"
    with pytest.raises(oxel.ArgumentError, match="pass clamp=True"):
        oxel.mip(floats, format="bc1")


@pytest.mark.parametrize(
    ("shape", "options", "expected"),
    [
        ((4, 4, 3), {}, "etc1s"),
        ((4, 4, 4), {}, "etc1s-alpha"),
        ((4, 4, 2), {}, "etc1s-alpha"),
        ((4, 4, 3), {"data": True, "swizzle": "rg01"}, "etc1s-alpha"),
        ((4, 4, 3), {"swizzle": "rgbr"}, "etc1s-alpha"),
        ((4, 4, 3), {"data": True, "output_swizzle": "rrrg"}, "etc1s-alpha"),
        ((4, 4, 4), {"swizzle": "rgb1"}, "etc1s"),
    ],
)
def test_etc1s_has_a_second_slice_if_the_swizzled_texels_need_one(gpu, shape, options, expected):
    array = noise(shape)
    options = {"format": "etc1s", "quality": "fast", "levels": 1, **options}
    ours, theirs = oxel.mip(gpu.up(array), **options), oxel.mip(array, device="cpu", **options)
    assert (ours.format, theirs.format) == (expected, expected)
    np.testing.assert_array_equal(gpu.down(ours.levels[0].data), theirs.levels[0].data)


def test_a_wrong_tensor_is_told_what_is_taken(gpu):
    rgb = gpu.up(noise((6, 9, 3)))
    for call, message in [
        (lambda: oxel.blur(gpu.up(np.zeros((4, 4))), 1), "float16 or float32, not .*float64"),
        (lambda: oxel.blur(rgb.swapaxes(0, 2), 1), "channels come first"),
        (lambda: oxel.mip(rgb, target="web"), "`target` works only in host memory"),
        (lambda: oxel.mip(rgb.reshape(2, 3, 9, 3)), "2 inputs need an array or a cube"),
        (lambda: oxel.normal(rgb), "only in host memory"),
        (lambda: oxel.pack(r=(rgb, "r")), "must be in host memory"),
        (lambda: oxel.blur(rgb, 1, max_pixels=9), "over the limit"),
    ]:
        with pytest.raises(oxel.Error, match=message):
            call()


def test_more_sizes_than_there_are_plans_and_an_emptied_cache(gpu):
    array = noise((1, 40, 2))
    tensor = gpu.up(array)
    for width in [*range(1, 41), 1]:
        assert_as_on_the_cpu(gpu, shrink, array[:, :width], tensor[:, :width])
    oxel.empty_cache()
    assert_as_on_the_cpu(gpu, shrink, array[:, :1], tensor[:, :1])


@needs_emulator
@pytest.mark.skipif(sys.platform != "linux", reason="the stand-in driver is an ELF library")
def test_a_repeated_call_only_launches_and_does_so_on_the_callers_stream(folder):
    source = ROOT / "host/tests/driver/stand_in.rs"
    words = [
        "rustc",
        "--edition=2024",
        "--crate-type=cdylib",
        source,
        "-o",
        folder / "libcuda.so.1",
    ]
    subprocess.run(words, check=True, cwd=ROOT)
    script = """
        import sys, fake_cupy, oxel, pytest
        from support import noise

        sys.modules["cupy"], fake_cupy.on_stand_in = fake_cupy, True
        image = fake_cupy.asarray(noise((64, 64, 4)))
        for stream in [0, 0x5000, 0, 0x5000]:
            fake_cupy.current.ptr = stream
            print("call", file=sys.stderr, flush=True)
            oxel.resize(image, width=24), oxel.blur(image, 2), oxel.mip(image, format="bc7").levels
        print("call", file=sys.stderr, flush=True)
        with pytest.raises(oxel.ArgumentError, match="is on cuda:0, so the work runs there"):
            oxel.blur(image, 2, device="cpu")
        fake_cupy.current.ptr = 2
        with pytest.raises(oxel.ArgumentError, match="per-thread default stream"):
            oxel.blur(image, 2)
    """
    driver = {"CUDA": "13000", "GPUS": "90:3000", "ROOM": "999999999", "FREE": "999999999"}
    driver = {f"STAND_IN_{name}": value for name, value in (driver | {"TRACE": "1"}).items()}
    trace = python(script, LD_LIBRARY_PATH=str(folder), **driver).stderr
    first, _, default, own = [set(call.splitlines()) for call in trace.split("call\n")[1:5]]
    assert {"allocate", "wait"} < first
    assert (default, own) == ({"launch on 0x0"}, {"launch on 0x5000"})


@pytest.mark.parametrize("gpu", REAL, indirect=True)
def test_work_is_ordered_on_a_side_stream_and_the_host_does_not_wait(gpu):
    library, array = gpu.library, noise((256, 256, 4), np.float32)
    source, large = gpu.up(array), gpu.up(np.zeros((8192, 8192), np.float32))
    is_torch = library.__name__ == "torch"
    stream = library.cuda.Stream() if is_torch else library.cuda.Stream(non_blocking=True)
    gpu.down(large[0, :1])

    def queue(products):
        late = source * 0
        for _ in range(products):
            large @ large
        late += source
        return oxel.blur(late, 3) * 1

    with library.cuda.stream(stream) if is_torch else stream:
        # This makes the plan, and fills the library's cache of memory.
        gpu.down(queue(1))
        result = queue(20)
        assert not (stream.query() if is_torch else stream.done)
        result = gpu.down(result)
    np.testing.assert_array_equal(result, oxel.blur(array, 3, device="cpu"))


@pytest.mark.parametrize(("dtype", "opaque"), [*zip(DTYPES, [255, 65535, 1, 1], strict=True)])
def test_pytorch_adds_alpha_and_exports_without_a_gpu(dtype, opaque):
    torch = pytest.importorskip("torch")
    grey = torch.from_numpy(np.array([[7]], dtype))
    library = oxel._arrays._library_of(torch.Tensor)
    assert library.packed(grey, 4).tolist() == [[[7, 7, 7, opaque]]]
    with pytest.raises(oxel.ArgumentError, match="not on DLPack's device type 1"):
        oxel._call.task("blur", {"sigma": 1}).launch(library, grey, 0, "auto", None)


@needs_gpu
@pytest.mark.parametrize("imports", ["oxel, torch", "torch, oxel"])
def test_pytorch_and_oxel_share_a_process_whichever_comes_first(imports):
    pytest.importorskip("torch")
    python(f"""
        import os, sys
        sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)
        import {imports}

        image = torch.rand(64, 64, 4)
        on_the_host = oxel.blur(image, 2, device="cuda")
        assert torch.equal(oxel.blur(image.cuda(), 2).cpu(), on_the_host)
        assert (torch.ones(9, 9).cuda() @ torch.ones(9, 9).cuda()).sum().item() == 729
    """)
