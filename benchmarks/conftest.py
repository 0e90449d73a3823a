"""Times pdfast beside its peers, and prints the ratios and the other figures at the end."""

from dataclasses import dataclass, field

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import pdfast


@dataclass
class Figures:
    """Best times by (work, contender), and what to make of them."""

    seconds: dict = field(default_factory=dict)
    ratios: list = field(default_factory=list)  # (work, contender, peer, target)
    notes: dict = field(default_factory=dict)


FIGURES = Figures()


@pytest.fixture(autouse=True)
def one_blas_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def timed(benchmark):
    """Times one contender at one piece of work. A peer's `target` is the ratio to reach."""

    def run(work, contender, function, *, ours="pdfast", target=None):
        benchmark.group, benchmark.name = work, contender
        result = benchmark(function)
        if benchmark.stats:
            FIGURES.seconds[work, contender] = benchmark.stats.stats.min
            if not contender.startswith("pdfast"):
                FIGURES.ratios.append((work, ours, contender, target))
        return result

    return run


@pytest.fixture
def figures():
    return FIGURES


def duration(seconds):
    return (
        f"{seconds * 1e3:.3g} ms"
        if 1e-3 <= seconds < 1
        else f"{seconds * 1e6:.3g} us"
        if seconds < 1
        else f"{seconds:.3g} s"
    )


def pytest_terminal_summary(terminalreporter):
    say = terminalreporter.write_line
    blas = {entry.get("architecture") for entry in threadpool_info()} - {None}
    terminalreporter.section(f"pdfast on {pdfast.instruction_set()}, OpenBLAS on {', '.join(blas)}")
    say("| Work | pdfast | Peer | Its time | Ratio | Target |\n|---|---|---|---|---|---|")
    for work, ours, peer, target in FIGURES.ratios:
        if mine := FIGURES.seconds.get((work, ours)):
            theirs = FIGURES.seconds[work, peer]
            goal = "" if target is None else f"{target}x" + " MISSED" * (theirs / mine < target)
            say(
                f"| {work} | {duration(mine)} | {peer} | {duration(theirs)} | {theirs / mine:.2f}x | {goal} |"
            )
    say("\n| Figure | Value |\n|---|---|")
    for name, value in FIGURES.notes.items():
        say(f"| {name} | {value} |")
