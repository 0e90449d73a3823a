"""What to do next, in whole sentences."""

from pdfast.data.cause import Cause

LOCATE = "Locate the source, and measure again soon to see whether it grows."
FOR_KIND: dict[str | None, str] = {
    "insulation": "Discharges in or on insulation wear it away. Locate the source, plan an "
    "inspection, and measure again soon to see whether it grows.",
    "floating": "Look for a loose or unbonded metal part near the high voltage, and bond it at "
    "the next outage. Measure again soon to see whether it grows.",
    "corona": "Corona in open air seldom harms insulation, but it can hide other discharges, and "
    "in an enclosure it does harm. Look for a sharp point, and measure again once it is smoothed.",
}


def for_discharge(kind: str | None, *, is_located: bool) -> str:
    words = FOR_KIND.get(kind, LOCATE)
    return words.replace("Locate the source", "Confirm its place on site") if is_located else words


SWITCH_OFF = (
    "Record again at another voltage, or with the equipment switched off: a discharge changes "
    "with the voltage, and interference does not."
)
MORE = f"Record more cycles. {SWITCH_OFF}"
LONGER = "Record for longer, until those pulses are enough to show a pattern."
GIVE_PHASE = (
    "Record the voltage as a sync, or give the mains frequency for a short capture. "
    "Under direct voltage, compare with a recording at no voltage."
)
DIRECT = (
    "Under direct voltage, record some time with the voltage off too, with its level as the sync. "
    "Or use the two loops of an antenna."
)
FOR_VOLTAGE = {
    "dc": DIRECT,
    "impulse": "Record again while the impulses rise from a low voltage: discharges set in, and "
    "ringing and interference do not.",
}
UNDER = {"dc": "under direct voltage", "impulse": "under impulses"}
WIDER_OR_LONGER = "Record again on a wider range, and with more edges."
NO_LOAD = (
    "Check that this is a discharge sensor's channel. If it is, filter the mains out, or record at "
    "1 MS/s or more."
)
BEHIND = (
    "That may be the machine's own variation, or discharges on its edges. Record again with the "
    "machine off, or at a lower voltage."
)
FOR_DOUBT: dict[str, str] = {
    "period": "If the test voltage has a frequency of its own, record it as the sync. If the "
    "period is an inverter's, record again with the drive at a lower voltage.",
    "edges": "Discharges follow an inverter's edges in this way. Record again with the drive at a "
    "lower voltage: they stop below their inception voltage, and the edges do not.",
}

NO_SENSOR = Cause(
    "the signal is a slow wave with no pulse on it, like the mains voltage",
    "Check that this is the sensor's channel.",
)

# For a test against a limit.

FOUND_IN_A_TEST = "The test decides on the object's release. Keep this pattern with its records."
FAILED = (
    "Do not release the object. Rule out the test circuit by running it without the object. "
    "Then locate the defect, repair it, and test again."
)
CALIBRATE = "Calibrate through the same circuit and with the same settings, and test again."
GIVE_TIMES = "Give the sample rate, and the times of the frames or the pulses."
WIDER_RANGE = "Calibrate and test again on a wider range."
WHOLE_TEST = "Test again, and record the whole hold without a break."
HOLD = "Check the source and the divider's ratio, and test again with a full hold."
RECORD_VOLTAGE = "Record the test voltage as the sync, on a range that does not clip it."
QUIETER = (
    "Check the earthing and the screening, switch off what interferes or choose a quieter band, "
    "and test again."
)
OTHER_BAND = "Choose a band that suits these pulses, and calibrate again."
SAME_CIRCUIT = (
    "Check the coupling capacitor, its lead and the range. Then calibrate and test again."
)
LOWER_TRIGGER = "Test again with a trigger level under the limit."
