"""`hoofwatch train-coats`"""

from typing import Annotated

import typer

from hoofwatch.cli.options import Seed

app = typer.Typer()


@app.command("train-coats")
def train_coats(
    steps: Annotated[
        int, typer.Option(min=0, help="For the network; 0 keeps it, and needs no PyTorch.")
    ] = 4000,
    seed: Seed = 0,
) -> None:
    """For developers: rebuild a checkout's coat models from simulated flanks, in five minutes."""
    import numpy as np

    from hoofwatch.coat import markings, odds
    from hoofwatch.training.coats.look_ups import simulated_look_ups
    from hoofwatch.training.coats.odds import LookUps, fit_odds

    if steps:
        from hoofwatch.training.coats.network import train_network

        train_network(markings.NETWORK, steps, seed, typer.echo)
    model = fit_odds(LookUps(list(simulated_look_ups(np.random.default_rng(seed)))))
    model.save(odds.FILE)
    typer.echo(model)
