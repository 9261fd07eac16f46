"""Each kind of mistake has its exception, which says what to do."""

import pickle
import subprocess
import warnings
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import oxel
from support import SCRIPTS, contents, noise

pytestmark = pytest.mark.usefixtures("files")
RGB = noise((6, 10, 3))
Argument = oxel.ArgumentError

MISTAKES = [
    (lambda: oxel.blur(RGB / 255, 1), Argument, "uint8, uint16, float16 or float32, not float64"),
    (lambda: oxel.blur(RGB.astype(np.int16), 1), Argument, "not int16"),
    (lambda: oxel.blur(RGB > 9, 1), Argument, "not bool"),
    (lambda: oxel.blur(RGB.astype(np.complex64), 1), Argument, "not complex64"),
    (lambda: oxel.blur(RGB.astype("datetime64[s]"), 1), Argument, "not datetime64"),
    (lambda: oxel.blur(RGB.transpose(2, 0, 1), 1), Argument, "channels come first"),
    (lambda: oxel.blur(RGB[None], 1), Argument, r"\(height, width\) or .*not \[1, 6, 10, 3\]"),
    (lambda: oxel.blur(RGB[:0], 1), Argument, "no pixels"),
    (lambda: oxel.blur(PIL.Image.fromarray(RGB), 1), TypeError, "NumPy array.*not PIL.Image"),
    (lambda: oxel.blur(RGB, -1), Argument, "sigma must be from 0"),
    (lambda: oxel.blur(RGB, 1, device="gpu"), Argument, "did you mean `cuda`"),
    (lambda: oxel.blur(RGB, 1, threads=0), Argument, "`threads` must be at least 1"),
    (lambda: oxel.resize(RGB), Argument, "needs a size"),
    (lambda: oxel.resize(RGB, widht=3), TypeError, "'widht'. Did you mean 'width'"),
    (lambda: oxel.resize(RGB, width=2.5), Argument, "whole number"),
    (lambda: oxel.resize(RGB, width=True), Argument, "needs a value"),
    (lambda: oxel.resize(RGB, width=3, scale=2), Argument, "cannot be used with"),
    (lambda: oxel.resize(RGB, scale=9, max_pixels=99), oxel.LimitError, "max_pixels raises it"),
    (lambda: oxel.blur(np.broadcast_to(RGB[:1, :1], (10**5, 10**5, 3)), 1), oxel.LimitError, "lim"),
    (lambda: oxel.convolve(RGB, np.ones((3, 3))), Argument, "separable"),
    (lambda: oxel.mip(RGB, format="png"), Argument, "expected one of .*bc7"),
    (lambda: oxel.mip(RGB, max_size=0), Argument, "`max_size` must be at least 1"),
    (lambda: oxel.mip(RGB, format="bc7"), Argument, "^<array>: 10x6 .*pass fit="),
    (lambda: oxel.mip(RGB, bleed="no"), Argument, "takes no value"),
    (lambda: oxel.mip([RGB, RGB]), Argument, "2 inputs need an array or a cube"),
    (lambda: oxel.mip([RGB, RGB[1:]], array=True), Argument, "^<array 2>: "),
    (lambda: oxel.mip([], array=True), Argument, "empty"),
    (lambda: oxel.mip("gone.png"), FileNotFoundError, "gone.png"),
    (lambda: oxel.mip("damaged.png"), oxel.DecodeError, "damaged.png"),
    (lambda: oxel.mip(RGB).save("rgb.png/a.ktx2"), OSError, "rgb.png/a.ktx2"),
    (lambda: oxel.mip(RGB).save("a.png"), Argument, "use a .ktx2"),
    (lambda: oxel.mip(RGB).save("a.ktx2", zstd=23), Argument, "1 to 22"),
    (lambda: oxel.mip(RGB).save("a.dds", zstd=3), Argument, "`zstd` is for KTX2"),
    (lambda: oxel.mip(RGB).image(9), IndexError, "no level 9"),
    (lambda: oxel.mip(RGB).array(0, 1), IndexError, "no layer 1"),
    (lambda: oxel.mip("rgb.png", format="bc1").array(), Argument, "`image` decodes it"),
    (lambda: oxel.pack(), Argument, "`size`"),
    (lambda: oxel.pack(r=RGB), Argument, "name one"),
    (lambda: oxel.pack(r="grey.png", format="bc7"), TypeError, "'format'"),
    (lambda: oxel.env(RGB), Argument, "10x6"),
    (lambda: oxel.env("sky.png", prefilter="phong"), Argument, "one of none, ggx"),
    (lambda: oxel.fractal("mandelbrot", c=(0, 0)), Argument, "only a Julia set"),
    (lambda: oxel.fractal("julia", palette="fire", colors=(1, 2, 3)), Argument, "classic"),
    (lambda: oxel.fractal_frames("julia", 0), Argument, "1 to 100000 frames"),
    (lambda: oxel.tessellate(np.zeros((3, 5, 2))), Argument, "2 to 4 control points"),
    (lambda: oxel.tessellate([[[0, 0], [np.nan, 0]]]), Argument, "curve 0"),
    (lambda: oxel.tessellate(random=9, max_vertices=9), oxel.LimitError, "max_vertices raises"),
    (lambda: oxel.run("mips", "rgb.png", "a.ktx2"), Argument, "did you mean `mip`"),
    (lambda: oxel.run("mip", "gone.png", "a.dds", dry_run=True), FileNotFoundError, "gone.png"),
    (lambda: oxel.fractal_frames("julia", 2), Argument, "needs `zoom`, `c_to`, `c_turns` or"),
    (lambda: oxel.tessellate(random=1, max_pixels=9).save("a.png"), oxel.LimitError, "a.png: "),
    (lambda: oxel.run("blur", "rgb.png", "rgb.png", sigma=1), Argument, "would be overwritten"),
    (lambda: oxel.bake(".", "baked", rules="gone.toml"), FileNotFoundError, "gone.toml"),
]


@pytest.mark.parametrize(("call", "kind", "message"), MISTAKES)
def test_a_mistake_raises_its_kind(call, kind, message):
    Path("damaged.png").write_bytes(contents("rgb.png")[:60])
    before = contents(".")
    with pytest.raises(kind, match=message) as raised:
        call()
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
    assert contents(".") == before


SHARED_MISTAKES = {
    "mip rgb.png -o a.dds --format dxt5": lambda: oxel.mip(RGB, format="dxt5"),
    "mip rgb.png -o a.dds --target ios": lambda: oxel.mip(RGB, target="ios"),
    "mip rgb.png -o a.dds --max-size big": lambda: oxel.mip(RGB, max_size="big"),
    "mip rgb.png -o a.dds --data --color srgb": lambda: oxel.mip(RGB, data=True, color="srgb"),
    "mip rgb.png -o a.dds --threads 0": lambda: oxel.mip(RGB, threads=0),
    "mip rgb.png -o out --container ktx": lambda: oxel.bake("rgb.png", "out", container="ktx"),
    "env sky.png -o a.dds --prefilter gxg": lambda: oxel.env("sky.png", prefilter="gxg"),
    "fractal julia -o a.png --palette fier": lambda: oxel.fractal("julia", palette="fier"),
    "fractal julia -o a.png --frames 2": lambda: oxel.fractal_frames("julia", 2),
    "tessellate --random 1 -o a.svg --scale 0": lambda: oxel.tessellate(random=1, scale=0),
    "tessellate --random 1 -o a.dxf": lambda: oxel.tessellate(random=1).save("a.dxf"),
}


@pytest.mark.parametrize("line", SHARED_MISTAKES)
def test_a_mistake_has_the_commands_words(line):
    words = [SCRIPTS / "oxel", *line.split()]
    printed = subprocess.run(words, check=False, capture_output=True, text=True).stderr
    with pytest.raises(Argument) as raised:
        SHARED_MISTAKES[line]()
    assert printed.replace("`--", "`").replace("-", "_") == f"oxel: {raised.value}\n"


@pytest.mark.skipif(bool(oxel.devices()["cards"]), reason="needs a machine with no GPU")
def test_a_missing_gpu_is_an_error_only_if_it_was_asked_for():
    for call in [
        lambda: oxel.blur(RGB, 1, device="cuda"),
        lambda: oxel.bake(".", "o", device="cuda"),
    ]:
        with pytest.raises(oxel.GpuError, match="^device='cuda': "):
            call()
    assert oxel.blur("rgb.png", 1).device == "cpu"


def test_a_warning_points_to_the_caller_every_time():
    Path("rgb.png").rename("wall_normal.png")
    Path("empty.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')
    for call, message in [
        (lambda: oxel.mip("wall_normal.png"), "pass normal=True"),
        (lambda: oxel.mip("rgba.png", format="rgb9e5"), "rgb9e5 cannot hold the alpha"),
        (lambda: oxel.mip("grey.png", format="astc4x4", rdo=1), "`rdo` is ignored"),
        (lambda: oxel.Image.open("rgba.png").save("a.jpg"), "a.jpg cannot hold alpha"),
        (lambda: oxel.tessellate("empty.svg"), "empty.svg has no visible shapes"),
    ] * 2:
        with pytest.warns(oxel.OxelWarning, match=message) as caught:
            call()
        assert [warning.filename for warning in caught] == [__file__]


def test_a_warning_can_be_made_an_error():
    with warnings.catch_warnings(action="error"), pytest.raises(oxel.OxelWarning):
        oxel.mip("rgba.png", format="rgb9e5")
