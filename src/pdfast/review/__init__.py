"""An engineer's review of a capture: what it may say, and what it did."""
