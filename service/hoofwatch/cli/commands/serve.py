"""`serve`."""

import gc
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[str | None, typer.Option(help="[default: 127.0.0.1]")] = None,
    port: Annotated[int | None, typer.Option(help="[default: 8000]")] = None,
    roles: Annotated[
        str | None, typer.Option(help="Some of api,cameras,recordings,upkeep. [default: all]")
    ] = None,
) -> None:
    """Run the API, the dashboard, the cameras and the webhooks."""
    gc.disable()  # start-up makes only objects that live for good, and is quicker without it
    from hoofwatch.api import server
    from hoofwatch.pipeline.logs import start_logging
    from hoofwatch.settings import load_settings
    from hoofwatch.upkeep.startup import opened, prepare
    from hoofwatch.web.app import build_app

    settings = load_settings(host=host, port=port, roles=roles)
    start_logging(settings.log_level)
    with opened(settings) as service:
        prepare(service)
        site = build_app(service)
        gc.freeze()
        gc.enable()
        server.serve(service, site)
