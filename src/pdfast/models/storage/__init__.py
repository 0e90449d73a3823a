"""The model file. The encoder and the decoder spell out its keys."""
