"""Where a source is, in words."""

import math

from pdfast.acquire.cable import Cable
from pdfast.measure.place import Place

_CLOSE = 0.005  # of a cable's length: its drawings are no more exact


def whereabouts(place: Place, cable: Cable | None) -> str:
    """Such as "at 431.2 m ± 0.4 m from the near end, by the joint at 430 m"; or ""."""
    if place.beyond:
        return f"at or beyond sensor {place.beyond}"
    if math.isnan(at := place.distance_m):
        return ""
    digits = max(-math.floor(math.log10(max(place.error_m, 1e-3))), 0)
    error = math.ceil(place.error_m * 10**digits) / 10**digits
    text = f"at {at:,.{digits}f} m ± {error:,.{digits}f} m"
    if cable is None:
        return text
    text, reach = f"{text} from the near end", place.error_m + _CLOSE * cable.length_m
    if at <= reach:
        return f"{text}, where it may also have come from outside the cable"
    marks = {joint: f"the joint at {joint:,g} m" for joint in cable.joints_m}
    marks[cable.length_m] = "the far end"
    nearest = min(marks, key=lambda mark: abs(mark - at))
    return f"{text}, by {marks[nearest]}" if abs(nearest - at) <= reach else text
