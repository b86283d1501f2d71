"""Training the network that reads markings, and fitting the odds of a match."""
