"""`demo`."""

import sys
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def demo(
    host: Annotated[str | None, typer.Option(help="[default: 127.0.0.1]")] = None,
    port: Annotated[int | None, typer.Option(help="[default: 8000]")] = None,
) -> None:
    """Run the service on a simulated farm, in a folder of its own that is removed afterwards."""
    typer.echo("Making a simulated herd...", err=True)

    from hoofwatch.api import server
    from hoofwatch.pipeline.logs import start_logging
    from hoofwatch.settings import Settings, load_settings
    from hoofwatch.simulation.demo.farm import stock_farm
    from hoofwatch.store.keys import create_key
    from hoofwatch.upkeep.startup import opened, prepare
    from hoofwatch.web.app import build_app

    # Only these may come from a real farm's settings, so that nothing leads to its data.
    shared = {"host", "port", "api_key", "timezone", "webhook_allowed_networks", "models_dir"}
    kept = {name: value for name, value in load_settings(host=host, port=port) if name in shared}
    start_logging("warning")
    with tempfile.TemporaryDirectory(prefix="hoofwatch-demo-") as folder:
        settings = Settings.model_construct(  # which, unlike `Settings()`, reads no environment
            data_dir=Path(folder),
            farm_name="Simulated farm",
            backups_kept=0,
            media_max_gb=0.5,
            min_free_gb=0,
            **kept,
        )
        with opened(settings) as service, ThreadPoolExecutor(1) as background:
            prepare(service)
            farm = stock_farm(service)
            with service.database.write() as session:
                _, key = create_key(session, "Demo", "admin", service.clock())

            def welcome() -> None:
                log_in = settings.link(f"/log-in#{key}")
                typer.echo(f"Dashboard: {settings.link('/')}\nKey: {key}\nLog in with: {log_in}")
                typer.echo(f"Cow {farm.turns_lame} is turning lame: reload Today in a minute.")
                typer.echo("Ctrl-C stops the demo.", err=True)
                background.submit(farm.film_the_rest).add_done_callback(Future.result)
                if sys.stdout.isatty():
                    typer.launch(log_in)

            server.serve(service, build_app(service, simulated=True), welcome)
