from tests.support.service import sqlite_only


@sqlite_only
def test_every_list_refuses_a_parameter_that_it_would_ignore(client):
    paths = client.get("/openapi.json").json()["paths"]
    lists = [path for path in paths if "get" in paths[path] and "{" not in path and "/v1" in path]
    refused = [path for path in lists if "'numbr'" in client.get(f"{path}?numbr=107").text]
    assert set(lists) - set(refused) == {"/v1/locations"}
    assert "number" in client.get("/v1/cows?numbr=107").json()["detail"]
    assert client.get("/v1/cows?number=1&number=2").status_code == 422
    assert client.get("/v1/locations/a/b/animals?specie=Cattle").status_code == 200


@sqlite_only
def test_a_mistyped_preview_imports_nothing(barn, client):
    reply = client.post("/v1/cows/import", files={"file": "number\n1"}, data={"previw": "true"})
    assert (reply.status_code, barn.herd()) == (422, [])
    assert "form field 'previw'" in reply.json()["detail"]
