"""Plots. Each draws on the matplotlib `ax` that it is given, or on a new figure, and returns it."""

from pdfast.plots.events import amplitudes, prpd, record, scores
from pdfast.plots.pulses import coherence_map, explanation, spectra

__all__ = ["amplitudes", "coherence_map", "explanation", "prpd", "record", "scores", "spectra"]
