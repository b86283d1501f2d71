"""How well cows are told apart."""
