"""A simulated farm to look round: a herd with a past, and a lane that the real pipeline watches."""
