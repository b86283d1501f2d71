"""Electronic tag reads, and how they are paired with passes."""
