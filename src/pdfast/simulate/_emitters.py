"""What makes the pulses of a record: each one's shape, phases, sizes and polarity."""

from dataclasses import dataclass

from pdfast.simulate._waveforms import (
    COMMUTATION,
    DISCHARGE_SHAPES,
    INTERFERENCE,
    SPARK,
    SUPPLY,
    Shape,
)

_PEAK_VOLTS = (0.025, 0.08)


@dataclass(frozen=True)
class Emitter:
    shape: Shape
    lobes: tuple[tuple[float, float], ...]  # (centre, standard deviation) in degrees; or none
    volts: tuple[float, float] = _PEAK_VOLTS
    polarity: int | None = 0  # 0 takes the sign of the half-cycle, and None either sign
    lead: float = 0  # degrees by which that half-cycle is ahead of the voltage's


# Corona sits on the negative crest; voids discharge while the voltage rises, and surfaces nearer
# the crests. A floating part sparks at one size for as long as the voltage changes.
DISCHARGERS = {
    "corona": Emitter(DISCHARGE_SHAPES["corona"], ((270, 12),)),
    "surface": Emitter(DISCHARGE_SHAPES["surface"], ((65, 18), (245, 18))),
    "internal": Emitter(DISCHARGE_SHAPES["internal"], ((35, 16), (215, 16))),
    "floating": Emitter(SPARK, ((25, 34), (205, 34)), (0.1, 0.12), lead=65),
}
INTERFERERS = {
    "rectifier": Emitter(COMMUTATION, tuple((20 + 60 * k, 0.8) for k in range(6)), (0.035, 0.05)),
    "switching": Emitter(SUPPLY, ((80, 25), (260, 25)), (0.025, 0.035), -1),
    "noise": Emitter(INTERFERENCE, (), polarity=None),
}
EMITTERS = DISCHARGERS | INTERFERERS
