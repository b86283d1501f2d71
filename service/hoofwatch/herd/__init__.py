"""Pure rules: matching, health state and episodes."""
