"""Bakes a folder on a Dask cluster whose workers see the same paths.

python farm.py tcp://scheduler:8786 art baked --target web
"""

import argparse
import sys
from typing import Any

from distributed import Client

import oxel


def show(result: dict[str, Any], done: int, total: int) -> None:
    print(f"[{done}/{total}] {result['output']}: {result['status']}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scheduler", help="the address that `dask scheduler` prints")
    parser.add_argument("input")
    parser.add_argument("output")
    parser.add_argument("--target", choices=["desktop", "mobile", "web"])
    parser.add_argument("--rules", metavar="FILE")
    args = parser.parse_args()
    with Client(args.scheduler) as client:  # type: ignore[no-untyped-call]
        try:
            options = {"target": args.target, "rules": args.rules}
            oxel.bake(args.input, args.output, executor=client, progress=show, **options)
        except (oxel.Error, OSError) as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
