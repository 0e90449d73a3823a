import days
import pytest

import pdfast


@pytest.fixture
def history(tmp_path):
    with pdfast.History(tmp_path / "asset.history") as opened:
        yield opened


@pytest.fixture(scope="session")
def story():
    """Corona throughout. A void appears on day 3, and trebles on day 7."""
    corona = days.Defect(days.simulated("corona"), 150, 80, None)
    voids = [[days.Defect(days.simulated("internal"), 60, size)] for size in [20] * 4 + [60] * 3]
    noise = [days.simulated("interference")]
    return [days.day(n, [corona, *void], noise) for n, void in enumerate([[]] * 3 + voids)]
