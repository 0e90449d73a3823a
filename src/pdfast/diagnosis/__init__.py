"""From pulses to their sources, and to a verdict."""
