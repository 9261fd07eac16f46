"""What a type checker must accept and reject. mypy reads this file, and nothing runs it.

An ignored error that no longer occurs is itself an error.
"""

from pathlib import Path
from typing import assert_type

import numpy as np
from numpy.typing import NDArray

import oxel


def use(array: NDArray[np.uint8], image: oxel.Image) -> None:
    assert_type(oxel.resize(array, width=512), NDArray[np.uint8])
    assert_type(oxel.blur(Path("a.png"), 2, wrap=("repeat", "clamp")), oxel.Image)
    assert_type(oxel.convolve(image, np.ones(3)), oxel.Image)
    assert_type(oxel.mip([array, image], array=True, format="bc7", coverage=0.5), oxel.Chain)
    assert_type(oxel.pack(r="ao.png", g=(array, "-r"), b=0), oxel.Image)
    assert_type(oxel.bake("art", "baked", target="web"), oxel.Summary)
    oxel.resize(array, widht=512)  # type: ignore[call-overload]
    oxel.mip(array, quality="great")  # type: ignore[arg-type]
    oxel.blur(array)  # type: ignore[call-overload]
