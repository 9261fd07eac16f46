"""Every function gives the bytes of its command."""

import base64
import io
import json
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import oxel
from support import ROOT, command, contents, python

pytestmark = pytest.mark.usefixtures("files")
FACES = [f"face{face}.png" for face in range(6)]
SIX = " ".join(FACES)

CASES = {
    "mip rgba.png -o @.ktx2": lambda: oxel.mip("rgba.png"),
    "mip rgba.png -o @.dds --format bc7 --coverage 0.5 --quality fast": lambda: oxel.mip(
        Path("rgba.png"), format="bc7", coverage=0.5, quality="fast"
    ),
    "mip rgb.png -o @.ktx2 --format bc1 --rdo": lambda: oxel.mip("rgb.png", format="bc1", rdo=True),
    "mip rgb.png -o @.ktx2 --format uastc --zstd=0": lambda: oxel.mip(
        "rgb.png", format="uastc", zstd=False
    ),
    "mip rgba.png -o @.ktx2 --format etc1s": lambda: oxel.mip("rgba.png", format="etc1s"),
    "mip rgba.png -o @.dds --dds-header legacy": lambda: oxel.mip("rgba.png", dds_header="legacy"),
    "mip rgb.png -o @.astc --format astc4x4": lambda: oxel.mip(
        "rgb.png", format="astc4x4", levels=1
    ),
    "mip rgb.png -o @/ --round up --max-size 7": lambda: oxel.mip(
        "rgb.png", round="up", max_size=7
    ),
    "mip grey.png -o @.ktx2 --data --filter kaiser --wrap repeat,mirror --flip-y": lambda: oxel.mip(
        "grey.png", data=True, filter="kaiser", wrap=("repeat", "mirror"), flip_y=True, bleed=False
    ),
    "mip tilt.png -o @.ktx2 --target mobile --role normal --omit zstd,wrap": lambda: oxel.mip(
        "tilt.png", target="mobile", role="normal", omit=["zstd", "wrap"]
    ),
    "mip tilt.png -o @.ktx2 --normal": lambda: oxel.mip("tilt.png", normal=True, format=None),
    "mip grey.png -o @.ktx2 --roughness-from tilt.png": lambda: oxel.mip(
        "grey.png", roughness_from=np.asarray(PIL.Image.open("tilt.png"))
    ),
    f"mip {SIX} -o @.ktx2 --cube": lambda: oxel.mip(FACES, cube=True),
    f"mip {SIX} -o @.ktx2 --array": lambda: oxel.mip(
        np.stack([PIL.Image.open(face) for face in FACES]), array=True
    ),
    "pyramid deep.png -o @/ --levels 3": lambda: oxel.pyramid("deep.png", levels=3),
    "resize rgba.png -o @.png --width 7": lambda: oxel.resize("rgba.png", width=7),
    "resize grey.png -o @.png --size 21x5 --filter mitchell": lambda: oxel.resize(
        oxel.Image.open("grey.png"), size=(21, 5), filter="mitchell"
    ),
    "resize floats.tif -o @.tif --scale 0.3": lambda: oxel.resize("floats.tif", scale=0.3),
    "blur rgb.png -o @.png --sigma 1.5 --color gamma=2.2": lambda: oxel.blur(
        "rgb.png", np.float32(1.5), color="gamma=2.2"
    ),
    "convolve deep.png -o @.png --kernel=-1,3,-1 --kernel-y 0.5,0.5 --decimate": lambda: (
        oxel.convolve("deep.png", np.array([-1, 3, -1]), kernel_y=[0.5, 0.5], decimate=True)
    ),
    "kuwahara rgb.png -o @.png --radius 3 --sectors 4": lambda: oxel.kuwahara(
        "rgb.png", radius=3, sectors=4
    ),
    "normal deep.png -o @.png --strength 3 --flip-green": lambda: oxel.normal(
        "deep.png", strength=3, flip_green=True
    ),
    "pack --r grey.png --g rgb.png:-b --b 0.5 --a rgba.png:a -o @.png": lambda: oxel.pack(
        "grey.png", (np.asarray(PIL.Image.open("rgb.png")), "-b"), 0.5, "rgba.png:a"
    ),
    "pack --r grey.png --g 1 -o @.ktx2 --format bc7": lambda: oxel.mip(
        oxel.pack(r="grey.png", g=1), format="bc7", data=True
    ),
    "env sky.png -o @.ktx2 --size 4 --prefilter ggx --rotate 30": lambda: oxel.env(
        "sky.png", size=4, prefilter="ggx", rotate=30
    ),
    f"env {SIX} -o @.dds --panorama --format rgba16f": lambda: oxel.env(
        oxel.mip(FACES, cube=True), panorama=True, format="rgba16f"
    ),
    "env sky.png -o @.ktx2 --size 8 --target mobile": lambda: oxel.env(
        "sky.png", size=8, target="mobile"
    ),
    "env sky.png -o @.ktx2 --size 8 --format bc1 --rdo": lambda: oxel.env(
        "sky.png", size=8, format="bc1", rdo=True
    ),
    "env --brdf -o @.ktx2 --size 4 --target web": lambda: oxel.brdf(size=4, target="web"),
    "env --brdf -o @.ktx2 --size 4 --zstd": lambda: oxel.brdf(size=4, zstd=True),
    "fractal mandelbrot -o @.png --size 24x16": lambda: oxel.fractal("mandelbrot", size=(24, 16)),
    "fractal mandelbrot -o @.exr --size 9x9 --center -1,0.2 --width 0.5 --precision f64": lambda: (
        oxel.fractal(
            "mandelbrot", size="9x9", center=(-1, 0.2), width=0.5, precision="f64", palette="counts"
        )
    ),
    "fractal julia -o @.png --size 16x16 --c -0.4,0.6 --colors 1,2,3 --passes 3 --tolerance 9 "
    "--offset 7 --iterations 50": lambda: oxel.fractal(
        "julia",
        size=(16, 16),
        c=(-0.4, 0.6),
        colors=(1, 2, 3),
        passes=3,
        tolerance=9,
        offset=7,
        iterations=50,
    ),
    "tessellate --random 5 -o @.json --tolerance 2 --scale 100": lambda: oxel.tessellate(
        random=5, tolerance=2, scale=100
    ),
    "tessellate --random 5 -o @.png --scale 16": lambda: oxel.tessellate(random=5, scale=16),
    "tessellate --random 5 -o @.png --rule curvature --scale 32 --show-vertices": lambda: (
        oxel.tessellate(random=5, rule="curvature", scale=32).preview(show_vertices=True)
    ),
}


@pytest.mark.parametrize("line", CASES)
def test_a_saved_result_is_the_commands_output(line):
    output = next(word for word in line.split() if word.startswith("@"))
    command(line.replace("@", "theirs"))
    CASES[line]().save(output.replace("@", "ours"))
    assert contents(output.replace("@", "ours")) == contents(output.replace("@", "theirs"))


@pytest.mark.parametrize("name", ["rgba.png", "rgb.png", "grey.png", "deep.png", "floats.tif"])
def test_an_array_is_treated_as_the_file_that_it_came_from(name):
    array = np.asarray(PIL.Image.open(name))
    command(f"mip {name} -o theirs.ktx2")
    oxel.mip(array).save("ours.ktx2")
    assert contents("ours.ktx2") == contents("theirs.ktx2")

    command(f"resize {name} -o small.tif --width 5")
    theirs = np.asarray(oxel.Image.open("small.tif"))
    # oxel writes grey floats as three equal channels.
    theirs = theirs[..., 0] if theirs.ndim > array.ndim else theirs
    np.testing.assert_array_equal(oxel.resize(array, width=5), theirs, strict=True)
    np.testing.assert_array_equal(np.asarray(oxel.Image.open(name)), array, strict=True)


@pytest.mark.parametrize("palette", ["ocean", "fire", "forest", "dusk", "grey", "classic"])
def test_each_frame_of_an_animation_is_the_commands(palette):
    motion = "--frames 3 --zoom 4 --c-to 0.1,0.7 --c-turns 0.1 --cycle 0.5"
    command(f"fractal julia -o theirs/ --size 12x8 --palette {palette} {motion}")
    frames = oxel.fractal_frames(
        "julia", 3, size=(12, 8), palette=palette, zoom=4, c_to=[(0.1, 0.7)], c_turns=0.1, cycle=0.5
    )
    for number, frame in enumerate(frames):
        frame.save(f"ours/frame_{number:05}.png")
    assert contents("ours") == contents("theirs")


def without(result, *keys):
    return {key: value for key, value in result.items() if key not in keys}


def write_model():
    uri = "data:image/png;base64," + base64.b64encode(contents("rgb.png")).decode()
    model = {
        "asset": {"version": "2.0"},
        "images": [{"uri": uri}],
        "textures": [{"source": 0}],
        "materials": [{"emissiveTexture": {"index": 0}}],
    }
    Path("model.gltf").write_text(json.dumps(model))


FILE_CASES = {
    "resize rgb.png -o out.exr --width 5": lambda: oxel.run(
        "resize", "rgb.png", "out.exr", width=5
    ),
    "normal deep.png -o out.dds --format bc5": lambda: oxel.run(
        "normal", "deep.png", "out.dds", format="bc5"
    ),
    "pack --g grey.png -o out.ktx2": lambda: oxel.run("pack", None, "out.ktx2", g="grey.png"),
    f"mip {SIX} -o out.dds --cube": lambda: oxel.run("mip", FACES, "out.dds", cube=True),
    "convert in.ktx2 -o out.dds --format bc1": lambda: oxel.convert(
        "in.ktx2", "out.dds", format="bc1"
    ),
    "gltf model.gltf -o out.glb --max-size 8": lambda: oxel.gltf(
        "model.gltf", "out.glb", max_size=8
    ),
}


@pytest.mark.parametrize("line", FILE_CASES)
def test_from_file_to_file_the_bytes_and_the_json_are_the_commands(line):
    write_model()
    command("mip rgb.png -o in.ktx2")
    [theirs] = command(line)
    expected = contents(theirs["output"])
    Path(theirs["output"]).unlink()
    ours = FILE_CASES[line]()
    assert contents(ours["output"]) == expected
    assert ours == {**theirs, "warnings": []}


def test_a_dry_run_and_a_rule_that_skips_write_nothing():
    write_model()
    [theirs] = command("gltf model.gltf -o out.glb --dry-run")
    assert without(oxel.gltf("model.gltf", "out.glb", dry_run=True), "warnings") == theirs
    Path("rules.toml").write_text("[[rule]]\nmatch = 'rgb.*'\nskip = true")
    skipped = oxel.run("mip", "rgb.png", "out.ktx2", rules="rules.toml")
    assert [without(skipped, "warnings")] == command("mip rgb.png -o out.ktx2 --rules rules.toml")
    assert skipped["status"] == "skipped"
    assert not list(Path().glob("out.*"))


def test_descriptions_have_the_commands_json():
    [written] = command("mip rgba.png -o a.ktx2 --format bc3 --zstd")
    assert [oxel.info("a.ktx2")] == command("info a.ktx2")
    assert [oxel.devices()] == command("devices")
    chain = oxel.Chain.open("a.ktx2")
    expected = without(written, "status", "input", "output", "bytes", "bits_per_texel")
    # VK_FORMAT_BC3_SRGB_BLOCK and DXGI_FORMAT_BC3_UNORM_SRGB.
    assert chain.info == {**expected, "device": None, "vulkan_format": 138, "dxgi_format": 78}

    command("mip rgba.png -o b.ktx2")
    [compared] = command("compare a.ktx2 b.ktx2")
    assert oxel.compare(chain, "b.ktx2") == without(compared, "a", "b")
    [same] = oxel.compare("rgb.png", np.asarray(PIL.Image.open("rgb.png")))["levels"]
    assert (same["psnr"], same["max_error"]) == (float("inf"), 0)


def test_a_chain_gives_what_extract_does():
    command("mip rgba.png -o a.ktx2 --format bc7")
    command("extract a.ktx2 -o theirs/")
    command("extract a.ktx2 -o sheet.png")
    chain = oxel.Chain.open("a.ktx2")
    np.testing.assert_array_equal(chain.image(2), PIL.Image.open("theirs/level_2.png"))
    np.testing.assert_array_equal(chain.image(-1), PIL.Image.open("theirs/level_4.png"))
    np.testing.assert_array_equal(chain.contact_sheet(), PIL.Image.open("sheet.png"))
    assert [level[:4] for level in chain.levels[:2]] == [(16, 12, 3, 64), (8, 6, 2, 32)]
    assert contents("a.ktx2").endswith(chain.levels[0].data.tobytes())


def test_harmonics_are_the_commands():
    command("env sky.png --sh sh.json --rotate 20")
    theirs = np.array(json.loads(contents("sh.json"))["coefficients"], np.float32)
    np.testing.assert_array_equal(oxel.harmonics("sky.png", rotate=20), theirs, strict=True)


def test_curves_come_from_an_svg_or_an_array():
    svg = '<svg xmlns="http://www.w3.org/2000/svg"><path d="M0 0Q8 4 16 0" stroke="red"/></svg>'
    Path("arch.svg").write_text(svg)
    for source in ["arch.svg", [[[0, 0], [8, 4], [16, 0]]]]:
        lines = oxel.tessellate(source, tolerance=1)
        assert [line.tolist() for line in lines] == [[[0, 0], [8, 2], [16, 0]]]
    assert len(oxel.tessellate(np.zeros((0, 4, 2)))) == 0


def test_the_manuals_first_example_runs(folder):
    (folder / "docs").mkdir()
    PIL.Image.open(ROOT / "docs/leaves.png").resize((16, 16)).save("docs/leaves.png")
    example = (ROOT / "docs/python.md").read_text("utf-8").split("```python\n")[1].split("```")[0]
    python(example)
    assert oxel.info("leaves.ktx2")["format"] == "bc7"


def test_a_notebook_gets_a_small_png():
    wide = oxel.Image(np.full((10, 4096, 3), 0.5, np.float32))
    shown = PIL.Image.open(io.BytesIO(wide._repr_png_()))
    assert (shown.size, shown.getpixel((9, 1))) == ((1024, 3), (188, 188, 188))
    assert repr(wide) == "<oxel.Image 4096x10, rgba32f linear, alpha weighted>"

    chain = oxel.mip("rgba.png")
    sheet = np.asarray(PIL.Image.open(io.BytesIO(chain._repr_png_())))
    np.testing.assert_array_equal(sheet[:, :16], PIL.Image.open("rgba.png"))
    assert sheet.shape == (12, 16 + 8 + 4 + 2 + 1, 4)
    assert repr(chain) == "<oxel.Chain 16x12, 5 levels, rgba8 srgb, alpha weighted>"
