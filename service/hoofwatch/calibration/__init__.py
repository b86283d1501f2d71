"""How far a camera's scores can be trusted: vets' scores, calibrations and holds."""
