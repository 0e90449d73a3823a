"""Every threshold that a nature, a kind, a verdict or a test rests on."""

# Natures.

# A discharge's pattern is at least this strong: its broadest lobes give 0.3.
FIRM_STRENGTH = 0.2
# Phases are even if they rule out lobes of this strength. A lobe of it spans half the cycle.
LOBE_STRENGTH = 0.6
# A burst gathers in phase too, but once. A pattern has to show in this share of the cycles, or in
# this many. In a capture of under two cycles, the other half-cycle has to mirror it.
REPEATING_SHARE, REPEATING_CYCLES, FEWEST_CYCLES = 0.75, 7, 1.9
# The first is the fewest events that give a quartile or rule out lobes, and the second a machine.
ENOUGH_EVENTS, FEWEST_EVENTS = 25, 8
# A channel may have this many faint events left over. Healthy antenna cycles have up to 26.
MOST_STRAYS = 30
MOST_CLIPPED = 0.2  # With this share of its pulses clipped, a source's sizes say nothing.
LEAST_PHASED = 0.9  # Pulses with no phase could hide a lobe.
FAINT = 1.25  # times the sensitivity: noise adds about this much to a pulse that lies under it
# With riders on more than the fifth of its pulses that the fit leaves out, a machine has no shape.
MOST_RIDDEN = 0.2
BURST = 4  # pulses in a cycle; with fewer, a jittering switch could give their timing
# Measured interference has a rank correlation of size and wait from -0.2 to 0.36.
MEMORY = 0.5
# A pulse that lasts this long is a part of a load's current. One that is this many times the
# sensitivity is not made or moved by what the trigger leaves of that current.
LOAD_PULSE_S, OVER_LOAD = 2.5e-4, 2
BACKGROUND_PEAKS = 5  # times the background's RMS
# With no phase, a rise with the voltage or after its edges is sure under this chance. The rate has
# to rise by the first factor. One that cannot have risen by the second goes on without the voltage.
SURE_LOG_P, COMES_WITH, SAME_RATE = -7.0, 4, 1.5
SLOWEST_MACHINE_HZ = 45

# Kinds.

# Corona burns at a sharp point while the voltage is near its crest, far more in one polarity.
CREST_DEGREES, ONE_SIDED = 22, 0.45
# Voids and surfaces discharge while the voltage rises: in these degrees from a zero crossing.
RISING_DEGREES = (-15, 82)
# A loose metal part sparks across one gap, so alike in both half-cycles, and at sizes that stand
# this many times above the least that could be seen. It does so for as long as the voltage changes.
SYMMETRIC, DETACHED, BROAD = 0.7, 4.0, 0.68
ONE_SIZE = 1.85  # the 90th percentile over the 10th

# Verdicts.

# The background follows the voltage if its level swings by this share of its mean.
SWELL = 0.2
# A gap this wide cannot hide a lobe: the narrowest that were measured span 25 degrees.
UNWATCHED_DEGREES = 15
# The stated sensitivity lies this far above the faint pulses that are unexplained. Two are alike
# within the second factor.
ABOVE_LEFTOVERS, ALIKE_SENSITIVITY = 1.05, 1.1
# Discharges recur, so looking behind this share of a machine's pulses speaks for them all.
MOSTLY_EXAMINED = 0.5
OVER_BACKGROUND = 1.5  # A charge this far above the background's peaks would have been among them.

# Tests.

SHORTEST_TEST_S = 0.08  # Four cycles of the mains are the least that show a charge to repeat.
METERED_PEAKS = 4.5  # times the RMS: what a meter of heights reads of the background
FAR_UNDER = 1 / 3  # A background under this share of the calibration's is that of another circuit.
