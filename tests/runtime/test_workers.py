"""The same tasks in this process, in a pool, and on a real Dask cluster on loopback."""

import ipaddress
import os
import socket
from contextlib import suppress
from pathlib import Path

import dask
import numpy as np
import psutil
import pytest

from skelight.errors import SkelightError
from skelight.runtime.workers import Workers, loaded_once
from tests.support.clusters import LOOPBACK, loopback_cluster
from tests.support.known import TRUNK, tubes

# Dask asks for the route to an outside address unless it is given a host. Should a release do
# so regardless, this hook stops it in the workers before the call is made.
ONLY_LOOPBACK = """
import sys
def refuse(event, arguments):
    if event == "socket.connect" and isinstance(arguments[1], tuple):
        assert arguments[1][0] == "127.0.0.1", arguments
sys.addaudithook(refuse)
"""


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    connect = socket.socket.connect

    def to_loopback(own, address):
        assert not isinstance(address, tuple) or address[0] == LOOPBACK
        return connect(own, address)

    with (
        pytest.MonkeyPatch.context() as patch,
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
    ):
        patch.setattr(socket.socket, "connect", to_loopback)
        folder = tmp_path_factory.mktemp("dask")
        with loopback_cluster(folder, 2, preload=[ONLY_LOOPBACK], memory_limit=0) as cluster:
            yield cluster.scheduler_address


@pytest.fixture(params=["pool", "cluster"])
def workers(request):
    return (
        Workers(2)
        if request.param == "pool"
        else Workers(None, request.getfixturevalue("scheduler"))
    )


def test_the_cluster_listens_on_loopback_alone(scheduler):
    listening = []
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            listening += [s.laddr.ip for s in process.net_connections() if s.status == "LISTEN"]
    assert len(listening) >= 5 and all(ipaddress.ip_address(ip).is_loopback for ip in listening)


def test_a_task_that_raises_or_kills_its_worker_costs_only_its_item(workers):
    fatal, sums = "__import__('os')._exit(9)", [f"{n} + 1" for n in range(8)]
    found = dict(workers.map(eval, [*sums[:3], fatal, "1 / 0", *sums[3:]]))
    assert [found[item] for item in sums] == list(range(1, 9))
    assert "was killed" in str(found[fatal]) and "ZeroDivisionError" in str(found["1 / 0"])


def test_each_worker_loads_once(workers):
    load = "__import__('skelight.runtime.workers', fromlist='_').loaded_once"
    task = f"__import__('os').getpid(), {load}(__import__('uuid').uuid4)"
    found = {result for _, result in workers.map(eval, [task] * 8)}
    assert len(found) == len(dict(found)) <= 2 and os.getpid() not in dict(found)


def test_a_changed_file_is_loaded_again(tmp_path):
    for text in ("first", "the second"):
        (tmp_path / "weights").write_text(text)
        assert loaded_once(Path.read_text, tmp_path / "weights") == text


def test_extract_on_a_cluster_writes_the_same_files(scheduler, cli, capsys):
    Path("in").mkdir()
    np.save("in/rod.npy", tubes(TRUNK, count=1500))
    Path("in/empty.ply").touch()
    found = []
    for out, where in (("here", "--jobs 1"), ("there", f"--scheduler {scheduler}")):
        with pytest.raises(SystemExit, match="1"):
            cli(f"extract in --out {out} {where}")
        files = {file.name: file.read_bytes() for file in Path(out).glob("[!.]*")}
        found.append((files, capsys.readouterr().err))
    assert found[0] == found[1] and "rod.branches.csv" in found[0][0]


@pytest.mark.parametrize("command", ["classify in --out {}/classes.csv", "compare in --out {}"])
def test_reports_from_a_cluster_are_the_same(scheduler, cli, monkeypatch, tmp_path, command):
    Path("in").mkdir()
    for count in (900, 1000):
        np.save(f"in/{count}.npy", tubes(TRUNK, count=count))
    found = []
    for out, where in (("here", "--jobs 1"), ("there", f"--scheduler {scheduler}")):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / f"{out}-cache"))
        cli(f"{command.format(out)} {where}")
        found.append({file.name: file.read_text() for file in Path(out).glob("*.csv")})
    assert found[0] == found[1] and all("in/900.npy" in text for text in found[0].values())


def test_a_scheduler_that_is_not_there_is_named():
    with socket.socket() as unused, dask.config.set({"distributed.comm.timeouts.connect": "0.1s"}):
        unused.bind((LOOPBACK, 0))
        address = f"tcp://{LOOPBACK}:{unused.getsockname()[1]}"
        with pytest.raises(SkelightError, match="cannot reach the Dask scheduler"):
            list(Workers(scheduler=address).map(abs, [1]))
