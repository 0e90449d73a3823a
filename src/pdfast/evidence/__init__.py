"""What each source shows, and what a model adds, as plain values."""
