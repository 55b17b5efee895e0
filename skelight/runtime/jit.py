"""Numba compilation, with a disk cache that notices every change to what a kernel uses."""

import hashlib
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import EnumType
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import njit
from numba.core.caching import FunctionCache


def compiled[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]:
    """Compile a function on its first call, without the GIL. `options` are those of `njit`."""

    def decorate(function: F) -> F:
        kernel: Any = njit(nogil=True, **options)(function)
        if kernel is not function:  # as it is under NUMBA_DISABLE_JIT
            with suppress(RuntimeError):  # no folder can be written, so each process compiles
                kernel._cache = _DependencyCache(function)
        return kernel

    return decorate


class _DependencyCache(FunctionCache):
    """Numba's own key misses the constants and kernels that a function takes from other files."""

    def _index_key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        used = pickle.dumps([repr(value) for value in _dependencies(self._py_func, set())])
        return *super()._index_key(sig, codegen), hashlib.sha256(used).hexdigest()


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
