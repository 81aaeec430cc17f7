"""Threads and forks, while one thread is in the middle of a computation."""

import subprocess
import sys

import pytest

PROGRAM = """
import os, signal, threading, flint, exactbnp as eb
from exactbnp import progress
from exactbnp.proof.kernel.claim import Claim

inside, done = threading.Event(), threading.Event()
ewens = eb.Dirichlet(1)

def waiting_V(n, j):
    if threading.current_thread() is not threading.main_thread():
        # Hold every lock that a computation can hold.
        with precision(500), progress._LINE.lock, getattr(Claim.region, "lock", threading.Lock()):
            inside.set()
            done.wait()
    return ewens.V(n, j)

from exactbnp.arithmetic.working_precision import precision
flint.ctx.prec = 77
prior, results = eb.Gibbs(0, waiting_V), []
thread = threading.Thread(target=lambda: results.append(prior.V(4, 2, digits=50)))
thread.start()
inside.wait()
assert flint.ctx.prec == 500  # as the manual warns
if os.fork() == 0:
    signal.alarm(30)
    progress._watched = lambda: True
    right = "1/24" in ewens.V(4, 2, digits=20) and eb.prove("m + m", "2*m").status == "proved"
    os._exit(0 if right and flint.ctx.prec == 77 else 1)
status = os.wait()[1]
flint.ctx.prec = 5  # another thread's setting may cost time, but no digits
done.set()
thread.join()
assert (status, flint.ctx.prec, "1/24" in results[0], results[0].digits) == (0, 77, True, 50)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_child_computes_at_its_parents_own_precision():
    subprocess.run([sys.executable, "-W", "ignore", "-c", PROGRAM], check=True, timeout=100)
