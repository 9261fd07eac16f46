"""Batches, on this machine or on a farm."""

import dataclasses
import json
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from . import _call, _native
from ._errors import BatchError
from ._files import Command, Request, Result, parse_result
from ._options import Path
from ._runners import runner


@dataclasses.dataclass(frozen=True)
class Summary:
    """How a batch has ended."""

    results: list[Result]
    """The command's JSON for each file, in the order of the inputs' paths."""

    def _with(self, *statuses: str) -> list[Result]:
        return [result for result in self.results if result["status"] in statuses]

    @property
    def written(self) -> list[Result]:
        """The outputs that were written, or in a dry run would be."""
        return self._with("written", "to write")

    @property
    def up_to_date(self) -> list[Result]:
        return self._with("up to date")

    @property
    def failed(self) -> list[Result]:
        """The files that have failed, each with an `error`."""
        return self._with("failed")

    def __repr__(self) -> str:
        counts = len(self.written), len(self.up_to_date), len(self.failed)
        return "<oxel.Summary: {} written, {} up to date, {} failed>".format(*counts)


def bake(
    inputs: Path | Sequence[Path],
    output: Path,
    *,
    command: Command = "mip",
    rules: Path | None = None,
    container: str | None = None,
    force: bool = False,
    dry_run: bool = False,
    executor: Any = None,
    progress: Callable[[Result, int, int], object] | None = None,
    **options: Any,
) -> Summary:
    """Runs `command` on files and folders, into the folder `output`. It skips what is up to date.

    `options` are the command's flags. `progress` is called on this thread with each file's result,
    the number that are done, and the total. If any file fails, the others are still baked, and then
    `BatchError` is raised.

    `executor` is a Dask `Client`, or any `concurrent.futures.Executor`, whose workers have this
    version of oxel and see the same paths. `device` and `threads` then apply to each worker.

        oxel.bake("art", "baked", target="web")
    """
    request = Request.checked("bake", command, inputs, output, rules, dry_run, options)
    is_farmed = executor is not None and not dry_run
    if is_farmed:
        request = _with_absolute_paths(request, options)
    batch = _native.FileBatch(
        runner() if is_farmed else _call.runner(options), request, container, force
    )
    results: list[Result] = []

    def report(text: str) -> None:
        results.append(parse_result(text))
        if progress:
            progress(results[-1], len(results), len(batch))

    if is_farmed:
        _farm(batch, executor, options, report)
    else:
        batch.run(_call.runner(options), report)
    summary = Summary(sorted(results, key=lambda result: result["input"]))
    if summary.failed:
        raise BatchError(summary)
    return summary


def _with_absolute_paths(request: Request, options: Mapping[str, Any]) -> Request:
    """Returns `request` for workers, which each have a working folder of their own."""

    def absolute(path: Path) -> str:
        # `abspath` would drop a final separator, and resolve `..` without following links.
        return os.path.join(os.getcwd(), path)

    files = {name: options.get(name) for name in ("roughness_from", "allow_folder")}
    files = {name: absolute(path) for name, path in files.items() if path is not None}
    return request._replace(
        inputs=[absolute(path) for path in request.inputs],
        output=absolute(request.output),
        rules=None if request.rules is None else absolute(request.rules),
        settings=_call.settings({**options, **files}),
    )


def bake_one(task: str, device: str, threads: int | None) -> str:
    """Runs on a worker."""
    return _native.run_json(runner(device, threads), task)


def _farm(
    batch: _native.FileBatch,
    executor: Any,
    options: Mapping[str, Any],
    report: Callable[[str], None],
) -> None:
    """Submits each stale task, and records each output as it arrives. Only this process writes the
    state, and the executor decides where tasks run and what happens when a worker dies."""
    from concurrent.futures import as_completed

    if hasattr(executor, "get_executor"):
        # Dask would otherwise answer a task that it has seen before from its cache.
        executor = executor.get_executor(pure=False)
    count, unreadable = batch.prepare()
    for text in unreadable:
        report(text)
    running = {}
    try:
        for index in range(count):
            is_stale, text = batch.check(index)
            if is_stale:
                device, threads = options.get("device", "auto"), options.get("threads")
                running[executor.submit(bake_one, text, device, threads)] = index
            else:
                report(text)
        for future in as_completed(running):
            index = running[future]
            if error := future.exception():
                report(batch.lost(index, f"{type(error).__name__}: {error}"))
            elif json.loads(future.result())["status"] == "written":
                report(batch.record(index) or future.result())
            else:
                report(future.result())
    finally:
        for future in running:
            future.cancel()
