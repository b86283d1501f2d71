"""Refuses a query parameter or form field that a route would ignore.

A mistyped filter would otherwise list every cow, and a mistyped `preview` would make the change.
"""

from collections import Counter
from collections.abc import Iterable
from typing import get_origin

from fastapi import Depends, Request, params
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute
from pydantic.fields import FieldInfo

from hoofwatch.errors import InputError


async def _refuse_ignored(request: Request) -> None:
    route: APIRoute = request.scope["route"]
    if "ICAR" in route.tags:  # the standard lets a server ignore the filters that it lacks
        return
    if query := request.query_params.multi_items():
        declared = {one.alias: one.field_info for one in get_flat_params(route.dependant)}
        _check((name for name, _ in query), declared, params.Query, "query parameter")
    declared = {one.alias: one.field_info for one in route.dependant.body_params}
    if any(isinstance(field, params.Form) for field in declared.values()):
        form = (await request.form()).multi_items()
        _check((name for name, _ in form), declared, params.Form, "form field")


def _check(given: Iterable[str], declared: dict[str, FieldInfo], kind: type, what: str) -> None:
    known = sorted(name for name, field in declared.items() if isinstance(field, kind))
    for name, count in Counter(given).items():
        if name not in known:
            raise InputError(
                f"There is no {what} {name[:60]!r}; this takes {', '.join(known) or 'none'}."
            )
        if count > 1 and get_origin(declared[name].annotation) is not list:
            raise InputError(f"The {what} {name!r} is given more than once.")


KNOWN_ONLY = Depends(_refuse_ignored)
