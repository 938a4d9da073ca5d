"""Pending work keeps little memory alive, is not repeated for a few elements, and fits a small stack."""

import gc
import subprocess
import sys

import numpy as np
import pytest

import ndweave as nd
from ndweave._native import bytes_in_use, bytes_moved


@pytest.mark.parametrize(
    ("keep", "factor"),
    [(lambda b: b[:2000] * 2, 2), (lambda b: (b * 2)[:2000] * 3, 6)],
    ids=["a slice", "a slice of pending work"],
)
def test_small_results_let_their_large_inputs_go(keep, factor):
    gc.collect()
    before, results = bytes_in_use(), []
    for k in range(300):
        b = nd.arange(k, k + 500_000, dtype=nd.float64)
        results.append(keep(b))
    del b
    # The results are 4.8 MB, and there is room for a few inputs besides.
    assert bytes_in_use() - before < 20_000_000
    for k, result in enumerate(results):
        assert np.array_equal(result, np.arange(k, k + 2000) * factor)


@pytest.mark.parametrize("length", [100_000, 1_000_000])
def test_repeated_reads_of_a_few_pending_elements_do_not_allocate_the_array(length):
    v = nd.arange(float(length))
    p = (v * 2)[1:]
    # The first reads may store it.
    for _ in range(2):
        assert p[[1, 2]].tolist() == [4, 6]
    assert bytes_moved(lambda: [p[[1, 2]] for _ in range(10)]) < 10_000


@pytest.mark.parametrize("length", [100_000, 1_000_000])
def test_a_search_does_not_copy_a_strided_table(length):
    v = nd.arange(float(length))
    assert nd.searchsorted(v[::2], 5.5) == 3
    # Each of a few rounds copies some samples of the table.
    assert bytes_moved(lambda: nd.searchsorted(v[::2], 5.5)) < 10_000


ON_A_SMALL_STACK = """
import threading

import ndweave as nd


def work():
    y = nd.linspace(0, 1, 100_000)
    for _ in range(63):
        y = nd.sin(y)[::-1]
    print(float(y.sum()))


threading.stack_size(128 * 1024)
threading.Thread(target=work).start()
"""


def test_a_deep_expression_is_computed_on_a_small_stack():
    # An overflow would end the process.
    command = [sys.executable, "-c", ON_A_SMALL_STACK]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=120)
    y = np.linspace(0, 1, 100_000)
    for _ in range(63):
        y = np.sin(y)
    assert float(done.stdout) == pytest.approx(y.sum(), rel=1e-12)
