"""Many captures: steps, trends, and the history of an asset with its alarms."""
