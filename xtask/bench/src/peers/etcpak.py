"""Compress RGBA8 with etcpak: MODULE FUNCTION WIDTH INPUT OUTPUT. Print the seconds it took."""

import importlib.machinery
import importlib.util
import pathlib
import statistics
import sys
import time

path, function, width, source, target = sys.argv[1:]
# The package names its SIMD builds for Python 3.7, so on any other it falls back to scalar code.
loader = importlib.machinery.ExtensionFileLoader(pathlib.Path(path).name.split(".")[0], path)
spec = importlib.machinery.ModuleSpec(loader.name, loader, origin=path)
compress = getattr(importlib.util.module_from_spec(spec), function)

times = []
for _ in range(9):
    # etcpak overwrites its input.
    texels = pathlib.Path(source).read_bytes()
    start = time.perf_counter()
    blocks = compress(texels, int(width), len(texels) // 4 // int(width))
    times.append(time.perf_counter() - start)
pathlib.Path(target).write_bytes(blocks)
print(statistics.median(times))
