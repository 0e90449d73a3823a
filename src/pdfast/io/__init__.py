"""Read oscilloscope and digitiser files."""

from pdfast.data.recording import Recording
from pdfast.io.dispatch import read

__all__ = ["Recording", "read"]
