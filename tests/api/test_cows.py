from tests.support.service import sqlite_only


def numbers(barn, **query):
    return [cow["number"] for cow in barn.herd(**query)]


def test_cows_carry_their_state_and_score_and_are_filtered_by_them(barn, client):
    for number, walks in (("1", "0000"), ("2", "00002222"), ("3", "00003333")):
        barn.walks(number, walks)
    barn.add("4")
    cows = barn.herd()
    for cow in cows:
        health = client.get(f"/v1/cows/{cow['id']}/health").json()
        assert (cow["state"], cow["mobility_score"]) == (health["state"], health["mobility_score"])
        assert client.get(f"/v1/cows/{cow['id']}").json() == cow
    assert [cow["mobility_score"] for cow in cows] == [0, 2, 3, None]
    assert numbers(barn, mobility_score=0) == numbers(barn, state="sound") == ["1"]
    assert numbers(barn, min_mobility_score=2) == numbers(barn, state="new_case") == ["2", "3"]


@sqlite_only
def test_lactation_and_calving_are_kept_and_checked(barn, client):
    path = f"/v1/cows/{barn.add('1', lactation=2, calved_on='2024-03-01')}"
    barn.add("2", lactation=0, status="youngstock")
    changed = client.patch(path, json={"lactation": 3}).json()
    assert (changed["lactation"], changed["calved_on"]) == (3, "2024-03-01")
    assert (numbers(barn), numbers(barn, lactation=0)) == (["1", "2"], ["2"])
    for fault in ({"lactation": -1}, {"calved_on": "2135-01-01"}, {"born_on": "2135-01-01"}):
        assert client.patch(path, json=fault).status_code == 422


def test_a_search_ignores_case_accents_and_leading_zeros(barn):
    barn.add("244", name="Émilie")
    barn.add("1244", name="100%", tag="982000001088420")
    barn.add("A07")
    for text in ("émilie", "EMIL", "E\N{COMBINING ACUTE ACCENT}milie", "0244"):
        assert numbers(barn, q=text) == ["244"]
    assert numbers(barn, q="24") == ["244", "1244"]
    assert numbers(barn, q="%") == numbers(barn, q="88420") == ["1244"]
    assert (numbers(barn, like="0244"), numbers(barn, like="a 7")) == (["244"], ["A07"])
    assert numbers(barn, like="24") == []


@sqlite_only
def test_a_listed_number_typed_under_an_unnamed_cows_details_keeps_that_cows_own(barn, client):
    listed = barn.add("7", name="Tess", group="2", tag="982000001088420", status="dry", lactation=2)
    unnamed, before = barn.cow_of(barn.show("a")), barn.herd()
    form = {"number": "7", "name": None, "group": None, "tag": None, "status": "milking"}
    cow = client.patch(f"/v1/cows/{unnamed}", json=form).json()
    kept = [cow[field] for field in ("id", "name", "group", "tag", "lactation")]
    assert kept == [listed, "Tess", "2", "982000001088420", 2]
    (change,) = client.get("/v1/corrections").json()["items"]
    client.post(f"/v1/corrections/{change['id']}/undo")
    assert barn.herd() == before
