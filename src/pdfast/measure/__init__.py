"""A source's figures, as plain values. Nothing here says what they mean."""
