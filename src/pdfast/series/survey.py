"""Files from different places: each source once, where it is largest, and the gravest first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pdfast.decide.kinds import gravity_of_kind
from pdfast.decide.source import Source
from pdfast.io.units import in_volts
from pdfast.pipeline.files import FileResult
from pdfast.series.matching import has_like_pattern, has_like_shape
from pdfast.series.sighting import Sighting, sighting_of

_POINTS = 400
_VALLEY = 1.3  # Sizes that fall and then rise again by this factor have a second origin.


class Location(NamedTuple):
    path: str
    channel: str


@dataclass(frozen=True, eq=False)
class Finding:
    """A source that is or could be a discharge.

    Attributes:
        path, channel: where it is largest.
        source: as that file shows it.
        kind: its kind there or, if that file has no sync, in the nearest that has one.
        also_in: the paths of the other files that show it, from the largest down.
        sightings: the source on each file and channel that has it, from the largest down.
    """

    path: str
    channel: str
    source: Source
    kind: str | None
    also_in: tuple[str, ...]
    sightings: dict[Location, Source] = field(repr=False)


class Survey(list[Finding]):
    """A list of findings, which `write_report` takes. `results` are the files that it is of."""

    results: Sequence[FileResult] = ()


class _Seen(NamedTuple):
    number: int  # of its file
    location: Location
    source: Source
    sighting: Sighting
    size: float
    is_alone: bool  # whether its channel is the only one of its file


def survey(results: Sequence[FileResult]) -> Survey:
    """Follow each source across the files and phases of a survey, and rank them.

    Args:
        results: of `diagnose_files`, with the files in the order of their places.

    Returns:
        The findings: discharges before possible ones, then by kind, and then the largest first.
        A file with no verdict has none, so look at `results` for those too.
    """
    if not (isinstance(results, Sequence) and all(isinstance(r, FileResult) for r in results)):
        raise ValueError(f"survey takes what diagnose_files gave, not {type(results).__name__}")
    families: list[list[_Seen]] = []
    for seen in sorted(_seen_in(results), key=lambda s: (s.source.nature != "pd", -s.size)):
        family = next((own for own in families if _belongs(seen, own)), None)
        families.append([seen]) if family is None else family.append(seen)
    ranked = sorted(
        (family[0].source.nature != "pd", gravity_of_kind(_kind(family)), -family[0].size, n)
        for n, family in enumerate(families)
    )
    findings = Survey(_finding(families[n]) for *_, n in ranked)
    findings.results = results
    return findings


def _seen_in(results: Sequence[FileResult]) -> Iterator[_Seen]:
    for number, result in enumerate(results):
        channels = result.diagnosis.channels if result.diagnosis else ()
        for channel in channels:
            for source in channel.sources if channel.verdict.pd_present else ():
                sighting = sighting_of(source, channel, _POINTS)
                if not sighting.is_suspect or source.doubt in ("faint", "memory"):
                    continue
                # On every phase, one source keeps its place on the sync's own cycle.
                phases = sighting.phase_deg + channel.pulses.acquisition.phase_offset
                size = source.magnitudes.q95 * (in_volts(source.magnitudes.unit) or 1)
                location = Location(result.path, channel.channel)
                yield _Seen(
                    number,
                    location,
                    source,
                    replace(sighting, phase_deg=phases),
                    size,
                    len(channels) == 1,
                )


def _belongs(seen: _Seen, family: Sequence[_Seen]) -> bool:
    """A source fades with distance, so a sighting that stands over those between is another's."""
    lead = family[0]
    # Files of one sensor each may have the syncs of different phases.
    turns = (
        (0, 120, 240) if seen.is_alone and lead.is_alone and seen.number != lead.number else (0,)
    )
    turned = (replace(seen.sighting, phase_deg=seen.sighting.phase_deg + turn) for turn in turns)
    if not any(has_like_pattern(sighting, lead.sighting) for sighting in turned):
        return False
    # One defect may give several shapes, which each file groups in its own way.
    kind = seen.source.kind
    if any(
        seen.location == other.location and kind in (None, other.source.kind) for other in family
    ):
        return True
    if not any(has_like_shape(seen.sighting, other.sighting) for other in family):
        return False
    low, high = sorted((seen.number, lead.number))
    between = {other.number for other in family if _VALLEY * other.size > seen.size}
    return all(number in between for number in range(low + 1, high))


def _kind(family: Sequence[_Seen]) -> str | None:
    return next((seen.source.kind for seen in family if seen.sighting.has_true_phases), None)


def _finding(family: Sequence[_Seen]) -> Finding:
    (path, channel), source = family[0].location, family[0].source
    others = dict.fromkeys(seen.location.path for seen in family if seen.location.path != path)
    sightings = dict[Location, Source]()
    for seen in family:
        sightings.setdefault(seen.location, seen.source)
    return Finding(path, channel, source, _kind(family), tuple(others), sightings)
