"""From samples to pulses and their coverage, through the C++ Acquirer. Start at acquirer.py."""
