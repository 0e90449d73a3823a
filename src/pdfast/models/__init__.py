"""The estimators, and their files. `protocol.py` says what the rest of pdfast asks of them."""
