"""Charge, as a PD instrument reads it: the peak after a band-pass, against a calibrator's."""
