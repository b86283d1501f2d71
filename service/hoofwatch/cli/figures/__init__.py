"""Each module's `evaluate`, `bench` and `study` hold subcommands of those commands."""
