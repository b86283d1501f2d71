"""API keys."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import Field

from hoofwatch.api.auth import ADMIN
from hoofwatch.api.fields import Body, Name, Reply, ServiceDep
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.api.problems import found
from hoofwatch.store import keys
from hoofwatch.store.rows import find
from hoofwatch.store.tables.keys import Key

router = APIRouter(tags=["keys"], dependencies=[ADMIN])


class NewKey(Body):
    name: Name = Field(examples=["Hoof trimmer"])
    scope: keys.Scope = "read"


class KeyReply(Reply):
    id: str
    name: str
    scope: keys.Scope
    created_at: datetime


class KeyWithSecret(KeyReply):
    key: str
    """Shown only this once."""


@router.get("/keys")
def list_keys(service: ServiceDep, paging: PagingDep) -> Page[KeyReply]:
    with service.database.read() as session:
        rows, next = keys.page_of_keys(session, paging)
        return Page(items=[KeyReply.model_validate(row) for row in rows], next=next)


@router.post("/keys", status_code=201)
def create_key(service: ServiceDep, body: NewKey) -> KeyWithSecret:
    with service.database.write() as session:
        key, secret = keys.create_key(session, body.name, body.scope, service.clock())
    return KeyWithSecret(**dict(KeyReply.model_validate(key)), key=secret)


@router.delete("/keys/{key_id}", status_code=204)
def revoke_key(service: ServiceDep, key_id: str) -> None:
    """Takes effect at once, and ends the key's log-ins to the dashboard."""
    with service.database.write() as session:
        keys.revoke_key(session, found(find(session, Key, key_id), "key"))
