"""How well, and how fast, the tracker follows cows."""
