"""How well the gait score agrees with people, on two farms."""
