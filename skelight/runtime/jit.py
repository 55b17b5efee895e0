"""Numba compilation, with a disk cache that notices every change to what a kernel uses."""

import hashlib
import logging
import pickle
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from enum import EnumType
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba.cpython.hashing  # noqa: F401  (it defines symbols that cached code may link to)
import numpy as np
from numba import njit
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from skelight.runtime.caches import cache_folder

_NOTICE = "skelight: compiling numeric code. This happens once after an install; please wait."
_NOTICE_LASTS = 60  # seconds, in which other processes do not repeat it


def compiled[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]:
    """Compile a function on its first call, without the GIL. `options` are those of `njit`."""

    def decorate(function: F) -> F:
        kernel: Any = njit(nogil=True, **options)(function)
        if kernel is not function:  # as it is under NUMBA_DISABLE_JIT
            with suppress(RuntimeError):  # no folder can be written, so each process compiles
                kernel._cache = _KernelCache(function)
                kernel.compile = partial(kernel._cache.compile_once, kernel.compile)
        return kernel

    return decorate


class _KernelCache(FunctionCache):
    """Numba's cache, with a key that follows other files, and one compiler among processes."""

    def compile_once(self, compile: Callable[[Any], Any], signature: Any) -> Any:
        """Call the kernel's own `compile`, and release the lock that a cache miss takes in it."""
        # Numba's lock comes first, as it does for a kernel that another one calls.
        with global_compiler_lock, ExitStack() as locks:
            self._locks = locks
            return compile(signature)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """On a miss, wait for any process that is compiling this kernel, and look again."""
        # Numba would first load its whole library of implementations, which only compiling needs.
        rtsys.initialize(target_context)
        if (found := self._load_overload(sig, target_context)) is not None:
            return found
        from filelock import FileLock

        lock = Path(self.cache_path, f"{self._impl.filename_base}.lock")
        self._locks.enter_context(FileLock(lock, is_singleton=True))
        if (found := super().load_overload(sig, target_context)) is None:
            _announce()
        return found

    def _index_key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        """Numba's own misses the constants and kernels that a function takes from other files."""
        used = pickle.dumps([repr(value) for value in _dependencies(self._py_func, set())])
        return *super()._index_key(sig, codegen), hashlib.sha256(used).hexdigest()


@cache
def _announce() -> None:
    """Say why this run is slow, once for all the workers of a batch."""
    marker = cache_folder() / "compiling"
    with suppress(OSError):
        if marker.exists() and time.time() - marker.stat().st_mtime < _NOTICE_LASTS:
            return
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()
    logging.getLogger(__name__).warning(_NOTICE)


def _dependencies(function: FunctionType, seen: set[FunctionType]) -> Iterator[object]:
    """The function's code, and the values that Numba freezes into it, to any depth of calls."""
    seen.add(function)
    names: list[str] = []
    for code in _code_objects(function.__code__):
        names += code.co_names
        yield code.co_code, [c for c in code.co_consts if not isinstance(c, CodeType)]
    yield names, function.__defaults__
    modules = [m for name in names if isinstance(m := function.__globals__.get(name), ModuleType)]
    for scope in (function.__globals__, *map(vars, modules)):
        for value in (scope[name] for name in names if name in scope):
            if (callee := getattr(value, "py_func", None)) and callee not in seen:
                yield from _dependencies(callee, seen)
            elif isinstance(value, EnumType):
                yield list(value)
            elif isinstance(value, np.ndarray):
                yield value.tolist()
            elif isinstance(value, int | float | str | tuple | np.generic):
                yield value


def _code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_objects(constant)
