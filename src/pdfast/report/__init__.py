"""What a diagnosis leaves on disk: the report, the JSON file and the events file."""
