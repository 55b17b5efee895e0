"""Runs in the peers' environment: PyTLidar on each .npy tree given, a line of JSON for each."""

import json
import sys
import time
from contextlib import redirect_stdout
from tempfile import TemporaryDirectory

import numpy as np
from PyTLidar import pipeline

for number, file in enumerate([sys.argv[1], *sys.argv[1:]]):  # the first run compiles
    points, start = pipeline.centre(np.load(file)), time.process_time()
    np.random.seed(0)  # noqa: NPY002 (it draws from the global generator)
    with TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        inputs = pipeline.build_inputs(points, savetxt=0, savepdf=0)[0]
        tree = pipeline.run_qsm(points, inputs, folder)[0][0]["treedata"]
    if number:
        seconds, volume = time.process_time() - start, float(tree["TotalVolume"]) / 1000
        print(json.dumps({"seconds": seconds, "volume": volume}), flush=True)
