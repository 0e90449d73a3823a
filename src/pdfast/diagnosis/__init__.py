"""The pipeline from samples to a diagnosis, and the calls that run it. Start at pipeline.py."""
