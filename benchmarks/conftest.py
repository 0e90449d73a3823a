"""Times pdfast beside its peers, and prints the ratios and the other figures at the end."""

from collections import defaultdict

import pytest
from markdown_table import duration, table
from threadpoolctl import threadpool_info, threadpool_limits

import pdfast

SECONDS = {}  # the best time, by (work, contender)
PEERS = []  # (work, peer, the ratio to reach)
TABLES = defaultdict(list)  # rows, by their header


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # pdfast's default follows it.
    with threadpool_limits(1):
        yield


@pytest.fixture
def timed(benchmark):
    """Times one contender at one piece of work. A peer's `target` is the ratio to reach."""

    def run(work, contender, function, *, target=None):
        benchmark.group, benchmark.name = work, contender
        result = benchmark(function)
        if benchmark.stats:
            SECONDS[work, contender] = benchmark.stats.stats.min
            if contender != "pdfast":
                PEERS.append((work, contender, target))
        return result

    return run


@pytest.fixture
def timed_elsewhere():
    """Takes a peer's time as it is given."""

    def note(work, peer, seconds, *, target):
        SECONDS[work, peer] = seconds
        PEERS.append((work, peer, target))

    return note


@pytest.fixture
def known(timed_elsewhere):
    """Lets a time that has been taken serve as the peer of other work."""

    def reuse(work, contender, other_work, peer, *, target):
        if seconds := SECONDS.get((work, contender)):
            timed_elsewhere(other_work, peer, seconds, target=target)

    return reuse


@pytest.fixture
def tables():
    return TABLES


def pytest_terminal_summary(terminalreporter):
    blas = {entry.get("architecture") for entry in threadpool_info()} - {None}
    terminalreporter.section(f"pdfast on {pdfast.instruction_set()}, OpenBLAS on {', '.join(blas)}")
    ratios = []
    for work, peer, target in PEERS:
        if ours := SECONDS.get((work, "pdfast")):
            theirs = SECONDS[work, peer]
            goal = "" if target is None else f"{target}x" + ", missed" * (theirs / ours < target)
            ratios.append(
                (work, duration(ours), peer, duration(theirs), f"{theirs / ours:.3g}x", goal)
            )
    header = ("Work", "pdfast", "Peer", "Its time", "Ratio", "Target")
    for columns, rows in {header: ratios, **TABLES}.items():
        terminalreporter.write_line(table(columns, rows))
