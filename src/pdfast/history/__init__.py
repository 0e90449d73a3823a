"""One asset over months: its sources from capture to capture, and the alarms."""
