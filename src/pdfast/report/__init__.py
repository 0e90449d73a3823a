"""What a scan leaves on disk: the events file and the report."""
