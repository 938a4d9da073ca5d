"""Running short of address space, and giving memory back.

Each case runs in a fork of a new interpreter, which has this file as its script. So it starts with
no threads, workspaces or caches, and an abort fails that case alone.
"""

import json
import os
import resource
import signal
import subprocess
import sys
import time
import traceback
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest

import ndweave as nd

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs RLIMIT_AS and /proc")

MIB = 1 << 20

# These need little more than their results, so they work with any margin.
FITTING = [
    "xp.linalg.inv(a)",
    "xp.linalg.inv(z)",
    "xp.linalg.inv(large)",
    "xp.linalg.solve(batch, batch.mT)",
    "xp.linalg.slogdet(a)[1]",
    "xp.linalg.cholesky(a[:64, :64])",
    "xp.linalg.qr(a[:16, :16])[1] ** 2",
    "xp.linalg.svd(a[:16, :16])[1]",
    "xp.linalg.eigh(a[:16, :16])[0]",
    "xp.sort(abs(xp.linalg.eig(z[:16, :16])[0]))",
    "a @ a.T",
    "z[::-1, 1:] @ z[1:, ::-2]",
    "a[::2, ::2] @ a[0, ::2]",
    "batch @ batch",
    "xp.fft.fft(v[:10_007])",
    "xp.sum(xp.exp(v))",
    "xp.stack([row] * 50_000)",
]
OTHERS = [
    "xp.linalg.cholesky(a)",
    "xp.linalg.cholesky(large)",
    "xp.linalg.qr(a)[1] ** 2",
    "xp.linalg.svd(a)[1]",
    "xp.linalg.svdvals(batch)",
    "xp.linalg.eigh(a)[0]",
    "xp.sort(abs(xp.linalg.eigvals(a[:100, :100])))",
    "xp.fft.fft(v[:200_003])",
    "xp.fft.rfft(v)",
    "xp.fft.ifft(v)",
    "convolve(v[:300_000], v[:5000])[::100]",
    "xp.argsort(v)",
    "v.tolist()",
    "v[:400_000].reshape(-1, 1).astype(complex).tolist()",
    "xp.stack(v[:200_000].reshape(-1, 2), axis=1)",
    "xp.concat([[1, 2]] * 100_000, axis=None)",
    "len([row + 1 for _ in range(100_000)])",
    "len(xp.unstack(v.reshape(-1, 2)))",
    "len([a.T for _ in range(300_000)])",
]


def inputs():
    rng = np.random.default_rng(0)

    def definite(*shape):
        x = rng.random(shape)
        return x + x.mT + shape[-1] * np.eye(shape[-1])

    a, large, batch = definite(300, 300), definite(420, 420), definite(40, 40, 40)
    v, row = rng.random(1 << 20), rng.random(2)
    return {"a": a, "z": a + 1j * np.triu(a), "large": large, "batch": batch, "v": v, "row": row}


def status(field):
    """A size from the kernel's account of this process, in bytes."""
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) << 10


@contextmanager
def spare(margin):
    """Leaves the process `margin` MiB of address space more than it has."""
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") + margin * MIB, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def forked(job):
    """The exit status of a child that exits with what `job` returns."""
    if (child := os.fork()) == 0:
        signal.alarm(120)
        try:
            os._exit(job() or 0)
        except BaseException:  # noqa: BLE001
            traceback.print_exc()
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def attempt(expression, margins):
    """Says for each margin whether `expression` gave NumPy's answer or was refused."""
    refused, theirs = 3, inputs()
    # A worker's heap would be inherited, and add to the margin.
    nd.set_num_threads(1)
    ours = {name: nd.asarray(values) for name, values in theirs.items()}
    nd.set_num_threads(4)
    ours |= {"xp": nd, "convolve": nd.signal.convolve}
    code = compile(expression, "<case>", "eval")

    def job(margin):
        with spare(margin):
            result = None
            with suppress(MemoryError):
                result = eval(code, ours)
            if result is None:
                assert float((ours["a"][:100] * 0 + 1).sum()) == 30_000
        found = eval(code, ours) if result is None else result
        expected = eval(code, theirs | {"xp": np, "convolve": np.convolve})
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-10 * np.max(np.abs(expected)))
        return refused if result is None else 0

    codes = [forked(lambda margin=margin: job(margin)) for margin in margins]
    return [{0: "worked", refused: "refused"}.get(code, code) for code in codes]


def in_new_process(function, *arguments):
    command = [sys.executable, __file__, function.__name__, json.dumps(arguments)]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def attempt_all(expressions, margins):
    return {expression: attempt(expression, margins) for expression in expressions}


def test_a_job_that_fits_works_with_little_address_space():
    outcomes = in_new_process(attempt_all, FITTING, [16, 100, 300])
    assert outcomes == {expression: ["worked"] * 3 for expression in FITTING}


def test_any_other_job_is_refused_and_works_afterwards():
    outcomes = in_new_process(attempt_all, OTHERS, [8, 40, 100])
    seen = {outcome for row in outcomes.values() for outcome in row}
    assert seen == {"worked", "refused"}, outcomes


def print_a_million_elements():
    bits = nd.broadcast_to(0.5, (2,) * 20)
    with spare(40), suppress(MemoryError):
        return len(str(bits))
    return "refused"


def test_printing_says_that_it_has_no_room():
    assert in_new_process(print_a_million_elements) == "refused"


def count_threads():
    """The threads after a sum with no room for workers, and after sums with room again."""
    nd.set_num_threads(1)
    v = nd.asarray(np.ones(1 << 20))
    nd.set_num_threads(4)
    with spare(8):
        assert float(v.sum()) == v.size
    alone, deadline = len(os.listdir("/proc/self/task")), time.monotonic() + 60
    while len(os.listdir("/proc/self/task")) < 4 and time.monotonic() < deadline:
        assert float(v.sum()) == v.size
        time.sleep(0.05)
    return alone, len(os.listdir("/proc/self/task"))


def test_workers_start_once_they_have_room():
    assert in_new_process(count_threads) == [1, 4]


def fill_caches_then_lower_the_limit():
    """How far the resident memory has grown at each point, in MiB."""
    nd.set_num_threads(4)
    v, a = nd.ones(300_000, dtype=complex), nd.eye(1200)
    nd.eval(v, a)
    start = status("VmRSS")
    for n in range(200_001, 200_025):
        nd.fft.fft(v[:n])
    nd.linalg.cholesky(a)
    full = status("VmRSS")
    nd.set_memory_limit(MIB)
    return (full - start) / MIB, (status("VmRSS") - start) / MIB


def test_the_limit_gives_back_plans_and_workspaces():
    full, left = in_new_process(fill_caches_then_lower_the_limit)
    # What stays is mostly the library's code.
    assert full > 60 and left < 12


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2]))))
