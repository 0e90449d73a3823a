"""From the pulses of a capture to its sources. Nothing here knows what a source is."""
