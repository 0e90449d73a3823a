"""Text tables and spreadsheets: the lines above the numbers, the numbers, and their meaning."""
