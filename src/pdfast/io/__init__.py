"""Read the files of oscilloscopes, digitisers and PD instruments."""

from pdfast.data.recording import Recording
from pdfast.io.dispatch import FORMATS, read
from pdfast.io.folders import recordings_in
from pdfast.io.phases import read_phases

__all__ = ["FORMATS", "Recording", "read", "read_phases", "recordings_in"]
