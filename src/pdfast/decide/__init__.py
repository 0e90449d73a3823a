"""From the figures to natures, kinds, the verdict and the test. Nothing here reads a sample."""
