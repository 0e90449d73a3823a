import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_folder():
    """The public data sets, which are not part of the project."""
    if not os.environ.get("PDFAST_DATA"):
        pytest.skip("PDFAST_DATA does not name the folder of public data (see docs/development.md)")
    return Path(os.environ["PDFAST_DATA"])
