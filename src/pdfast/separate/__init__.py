"""Tells pulses apart, and gives each a label. Nothing here knows what a source is."""
