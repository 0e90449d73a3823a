"""The stages in their order, and the public calls that run them. Start at stages.py."""
