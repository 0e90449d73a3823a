"""One channel's discharges as single figures, by which captures are listed and ranked."""

import math

from pdfast.decide.source import Source
from pdfast.pipeline.result import Diagnosis


def discharge_sources(channel: Diagnosis) -> list[Source]:
    """Its discharges or, if it has none, the unclear sources behind a verdict of PD."""
    sources = channel.sources if channel.verdict.pd_present else ()
    discharges = [source for source in sources if source.nature == "pd"]
    return discharges or [source for source in sources if source.nature == "unclear"]


def total(channel: Diagnosis, figure: str) -> float:
    """The sum of those sources' rates, or the greatest of their sizes. NaN if there is none."""
    if channel.verdict.outcome == "clear":
        return 0
    values = [
        getattr(source.magnitudes, figure)
        for source in discharge_sources(channel)
        if figure == "rate_hz" or source.magnitudes.unit == channel.unit
    ]
    if not (known := [value for value in values if not math.isnan(value)]):
        return math.nan
    return sum(known) if figure == "rate_hz" else max(known)
