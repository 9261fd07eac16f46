"""Benchmarks the installed Python package, and saves results that `cargo xtask tables` reads.

python xtask/bench/python.py PHOTOGRAPH -o docs/benchmarks/NAME.json --only cpu,gpu,farm
"""

import argparse
import json
import logging
import operator
import os
import platform
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import oxel

SIDE = 4096
Pixels = NDArray[Any]
Record = Callable[[str, str, str, float], None]


def seconds(work: Callable[[], object], runs: int) -> float:
    """Returns the median time, after one run to warm up."""
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def require_similar(peer: str, theirs: Any, ours: Pixels) -> None:
    """Ends the run unless a peer has done the same job, to within 40 dB."""
    error = np.mean((np.asarray(theirs, np.float32) - ours) ** 2)
    if error > 255**2 / 1e4:
        raise SystemExit(f"{peer} differs from oxel by {np.sqrt(error):.1f} RMS")


def on_the_cpu(rgb: Pixels, record: Record) -> None:
    import cv2
    from PIL import Image, ImageFilter

    cv2.setNumThreads(1)
    size = (1920, 1080)
    for layout, pixels in [
        ("RGB", rgb),
        ("RGBA", np.dstack([rgb, np.full_like(rgb[..., 0], 255)])),
    ]:
        # RGBX filters four channels without weighting by alpha, as the other columns do.
        theirs = Image.frombytes(layout.replace("A", "X"), (SIDE, SIDE), pixels.tobytes())
        jobs: dict[str, tuple[Callable[..., Any], dict[str, Callable[[], Any]]]] = {
            "Lanczos3 to 1920×1080": (
                partial(oxel.resize, pixels, size=size, filter="lanczos3"),
                {"Pillow": partial(theirs.resize, size, Image.Resampling.LANCZOS)},
            ),
            "Box to 1920×1080": (
                partial(oxel.resize, pixels, size=size, filter="box"),
                {"OpenCV": partial(cv2.resize, pixels, size, interpolation=cv2.INTER_AREA)},
            ),
        }
        for sigma in [3, 30]:
            edges = cv2.BORDER_REPLICATE
            jobs[f"Blur, σ = {sigma}"] = (
                partial(oxel.blur, pixels, sigma),
                {
                    "Pillow": partial(theirs.filter, ImageFilter.GaussianBlur(sigma)),
                    "OpenCV": partial(cv2.GaussianBlur, pixels, (0, 0), sigma, borderType=edges),
                },
            )
        for job, (function, peers) in jobs.items():
            ours = partial(function, device="cpu", threads=1)
            subjects: dict[str, Callable[[], Any]] = {"oxel": ours}
            subjects |= {"oxel, `data=True`": partial(ours, data=True), **peers}
            for name, work in subjects.items():
                if name in peers:
                    require_similar(name, work(), ours(data=True))
                record("python_cpu_milliseconds", f"{job}, {layout}", name, 1e3 * seconds(work, 7))


def on_a_gpu(rgb: Pixels, record: Record) -> None:
    import cupy
    import torch
    from torch.nn import functional

    def on_the_stream(work: Callable[[], object], calls: int = 50) -> float:
        """Returns the microseconds for each of a series of calls, until the GPU has finished."""

        def series() -> None:
            for _ in range(calls):
                work()
            torch.cuda.synchronize()

        return 1e6 * seconds(series, 15) / calls

    def on_the_host(work: Callable[[], object]) -> float:
        """Returns the microseconds until one call returns, on an idle GPU."""
        torch.cuda.synchronize()
        start = time.perf_counter()
        work()
        return 1e6 * (time.perf_counter() - start)

    calls: dict[tuple[str, str], Callable[[], object]] = {}
    rgba = torch.from_numpy(np.dstack([rgb, np.full_like(rgb[..., 0], 255)])).cuda()
    for dtype, image in [("uint8", rgba), ("float16", rgba.half() / 255), ("float32", rgba / 255)]:
        jobs: dict[str, Callable[[Any], Any]] = {
            "Catmull-Rom to 1920×1080": partial(
                oxel.resize, size=(1920, 1080), filter="catmull-rom", data=True
            ),
            "Blur, σ = 3": partial(oxel.blur, sigma=3, data=True),
        }
        for job, ours in jobs.items():
            case = f"{job}, RGBA {dtype}"
            record("python_gpu_microseconds", case, "oxel", on_the_stream(partial(ours, image)))
            for library, tensor in [("PyTorch", image), ("CuPy", cupy.from_dlpack(image))]:
                calls[case, library] = partial(ours, tensor)
            if dtype == "uint8":
                continue  # PyTorch filters only floats on a GPU.
            taps = torch.exp(-0.5 * (torch.arange(-12, 13, device="cuda") / 3) ** 2)
            row = (taps / taps.sum()).to(image.dtype).expand(4, 1, 1, -1).contiguous()
            column = row.transpose(2, 3).contiguous()

            def theirs(planes: Any, job: str = job, row: Any = row, column: Any = column) -> Any:
                if job.startswith("Blur"):
                    across = functional.conv2d(planes, row, padding="same", groups=4)
                    return functional.conv2d(across, column, padding="same", groups=4)
                return functional.interpolate(planes, (1080, 1920), mode="bicubic", antialias=True)

            # It gets the faster of its two memory layouts.
            interleaved = image.permute(2, 0, 1)[None]
            inner = (slice(16, -16), slice(16, -16))
            results = [theirs(interleaved)[0].permute(1, 2, 0), ours(image)]
            require_similar("PyTorch", *(255 * it[inner].float().cpu().numpy() for it in results))
            layouts = [interleaved, interleaved.contiguous()]
            best = min(on_the_stream(partial(theirs, planes), 10) for planes in layouts)
            record("python_gpu_microseconds", case, "PyTorch", best)

    for library, tensor in [("PyTorch", rgba), ("CuPy", cupy.from_dlpack(rgba))]:
        calls["The library's own `tensor + 1`", library] = partial(operator.add, tensor, 1)
    # The calls take turns, so that any drift in the host's speed affects them equally.
    times: dict[tuple[str, str], list[float]] = {key: [] for key in calls}
    for _ in range(40):
        for key, call in calls.items():
            times[key] += [on_the_host(call) for _ in range(100)]
    for (case, library), samples in times.items():
        record("python_call_microseconds", case, library, statistics.median(samples))


def on_a_farm(rgb: Pixels, record: Record) -> None:
    from distributed import Client, LocalCluster

    local: dict[str, Any] = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    local |= {"threads_per_worker": 1, "silence_logs": logging.ERROR}
    with (
        LocalCluster(n_workers=1, **local) as cluster,  # type: ignore[no-untyped-call]
        Client(cluster) as client,  # type: ignore[no-untyped-call]
    ):
        for side, count in [(4, 500), (256, 100), (1024, 12)]:
            with tempfile.TemporaryDirectory() as folder:
                art, baked = Path(folder, "art"), Path(folder, "baked")
                for index in range(count):
                    corner = index * 37 % (SIDE - side)
                    crop = rgb[corner : corner + side, corner : corner + side]
                    oxel.Image(crop).save(art / f"{index}_albedo.png")
                bake = partial(oxel.bake, art, baked, target="desktop", force=True, device="cpu")
                for name, executor in [("here", None), ("on Dask", client)]:
                    each = 1e3 * seconds(partial(bake, threads=1, executor=executor), 3) / count
                    record("farm_milliseconds", f"{count} PNGs of {side}²", name, each)


def machine(has_gpu: bool) -> dict[str, Any]:
    cpus = Path("/proc/cpuinfo").read_text().splitlines() if platform.system() == "Linux" else []
    models = [line.split(": ")[1] for line in cpus if line.startswith("model name")]
    gpu = None
    if has_gpu:
        import cupy

        major, minor = divmod(cupy.cuda.runtime.driverGetVersion() // 10, 100)
        gpu = f"{oxel.devices()['cards'][0]['name']}, CUDA {major}.{minor}"
    return {"gpu": gpu, "cpu": [*models, platform.machine()][0], "threads": os.cpu_count()}


def main() -> None:
    parts = {"cpu": on_the_cpu, "gpu": on_a_gpu, "farm": on_a_farm}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photograph", help="a colour image, which is mirrored to fill 4096²")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--only", default=",".join(parts))
    args = parser.parse_args()
    photograph = oxel.Image.open(args.photograph).numpy()[:SIDE, :SIDE, :3]
    padding = [(0, SIDE - length) for length in photograph.shape[:2]]
    rgb = np.pad(photograph, [*padding, (0, 0)], mode="symmetric")
    figures = []

    def record(table: str, case: str, subject: str, value: float) -> None:
        print(f"{case}, {subject}: {value:.2f}", flush=True)
        figures.append({"table": table, "case": case, "subject": subject, "value": round(value, 2)})

    for part in args.only.split(","):
        parts[part](rgb, record)
    results = {**machine("gpu" in args.only), "figures": figures, "skipped": []}
    args.output.write_text(json.dumps(results, indent=2, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    main()
