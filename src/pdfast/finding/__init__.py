"""From a recording or a stream to pulses with their times and phases. No model is needed."""
