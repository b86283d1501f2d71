import os
import socket
import threading
from contextlib import contextmanager
from datetime import timedelta
from itertools import permutations

import numpy as np
import pytest

from hoofwatch.cows import matching, roll_call
from hoofwatch.cows.photos import enrol_flank
from hoofwatch.herd.tag_lines import read_line
from hoofwatch.jobs import tag_readers
from hoofwatch.simulation.parlour import draw_milking
from hoofwatch.store.tables.gallery import Sighting
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.tags import TagReader
from hoofwatch.tags.delays import Timing, agreed_tag, find_timing, pair_chances
from hoofwatch.tags.pairing import pair_due_reads
from hoofwatch.tags.reader_faults import take_lines
from hoofwatch.tags.verdicts import TagJudge
from tests.support.coats import PASS_S, flanks_of
from tests.support.needs import free_port, wait_for
from tests.support.passes import events
from tests.support.service import sqlite_only

TAG = "982000001088420"
COATS = ["a", "black 1", "b", "black 2", "c", "d"]
TAGS = {coat: f"98200000000010{place}" for place, coat in enumerate(COATS)}


def times_of(seed, cows=80):
    exits = draw_milking(cows, "right", np.random.default_rng(seed))
    passes = [exit.start_s + exit.duration_s / 2 for exit in exits if exit.filmed]
    return np.sort(passes), np.sort([exit.reads_s[0] for exit in exits if exit.reads_s])


@pytest.mark.parametrize("clock_error_s", [0, -47, 3600])
def test_the_offset_is_found_whatever_it_was_before(clock_error_s):
    passes, reads = times_of(0)
    for last in (None, Timing(2.5, 0.5, -600)):
        timing = find_timing(passes, reads + clock_error_s, last)
        assert timing.offset_s == pytest.approx(2.5 + clock_error_s, abs=0.4)


def test_no_offset_is_found_for_another_lanes_reads():
    found = [find_timing(times_of(seed)[0], times_of(seed + 50)[1], None) for seed in range(20)]
    assert found == [None] * 20


@pytest.mark.parametrize("gap_s", [4, 5, 8, 12, 30])
@pytest.mark.parametrize("delay_s", [0, 2.5, -3, 7])
def test_evenly_spaced_cows_give_their_delay(gap_s, delay_s):
    passes = 1000.0 + gap_s * np.arange(20)
    timing = find_timing(passes, passes + delay_s, None)
    if timing or abs(delay_s) < gap_s / 2:
        assert timing.offset_s == pytest.approx(delay_s, abs=0.1)
    stated = find_timing(passes, passes + delay_s, None, stated_s=delay_s + 0.4)
    assert stated.offset_s == pytest.approx(delay_s, abs=0.1)


def test_a_delay_that_could_be_one_cow_out_is_not_guessed():
    passes = 1000.0 + 6 * np.arange(20)
    reads = passes[:-1] + 3  # or 3 s before each pass but the first
    assert find_timing(passes, reads, None) is None
    assert find_timing(passes, reads, None, stated_s=-3).offset_s == pytest.approx(-3)


def test_pair_chances_are_near_those_from_counting_every_pairing():
    odds = np.array([[300.0, 20, 0], [40, 250, 5], [0, 1, 2]])
    exact, total = np.zeros((3, 3)), 0.0
    for reads in set(permutations([0, 1, 2, None, None, None], 3)):
        pairs = [(row, read) for row, read in enumerate(reads) if read is not None]
        total += (weight := np.prod([odds[pair] for pair in pairs]))
        for pair in pairs:
            exact[pair] += weight
    assert pair_chances(odds) == pytest.approx(exact / total, abs=0.02)
    assert pair_chances(np.array([[500.0], [500.0]])).max() < 0.5


@pytest.mark.parametrize("exchange", [0.001, 0.05, 0.5])
def test_two_sure_reads_keep_the_chance_that_they_were_exchanged(exchange):
    odds = 1e4 * np.array([[1, exchange**0.5], [exchange**0.5, 1]])
    exact = np.array([[1, exchange], [exchange, 1]]) / (1 + exchange)
    assert pair_chances(odds) == pytest.approx(exact, rel=0.02)


def test_a_tag_is_agreed_only_when_it_comes_often_and_steadily():
    assert [agreed_tag(list(votes)) for votes in ("", "aa", "aaa", "aaab", "aaabb")] == [
        *(None, None, "a", "a", None)
    ]


@pytest.fixture
def milk(barn, client, service, clock):
    def milk(tags=TAGS, clock_error_s=40.0):
        """Walks every coat past, sends the reads, and returns each coat's pass."""
        passes, reads = {}, []
        barn.at += timedelta(hours=12)
        for coat, gap_s in zip(COATS, (5, 9, 31, 6, 17, 44), strict=True):
            passes[coat] = barn.show(coat, after=timedelta(seconds=gap_s))
            read_at = barn.at + timedelta(seconds=PASS_S / 2 + clock_error_s)
            reads += (
                [{"tag": tags[coat], "read_at": read_at.isoformat()}] * 2 if coat in tags else []
            )
        reply = client.post("/v1/tag-reads", json={"camera": "Exit lane", "reads": reads})
        assert reply.json() == {"stored": len(tags), "repeats": len(tags)}
        clock.advance(minutes=2)
        pair_due_reads(service)
        return passes

    return milk


def test_tags_identify_solid_cows_at_once_and_name_coats_after_three_agreements(barn, milk):
    cows = {coat: barn.add(coat, tag=tag) for coat, tag in TAGS.items()}
    first = milk()
    assert barn.cow_of(first["black 1"]) == cows["black 1"]
    milk(clock_error_s=45)
    assert barn.cow_of(first["a"]) != cows["a"]
    milk(clock_error_s=50)
    assert {coat: barn.cow_of(pass_id) for coat, pass_id in first.items()} == cows
    assert barn.herd(named=False) == []
    unread = milk({coat: tag for coat, tag in TAGS.items() if coat != "b"}, clock_error_s=55)
    assert barn.cow_of(unread["b"]) == cows["b"]


@sqlite_only
def test_a_record_that_is_never_matched_surely_is_named_by_its_tag_and_a_like_coat(
    barn, milk, monkeypatch
):
    cows = {coat: barn.add(coat, tag=tag) for coat, tag in TAGS.items()}
    first = milk(TAGS | {"c": TAGS["d"], "d": TAGS["c"]})
    monkeypatch.setattr(matching, "SURE", 1e100)
    milk()
    assert [barn.cow_of(first[coat]) for coat in "ab"] == [cows["a"], cows["b"]]
    assert not {barn.cow_of(first[coat]) for coat in "cd"} & set(cows.values())


@sqlite_only
def test_a_solid_cow_whose_read_was_missed_is_found_at_the_roll_call(
    barn, milk, service, clock, monkeypatch
):
    clock.set(barn.at)
    cow = barn.cow_of(milk()["black 1"])
    for _ in range(2):
        clock.set(barn.at + timedelta(hours=12))
        milk()
    monkeypatch.setattr(matching, "UNKNOWN_SHARE", 1000)  # so that her coat alone is not enough
    unread = milk({coat: tag for coat, tag in TAGS.items() if coat != "black 1"})["black 1"]
    assert barn.cow_of(unread) is None
    clock.set(barn.at + timedelta(hours=5))
    roll_call.call_rolls(service)
    assert (barn.cow_of(unread), barn.identity(unread)["method"]) == (cow, "roll_call")


@sqlite_only
def test_tags_part_two_cows_that_shared_one_coat(barn, milk):
    one, other = barn.add("1", tag=TAGS["a"]), barn.add("2", tag=TAG)
    passes = [milk(TAGS | {"a": tag})["a"] for tag in (TAGS["a"], TAG) * 2]
    assert [barn.cow_of(pass_id) for pass_id in passes] == [one, other] * 2


@sqlite_only
def test_a_pass_from_swapped_reads_is_taken_back_once_her_coat_is_known(barn, milk, service, clock):
    cow = barn.add("1", tag=TAGS["a"])
    slip = milk(TAGS | {"a": TAGS["black 1"], "black 1": TAGS["a"]})["black 1"]
    assert barn.cow_of(slip) == cow
    for _ in range(3):
        milk()
    clock.advance(days=1)
    pair_due_reads(service)
    assert barn.cow_of(slip) != cow


@sqlite_only
def test_an_old_pass_is_judged_against_todays_galleries_and_not_those_it_met(barn, service, clock):
    """Against a crowd of pied cows, any solid coat would look like her."""
    for coat in "abcdef":
        barn.show(coat)
    walk = barn.show("black 0")
    for each in range(1, 30):
        cow = barn.add(str(each), tag=f"9820000000002{each:02}")
        enrol_flank(service, cow, flanks_of(f"black {each}")[0], "right")
    clock.set(service.clock() + timedelta(days=1))
    tags = [f"9820000000002{each:02}" for each in range(1, 30)]
    with service.database.read() as session:
        judge = TagJudge(service, session, tags)
        pass_, sighting = session.get(Pass, walk), session.get(Sighting, walk)
        assert np.mean([judge.coat_odds(pass_, sighting, tag) for tag in tags]) < 4


@sqlite_only
def test_a_herd_list_numbers_the_cows_that_tags_found(barn, client, milk):
    passes, _, _ = milk(), milk(), milk()
    barn.add("a")
    herd = "\n".join(["number,eid", *(f"{coat},{tag}" for coat, tag in TAGS.items())])
    client.post("/v1/cows/import", files={"file": ("herd.csv", herd)})
    assert {cow["number"]: cow["id"] for cow in barn.herd()} == {
        coat: barn.cow_of(pass_id) for coat, pass_id in passes.items()
    }


@sqlite_only
def test_a_tag_that_disagrees_with_a_coat_is_a_conflict_and_not_a_guess(barn, client, milk):
    passes, _, _ = milk(), milk(), milk()
    cow = barn.cow_of(passes["c"])
    disputed = milk(TAGS | {"c": TAG})["c"]
    (conflict,) = client.get("/v1/tag-conflicts").json()["items"]
    assert (conflict["pass_id"], conflict["cow_id"], conflict["tag"]) == (disputed, cow, TAG)
    assert barn.cow_of(disputed) is None
    assert disputed not in barn.gallery(cow)
    client.post(f"/v1/passes/{disputed}/reassign", json={"cow_id": cow})
    assert client.get("/v1/tag-conflicts").json()["items"] == []
    assert [(e["type"], e["data"]["kind"]) for e in events(client, "system.")] == [
        ("system.problem", "tag_conflict"),
        ("system.resolved", "tag_conflict"),
    ]


@sqlite_only
def test_tags_do_not_repeat_a_merge_that_was_undone(barn, client, milk):
    cow = barn.add("12", tag=TAGS["a"])
    passes, _, _ = milk(), milk(), milk()
    (merge,) = client.get("/v1/corrections", params={"cow_id": cow}).json()["items"]
    assert merge["made_by"] == "tags"
    client.post(f"/v1/corrections/{merge['id']}/undo")
    milk()
    assert barn.cow_of(passes["a"]) != cow


@contextmanager
def listening(service, client, source):
    reply = client.post("/v1/tag-readers", json={"camera": "Exit lane", "source": source})
    assert reply.status_code == 201, reply.text
    job = threading.Thread(target=tag_readers.run, args=(service,))
    job.start()
    try:
        yield
    finally:
        service.stopping.set()
        job.join()


def reader(client):
    (only,) = client.get("/v1/tag-readers").json()["items"]
    return only


def tags_read(client):
    return {read["tag"] for read in client.get("/v1/tag-reads").json()["items"]}


@sqlite_only
def test_a_reader_on_a_pseudo_terminal(barn, service, client):
    cable, port = os.openpty()

    def heard():  # opening the port discards what was sent before, so keep sending
        os.write(cable, b"\x02\r\nLR 0006 0000000018514348\r\nLA 982 0000")
        os.write(cable, b"01088420\r\n")
        return tags_read(client)

    with listening(service, client, os.ttyname(port)):
        wait_for(heard)
    assert [read["tag"] for read in client.get("/v1/tag-reads").json()["items"]] == [TAG]
    assert TAG in [line["tag"] for line in reader(client)["latest_lines"]]
    os.close(cable)
    os.close(port)


@sqlite_only
def test_a_tcp_reader_that_is_away_raises_an_alert_and_is_heard_when_it_returns(
    barn, service, client, clock, monkeypatch
):
    monkeypatch.setattr(tag_readers, "REPORT_EVERY_S", 0.0)
    monkeypatch.setattr(tag_readers, "RETRY_AFTER_S", 0.1)
    port = free_port()
    with listening(service, client, f"tcp://127.0.0.1:{port}"):
        clock.advance(minutes=2)
        wait_for(lambda: events(client, "system.problem"))
        with socket.create_server(("127.0.0.1", port)) as server:
            server.settimeout(30)
            with server.accept()[0] as link:
                wait_for(lambda: link.send(b"LA 982 000001088420\r\n") and tags_read(client))
                wait_for(lambda: events(client, "system.resolved"))
    assert tags_read(client) == {TAG}


@sqlite_only
@pytest.mark.parametrize("source", ["/etc/hosts", "/dev/../etc/hosts", "loop://", "tcp://host"])
def test_only_devices_and_tcp_addresses_are_sources(barn, client, source):
    reply = client.post("/v1/tag-readers", json={"camera": "Exit lane", "source": source})
    assert (reply.status_code, client.get("/v1/tag-readers").json()["items"]) == (422, [])


def problems(client):
    return [(event["type"], event["data"]["kind"]) for event in events(client, "system.")]


def test_lines_that_are_not_understood_are_counted_shown_and_raised(barn, service, client, clock):
    client.post("/v1/tag-readers", json={"camera": "Exit lane", "source": "/dev/ttyUSB9"})

    def hear(lines):
        heard = [(read_line(line.encode()), clock()) for line in lines]
        with service.database.write() as session:
            take_lines(session, session.get_one(TagReader, reader(client)["id"]), heard, clock())

    hear([f"NO TAG 06:00:0{second}" for second in range(9)])
    assert problems(client) == []
    hear([f"0A00 12345{n}7\0" for n in range(5)] * 2)
    shown = reader(client)
    assert (shown["lines_not_understood"], len(shown["latest_lines"])) == (19, 14)
    assert shown["latest_lines"][0]["text"] == "0A00 1234547"
    hear([f"LA 982 0000010000{n}" for n in range(10, 30)])
    kind = "tag_lines_not_understood"
    assert problems(client) == [("system.problem", kind), ("system.resolved", kind)]


@pytest.fixture
def even_milking(barn, client, service, clock):
    def even_milking(delay_s, read=20):
        """Twenty cows, six seconds apart. Returns a call that pairs and counts their reads."""
        clock.set(barn.at)
        passes, reads = {}, []
        for cow in range(20):
            tag = f"9820000000002{cow:02}"
            passes[tag] = barn.show("black 1", after=timedelta(seconds=6))
            at = barn.at + timedelta(seconds=PASS_S / 2 + delay_s)
            reads.append({"tag": tag, "read_at": at.isoformat()})
        client.post("/v1/tag-reads", json={"camera": "Exit lane", "reads": reads[:read]})

        def paired():
            clock.advance(minutes=2)
            pair_due_reads(service)
            found = [one for one in client.get("/v1/tag-reads").json()["items"] if one["pass_id"]]
            assert all(one["pass_id"] == passes[one["tag"]] for one in found)
            return len(found)

        return paired

    return even_milking


@sqlite_only
def test_exact_reads_of_evenly_spaced_cows_pair(client, even_milking):
    assert even_milking(2)() == 20
    assert (reader(client)["not_pairing"], problems(client)) == (None, [])


@sqlite_only
@pytest.mark.parametrize(("delay_s", "cause"), [(3, "State the delay"), (6 * 3600, "time zone")])
def test_reads_that_do_not_pair_say_why_and_pair_once_the_delay_is_stated(
    client, even_milking, delay_s, cause
):
    paired = even_milking(delay_s, read=19)
    assert paired() == 0
    assert cause in reader(client)["not_pairing"]
    client.post("/v1/tag-readers", json={"camera": "Exit lane", "delay_s": delay_s})
    assert paired() == 19
    kind = "tag_reads_not_pairing"
    assert problems(client) == [("system.problem", kind), ("system.resolved", kind)]


def test_a_removed_camera_gives_up_its_reader(client):
    def add(name):
        source = f"rtsp://127.0.0.1/{name}"
        camera = client.post("/v1/cameras", json={"name": name, "source": source}).json()["id"]
        return camera, client.post("/v1/tag-readers", json={"camera": name, "source": "/dev/ttyS9"})

    first, _ = add("old")
    assert add("other")[1].status_code == 409
    client.delete(f"/v1/cameras/{first}")
    assert client.get("/v1/tag-readers").json()["items"] == []
    second, reply = add("new")
    assert (reply.status_code, reader(client)["camera_id"]) == (201, second)
