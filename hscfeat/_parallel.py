"""Ordered maps over joblib, and progress bars."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any, TypeVar

from . import _checks

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def _usable_cores() -> int:
    from joblib import cpu_count

    return int(cpu_count())


def count_workers(n_jobs: int | None) -> int:
    """None means every usable core; negative numbers count as in joblib."""
    if n_jobs is not None and _checks.integer("n_jobs", n_jobs, -1024) > 0:
        return n_jobs
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0")
    return max(_usable_cores() + 1 + (n_jobs or -1), 1)


def uses_other_processes(n_jobs: int | None) -> bool:
    """Whether the user has configured a joblib backend such as Dask or loky, and allows it."""
    if n_jobs == 1:
        return False
    from joblib.parallel import get_active_backend

    return not getattr(get_active_backend(prefer="threads")[0], "supports_sharedmem", False)


def parallel_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    n_jobs: int | None,
    title: str | None = None,
) -> Iterator[Result]:
    """Results in the order of `items`: from threads, unless a joblib backend is configured."""
    total = len(items) if isinstance(items, Sized) else None
    results: Iterable[Result]
    if total in (0, 1) or (count_workers(n_jobs) == 1 and not uses_other_processes(n_jobs)):
        results = map(function, items)
    else:
        from joblib import Parallel, delayed

        pool = Parallel(n_jobs or -1, prefer="threads", return_as="generator")
        # Dask would scatter plain arguments, and could not recover them from a worker that died.
        results = pool(delayed(partial(function, item))() for item in items)
    return iter(results if title is None else progress(results, title, total))


def thread_map(
    function: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None
) -> list[Result]:
    """For short work on shared memory, which joblib's 10 ms polling would slow."""
    if len(items) < 2 or count_workers(n_jobs) == 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(count_workers(n_jobs)) as pool:
        return list(pool.map(function, items))


def progress(items: Iterable[Item] | None, title: str, total: int | None = None) -> Any:
    """A bar that shows on a terminal or in a notebook, once the work has lasted a second."""
    from tqdm.auto import tqdm

    hidden = False if "ipykernel" in sys.modules else None
    return tqdm(items, title, total, leave=False, disable=hidden, delay=1)
