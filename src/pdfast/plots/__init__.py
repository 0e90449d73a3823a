"""Plots. Each draws on the matplotlib `ax` that it is given, or on a new figure, and returns it."""

from pdfast.plots.events import record, scores
from pdfast.plots.insights import coherence_map, explanation, scalogram
from pdfast.plots.patterns import amplitudes, prpd
from pdfast.plots.places import distances, echo
from pdfast.plots.shapes import shape_map, spectra, spectrum, typical_pulse
from pdfast.plots.supply import after_edges, edge_share, over_time, waits
from pdfast.plots.testing import against_voltage, reading, voltage
from pdfast.plots.trends import trend

__all__ = [
    "after_edges",
    "against_voltage",
    "amplitudes",
    "coherence_map",
    "distances",
    "echo",
    "edge_share",
    "explanation",
    "over_time",
    "prpd",
    "reading",
    "record",
    "scalogram",
    "scores",
    "shape_map",
    "spectra",
    "spectrum",
    "trend",
    "typical_pulse",
    "voltage",
    "waits",
]
