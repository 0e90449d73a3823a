"""From records to pulses, events and verdicts."""

from pdfast.scanning.capture import scan
from pdfast.scanning.cutting import cut
from pdfast.scanning.events import Capture, Events
from pdfast.scanning.files import FileResult, scan_files
from pdfast.scanning.scanner import Scanner

__all__ = ["Capture", "Events", "FileResult", "Scanner", "cut", "scan", "scan_files"]
