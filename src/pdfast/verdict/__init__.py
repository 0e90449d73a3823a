"""From the evidence to natures, kinds and the verdict. Nothing here reads a sample."""
