"""What the pages hold, and who may see them. No browser is needed."""

import re
from datetime import date, timedelta

import pytest

from hoofwatch.store.events import EVENT_TYPES
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import CowDay
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.sources import Camera
from hoofwatch.web import words
from hoofwatch.web.app import PARTS
from hoofwatch.web.charts import mobility_chart
from tests.support.passes import LAME, SEVERE
from tests.support.service import ADMIN_KEY, headers_for, sqlite_only
from tests.web.farm import TURNS_LAME

MARKUP = "\"'><script>alert(1)</script>"
FROM_BROWSER = {"Accept": "text/html"}


def ear_tags(reply):
    return re.findall(r'<a class="ear-tag[^>]*>([^<]*)', reply.raise_for_status().text)


def test_markup_stays_text_on_every_page(farm, client):
    pages = {path: client.get(path).raise_for_status().text for path in farm.fill(MARKUP)}
    assert sum("&lt;script&gt;alert(1)" in page for page in pages.values()) >= 14
    pages["search"] = client.get("/herd", params={"q": MARKUP, "group": MARKUP}).text
    pages["log-in"] = client.get("/log-in", params={"next": MARKUP}).text
    assert [path for path, page in pages.items() if "<script>alert" in page] == []


@sqlite_only
def test_the_tests_visit_every_page(farm, client):
    visited = farm.fill()
    routes = [route for part in PARTS for route in part.router.routes]
    assert [r.path for r in routes if not any(map(r.path_regex.match, visited))] == []


@sqlite_only
def test_pages_clips_and_pictures_need_a_log_in(farm, client):
    paths = farm.fill()
    media = set(re.findall(r'"(/v1/media/[^"]+)"', client.get("/").text))
    assert {path[-3:] for path in media} == {"jpg", "mp4"}
    del client.headers["Authorization"]
    for path in paths:
        reply = client.get(path, follow_redirects=False)
        assert (reply.status_code, reply.headers["location"][:8]) == (303, "/log-in?")
    assert {client.get(path).status_code for path in media} == {401}

    assert client.post("/log-in", data={"key": "wrong"}).status_code == 401
    assert client.post("/log-in", data={"key": ADMIN_KEY, "next": "/herd"}).url.path == "/herd"
    assert {client.get(path).status_code for path in media} == {200}
    client.post("/log-out")
    assert {client.get(path).status_code for path in media} == {401}


@sqlite_only
@pytest.mark.parametrize(
    "next", ["//example.com", "/\\example.com", "https://example.com", "/\t/a"]
)
def test_logging_in_leads_nowhere_else(client, next):
    reply = client.post("/log-in", data={"key": ADMIN_KEY, "next": next}, follow_redirects=False)
    assert reply.headers["location"] == "/"


@sqlite_only
def test_another_sites_form_is_refused(farm, client):
    farm.cow("1", TURNS_LAME)
    dismiss = f"/v1/alerts/{client.get('/v1/alerts').json()['items'][0]['id']}/dismiss"
    del client.headers["Authorization"]
    client.post("/log-in", data={"key": ADMIN_KEY})
    for elsewhere in ({"Origin": "http://example.com"}, {"Sec-Fetch-Site": "same-site"}):
        for path in (dismiss, "/log-in", "/log-out"):
            assert client.post(path, data={"key": ADMIN_KEY}, headers=elsewhere).status_code == 403
    assert ear_tags(client.get("/")) == ["1"]


@sqlite_only
def test_a_read_key_is_offered_no_change_and_no_secret(farm, client, service):
    paths = farm.fill()
    with service.database.write() as session:
        session.get_one(Camera, farm.camera_id).source = "rtsp://admin:hunter2@192.168.1.64/1"
    assert not [path for path in paths if "hunter2" in client.get(path).text]
    client.headers.update(headers_for(service, "read") | FROM_BROWSER)
    for path in paths:
        reply = client.get(path)
        barred = path.startswith(("/set-up/keys", "/set-up/alerts", "/herd/import"))
        assert reply.status_code == (403 if barred else 200)
        assert not re.search(r'data-(api|trim)="(?!GET)', reply.text), path


@sqlite_only
def test_a_missing_cow_is_a_page_for_a_person_and_a_problem_for_a_program(client):
    assert "There is no such cow.</p>" in client.get("/cows/x", headers=FROM_BROWSER).text
    assert client.get("/v1/cows/x", headers=FROM_BROWSER).json()["status"] == 404


def test_today_ranks_new_cases_first_and_keeps_an_unknown_severe_cow(farm, client):
    farm.cow("chronic", "2" * 34)
    farm.cow("new", TURNS_LAME)
    farm.cow("new and severe", "00003333")
    farm.cow("sound", "0000")
    walk = farm.walk(None, SEVERE)
    today = client.get("/")
    assert ear_tags(today) == ["new and severe", "new", "chronic"]
    assert f'href="/passes/{walk}">Who is she?' in today.text
    assert "too few cows scored to say" in today.text


@sqlite_only
def test_an_empty_list_is_not_called_good_news_when_nobody_was_scored(farm, client):
    farm.cow("1", "0000", ending_days_ago=8)
    assert "No cow has been scored lately" in client.get("/").text


@sqlite_only
def test_today_agrees_with_itself_when_a_cow_has_only_just_scored_lame(farm, client):
    farm.cow("1", "0")
    farm.cow("2", "2")
    today = client.get("/").text
    assert "1 cow walked lame lately" in today and "Nothing needs you" not in today


def test_the_herd_is_searched_sorted_and_filtered(farm, client):
    farm.cow("9", "00", ending_days_ago=1, name="Daisy", tag="982000001088420")
    farm.cow("10", "00", ending_days_ago=8, group="Heifers")
    farm.cow("100", "2222")
    farm.cow("50%")
    farm.cow("7", status="sold")
    farm.cow("8", status="dry")
    expected = {
        "": ["100", "9", "10", "8", "50%"],
        "sort=number&page=99": ["8", "9", "10", "100", "50%"],
        "sort=seen": ["8", "50%", "10", "9", "100"],
        "q=10": ["10", "100"],
        "q=%25": ["50%"],
        "q=daisy": ["9"],
        "q=1088420": ["9"],
        "state=stale": ["10"],
        "state=dry": ["8"],
        "state=gone": ["7"],
        "group=Heifers": ["10"],
    }
    assert {query: ear_tags(client.get(f"/herd?{query}")) for query in expected} == expected
    assert "1 cow that left the herd" in client.get("/herd?q=07").text


@sqlite_only
def test_numbers_typed_one_by_one_are_not_a_herd_list(farm, client):
    for number in "12":
        farm.post(f"/v1/cows/{farm.unnamed_cow()}/name", number=number)
    assert "Import a list" in client.get("/set-up").text
    client.post("/v1/cows/import", files={"file": ("herd.csv", b"Number\n1\n2\n3\n4\n")})
    assert "Import a list" not in client.get("/set-up").text


def test_close_trims_share_one_label():
    today = date(2025, 3, 1)
    days = [CowDay(day=today - timedelta(100), mobility=1, spread=0)]
    trims = [today - timedelta(ago) for ago in (90, 12, 10, 9)]
    labels = [text for _, text in mobility_chart(days, trims, today).marks]
    assert labels == ["Trim", "3 trims", "", ""]


def test_every_type_of_event_has_a_name():
    assert set(EVENT_TYPES) <= set(words.EVENTS)


def test_her_sound_walk_comes_from_before_she_went_lame(farm, client):
    cow = farm.cow("1")
    walks = farm.walks("1", "0000000022222022")
    clips = re.findall(r'<video src="[^"]*/(\w+)\.mp4', client.get(f"/cows/{cow}").text)
    assert clips == [walks[7], walks[-1]]


@sqlite_only
def test_the_vet_is_shown_the_same_page_whatever_our_score(farm, client, service):
    walk = farm.walk("4711", LAME)
    page = client.get("/review/scoring").text.partition("<main")[2]
    with service.database.write() as session:
        pass_ = session.get_one(Pass, walk)
        pass_.mobility_score, pass_.lameness_probability = 0, 0.01
        session.get_one(Cow, pass_.cow_id).number = "another"
    assert walk in page
    assert client.get("/review/scoring").text.partition("<main")[2] == page
