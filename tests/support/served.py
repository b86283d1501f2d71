"""The installed command."""

import subprocess

from hoofwatch.evaluation.testbed.served import HOOFWATCH, Served, environment

__all__ = ["Served", "hoofwatch"]


def hoofwatch(data_dir, *arguments, **settings):
    """Runs one command to its end."""
    env = environment(data_dir, **settings)
    return subprocess.run([HOOFWATCH, *arguments], env=env, capture_output=True, text=True)
