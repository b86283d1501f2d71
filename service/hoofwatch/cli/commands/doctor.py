"""`doctor`."""

import json
from typing import Annotated

import typer

from hoofwatch.cli.options import AsJson

app = typer.Typer()


@app.command()
def doctor(
    source: Annotated[
        str | None, typer.Argument(help="A camera's address or a video, to check only its view.")
    ] = None,
    seconds: Annotated[float, typer.Option(min=1, help="How long to watch the source.")] = 60,
    as_json: AsJson = False,
) -> None:
    """Check the settings, disk, clock and cameras, and whether each view is good enough."""
    from hoofwatch.pipeline.vision import make_pipeline
    from hoofwatch.pipeline.watcher import Watch
    from hoofwatch.settings import load_settings
    from hoofwatch.upkeep.doctor import examine_installation, examine_source

    settings = load_settings()
    if source:
        findings = examine_source(source, Watch(make_pipeline, settings.models_dir), seconds)
    else:
        findings = examine_installation(settings, make_pipeline)
    heading, healthy = None, True
    for subject, check in findings:
        healthy &= check.verdict != "poor"
        if as_json:
            typer.echo(json.dumps({"subject": subject, **check.model_dump()}))
            continue
        if subject != heading:
            typer.echo(heading := subject)
        typer.echo(f"  {check.verdict:<8} {check.name:<16} {check.found}")
        if check.advice:
            typer.echo(f"  {'':<8} {'':<16} {check.advice}")
    raise typer.Exit(0 if healthy else 1)
