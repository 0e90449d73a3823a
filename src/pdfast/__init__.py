"""Tell partial discharges from noise in high-voltage equipment."""
