"""Plain values: a recording's traces, and the pulses that were taken from them."""
