"""Importing a command. On a small scan that takes longer than the work, because of torch."""

import argparse
import atexit
import gc
import sys
from importlib import import_module
from types import ModuleType

from skelight.kinds import KINDS
from skelight.runtime.cores import cores


def load_command(options: argparse.Namespace, owns_the_process: bool) -> ModuleType:
    """The module whose `run` takes these options.

    Torch makes so many objects that looking among them for garbage slows the start and the exit.
    They are frozen, unless the caller is another Python program.
    """
    name = f"skelight.cli.{options.module}"
    if not owns_the_process:
        return import_module(name)
    if options.module in ("batch", "classify") and _needs_a_pool(options):
        _start_fork_server([name, *_network_modules(options)])
    gc.disable()
    module = import_module(name)
    gc.freeze()
    gc.enable()
    atexit.register(_leave_garbage)
    return module


def _needs_a_pool(options: argparse.Namespace) -> bool:
    is_batch = len(options.inputs) > 1 or options.inputs[0].is_dir()
    return is_batch and options.scheduler is None and (options.jobs or cores()) > 1


def _network_modules(options: argparse.Namespace) -> list[str]:
    """The modules that `extract` imports only once a scan needs them."""
    if options.module != "batch" or options.tiles:
        return []
    kind = KINDS[options.kind or "curve"]
    paths = filter(None, [kind.model, kind.without_network])
    return ["skelight.weights", *(path.partition(":")[0] for path in paths)]


def _start_fork_server(modules: list[str]) -> None:
    """Workers are forked from a process that imports these once, while this one starts."""
    import multiprocessing

    if multiprocessing.get_start_method() == "forkserver":
        multiprocessing.set_forkserver_preload(modules)
        import_module("multiprocessing.forkserver").ensure_running()


def _leave_garbage() -> None:
    """Triton reports every object of its own that outlives the interpreter as a leak."""
    if "triton" in sys.modules:
        gc.unfreeze()
    else:
        gc.freeze()
