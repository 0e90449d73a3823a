"""What the phases, times and sizes of some pulses show. Nothing here says what that means."""
