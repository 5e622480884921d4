import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pellicle
from support import CENTRE, PICTURE, SOLID, VOLUME, dice, noisy, nuclei


def area_of(image):
    return pellicle.segment(image, seeds=(40, 55)).table["area"][0]


@pytest.fixture(scope="module")
def long_job():
    truth, centres = nuclei((10, 10, 10))
    return {"image": noisy(truth), "seeds": centres, "device": "cpu", "threads": 1}


def test_threads_share_an_engine_and_their_number_changes_nothing():
    engine, expected = pellicle.Engine("cpu", 3), pellicle.segment(VOLUME, threads=1).labels
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(engine.segment, [VOLUME] * 8):
            np.testing.assert_array_equal(result.labels, expected)


def test_the_gpu_agrees():
    if not (pellicle.devices() or os.environ.get("CI")):
        pytest.skip("there is no GPU adapter")
    result = pellicle.Engine("gpu").segment(VOLUME, seeds=CENTRE)
    assert pellicle.devices()[0].name in result.device
    assert dice(result.labels, SOLID) > 0.95


def test_a_process_unpickles_one_engine_for_a_device():
    first, second = (pickle.loads(pickle.dumps(pellicle.Engine("cpu", 2))) for _ in range(2))
    assert first is second
    assert repr(first) == "Engine('cpu', 2)"


def test_other_threads_run_during_a_fit_and_ctrl_c_ends_it(long_job):
    # Appending runs no Python code, so only the compiled half can notice the signal.
    shares = []

    def interrupt():
        while not shares:
            time.sleep(0.001)
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    # A shell starts background jobs with the signal ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        pellicle.segment(**long_job, progress=shares.append)
    signal.signal(signal.SIGINT, previous)
    assert max(shares) < 0.9


def test_ctrl_c_ends_describe():
    labels, _ = nuclei((10, 10, 10))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        pellicle.describe(labels, order=16)
    signal.signal(signal.SIGINT, previous)
    # A thousand shapes of that order take minutes, and the threads are free at once.
    assert area_of(PICTURE) > 0


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_job_that_does_not_fit_raises_memory_error():
    program = """
import resource, numpy as np, pellicle
image = np.tile(np.uint8([0, 9]), (8000, 4000))
engine = pellicle.Engine("cpu", 1)
engine.segment(image[:64, :64], seeds=(9, 9))
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 300_000_000,) * 2)
engine.segment(image, preset="nuclei")
"""
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, check=False, capture_output=True, text=True)
    assert done.stderr.splitlines()[-1].startswith("MemoryError: it needs about")


def test_progress_rises_and_its_exception_ends_the_fit(long_job):
    shares = []

    def watch(share):
        shares.append(share)
        if share > 0.05:
            raise StopIteration

    with pytest.raises(StopIteration):
        pellicle.segment(**long_job, progress=watch)
    assert shares == sorted(shares)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_has_its_own_threads():
    expected = area_of(PICTURE)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(area_of, [PICTURE]).get(timeout=120) == expected
