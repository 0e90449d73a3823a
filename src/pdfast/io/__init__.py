"""Read oscilloscope and digitiser files."""

from pdfast.io.dispatch import read
from pdfast.io.recording import Recording

__all__ = ["Recording", "read"]
