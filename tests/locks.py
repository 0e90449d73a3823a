"""Whether a file has been let go of."""

import os
from pathlib import Path


def require_free(name):
    """Windows refuses to truncate a mapped file. Linux lists what is mapped."""
    if (maps := Path("/proc/self/maps")).exists() and os.name != "nt":
        assert os.path.abspath(name) not in maps.read_text("utf-8")
    Path(name).write_bytes(b"")
    os.remove(name)
