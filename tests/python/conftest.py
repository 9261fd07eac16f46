"""The tests run against an installed wheel, each in a folder of its own."""

import numpy as np
import PIL.Image
import pytest

from support import noise


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def files():
    """Writes a few images with Pillow, and one with floats."""
    for name, shape in {"rgba": (12, 16, 4), "rgb": (12, 16, 3), "grey": (12, 16)}.items():
        PIL.Image.fromarray(noise(shape)).save(f"{name}.png")
    PIL.Image.fromarray(noise((12, 16), np.uint16)).save("deep.png")
    PIL.Image.fromarray(noise((12, 16), np.float32)).save("floats.tif")
    PIL.Image.fromarray(noise((8, 16, 3))).save("sky.png")
    tilt = noise((12, 16, 3)) // 4 + np.array([96, 96, 192], np.uint8)
    PIL.Image.fromarray(tilt).save("tilt.png")
    for face in range(6):
        PIL.Image.fromarray(noise((4, 4, 3), seed=face)).save(f"face{face}.png")
