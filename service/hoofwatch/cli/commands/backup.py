"""`backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def backup(out: Annotated[Path, typer.Argument(help="The zip file to write.")]) -> None:
    """Save the database and the alerts' evidence. Safe while the service runs."""
    from hoofwatch.errors import InputError
    from hoofwatch.settings import load_settings
    from hoofwatch.upkeep.backups import make_backup
    from hoofwatch.upkeep.startup import opened

    if out.exists():
        raise InputError(f"{out}: already exists")
    with opened(load_settings(), may_be_new=False) as service:
        make_backup(service, out)
    print(f"Backed up to {out}")


@app.command()
def restore(file: Annotated[Path, typer.Argument(help="A backup's zip file.")]) -> None:
    """Fill an empty data folder and database from a backup."""
    from hoofwatch.settings import load_settings
    from hoofwatch.upkeep.backups import restore_backup
    from hoofwatch.upkeep.startup import opened

    with opened(load_settings()) as service:
        restore_backup(service, file)
    print(f"Restored {file} into {service.settings.data_dir}")
