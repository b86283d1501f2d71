"""`keys`: for whoever has a shell on the box, and so needs no key."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from hoofwatch.runtime.service import Service

app = typer.Typer()
keys = typer.Typer(help="List, make, revoke or reset API keys.", no_args_is_help=True)
app.add_typer(keys, name="keys")


@contextmanager
def _service(*, may_come_first: bool = False) -> Iterator["Service"]:
    from hoofwatch.settings import load_settings
    from hoofwatch.store.schema import migrate
    from hoofwatch.upkeep.startup import opened

    settings = load_settings()
    # The default folder is relative, so where it holds no farm this is the wrong place.
    may_be_new = may_come_first and "data_dir" in settings.model_fields_set
    with opened(settings, may_be_new=may_be_new) as service:
        with service.database.write() as session:
            migrate(session.connection())
        yield service


@keys.command("list")
def list_keys() -> None:
    """Print each key's id, scope, date and name."""
    from hoofwatch.store.keys import all_keys

    with _service() as service, service.database.read() as session:
        for key in all_keys(session):
            print(f"{key.id:20}  {key.scope:5}  {key.created_at:%Y-%m-%d}  {key.name}")


@keys.command()
def create(
    name: Annotated[str, typer.Argument(help="Who or what will use it.")],
    scope: Literal["read", "treat", "admin"] = "read",
) -> None:
    """Make a key and print it. It cannot be shown again."""
    from hoofwatch.store.keys import create_key

    with _service(may_come_first=True) as service, service.database.write() as session:
        _, secret = create_key(session, name, scope, service.clock())
    print(secret)


@keys.command()
def revoke(id: str) -> None:
    """Revoke one key and end its log-ins."""
    from hoofwatch.errors import InputError
    from hoofwatch.store.keys import revoke_key
    from hoofwatch.store.tables.keys import Key

    with _service() as service, service.database.write() as session:
        key = session.get(Key, id)
        if key is None:
            raise InputError(f"{id}: no such key; `hoofwatch keys list` shows the ids")
        revoke_key(session, key)


@keys.command()
def reset() -> None:
    """Revoke every key and log-in, and make a new admin key."""
    from hoofwatch.upkeep.startup import KEY_FILE, reset_keys

    with _service() as service:
        reset_keys(service)
    print(f"The new admin key is in {service.settings.data_dir.resolve() / KEY_FILE}")
