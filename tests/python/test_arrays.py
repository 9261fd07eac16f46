"""Arrays in host memory."""

import gc

import numpy as np
import pytest

import oxel
from support import DTYPES, contents, noise

SHAPES = [(6, 10), (6, 10, 1), (6, 10, 2), (6, 10, 3), (6, 10, 4)]


def unaligned(array):
    """Returns a copy that starts at an odd address."""
    copy = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def in_records(array):
    """Returns a copy whose strides are no multiple of its item size."""
    records = np.zeros(array.shape, [("pad", np.uint8), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


LAYOUTS = {
    "cropped": lambda array: array[1:, 2:-1],
    "every second": lambda array: array[::2, ::2],
    "upside down": lambda array: array[::-1],
    "mirrored": lambda array: array[:, ::-1],
    "channels reversed": lambda array: array[..., ::-1],
    "transposed": lambda array: array.swapaxes(0, 1),
    "column major": np.asfortranarray,
    "broadcast": lambda array: np.broadcast_to(array[:1], array.shape),
    "one row": lambda array: array[:1],
    "one column": lambda array: array[:, :1],
    "big endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "unaligned": unaligned,
    "in records": in_records,
    "read only": read_only,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_strides_are_read(layout):
    for shape in SHAPES:
        for dtype in DTYPES:
            array = LAYOUTS[layout](noise(shape, dtype))
            expected = np.array(array, dtype, order="C")
            copied = oxel.resize(array, scale=1, filter="nearest")
            np.testing.assert_array_equal(copied, expected, strict=True)
            np.testing.assert_array_equal(oxel.blur(array, 1), oxel.blur(expected, 1), strict=True)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_box_filter_of_data_is_the_mean(shape):
    array = noise(shape, np.float32)
    mean = array.astype(np.float64).reshape(3, 2, 5, 2, *shape[2:]).mean(axis=(1, 3))
    np.testing.assert_allclose(oxel.resize(array, scale=0.5, filter="box", data=True), mean, 1e-6)
    np.testing.assert_allclose(
        oxel.pyramid(array, filter="box", data=True).array(1)[..., : mean.size // 15],
        mean.reshape(3, 5, -1),
        1e-6,
    )


def test_eight_bits_are_srgb_and_alpha_weights_colour():
    black_and_white = np.array([[0, 255]], np.uint8)
    assert oxel.resize(black_and_white, width=1, filter="box").tolist() == [[188]]
    assert oxel.resize(black_and_white, width=1, filter="box", data=True).tolist() == [[128]]
    red_and_clear = np.array([[[255, 0, 0, 255], [0, 255, 0, 0]]], np.uint8)
    assert oxel.resize(red_and_clear, width=1, filter="box").tolist() == [[[255, 0, 0, 128]]]


def test_a_result_is_an_ordinary_array_that_outlives_its_source():
    source = noise((6, 10, 4))
    expected = source.copy()
    result, image = oxel.blur(source, 0), oxel.Image(source)
    source[...] = 0
    del source
    gc.collect()
    np.testing.assert_array_equal(result, expected)
    assert result.flags.c_contiguous and result.flags.aligned
    result[...] = image.numpy()[...] = 1
    np.testing.assert_array_equal(image, expected)


def test_heights_give_three_channels_of_normals():
    normals = oxel.normal(np.array([[0, 255]], np.uint8), strength=0.75)
    # It rises by three texels in four, so its normal is (-0.6, 0, 0.8).
    np.testing.assert_allclose(normals / 127.5 - 1, [[[-0.6, 0, 0.8]] * 2], atol=1 / 200)


def test_a_tensor_on_the_cpu_gives_a_tensor():
    torch = pytest.importorskip("torch")
    array = noise((6, 10, 3), np.float32)
    channels_first = torch.from_numpy(array).permute(2, 0, 1).contiguous()
    small = oxel.resize(channels_first.permute(1, 2, 0), width=5)
    assert torch.equal(small, torch.from_numpy(oxel.resize(array, width=5)))
    for tensor, message in [
        (small.bfloat16(), "bfloat16.*takes uint8"),
        (small.to("meta"), "on the CPU or"),
        (small.requires_grad_(), "detach"),
    ]:
        with pytest.raises(oxel.ArgumentError, match=message):
            oxel.blur(tensor, 1)


def test_a_repeated_call_tells_equal_options_of_other_types_apart():
    image = noise((16, 16, 4)) // 64
    files = []
    for zstd in [1, True, 9]:
        oxel.mip(np.tile(image, (8, 8, 1)).repeat(2, axis=0), zstd=zstd).save(f"{zstd}.ktx2")
        files.append(contents(f"{zstd}.ktx2"))
    assert files[0] != files[1] == files[2]
    assert oxel.resize(image, size=(4, 2)).shape == (2, 4, 4)
    with pytest.raises(oxel.ArgumentError):
        oxel.resize(image, size=(4.0, 2))


def test_a_kernel_that_changes_between_calls_is_read_again():
    image, kernel = np.full((2, 2), 0.25, np.float32), np.ones(1)
    assert oxel.convolve(image, kernel)[0, 0] == 0.25
    kernel[0] = 2
    assert oxel.convolve(image, kernel)[0, 0] == 1
