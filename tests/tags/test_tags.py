import os
import socket
import threading
from contextlib import contextmanager
from datetime import timedelta
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hoofwatch.capture.tags import parse_line
from hoofwatch.cows import roll_call
from hoofwatch.jobs import tag_readers
from hoofwatch.simulation.parlour import draw_milking
from hoofwatch.tags.delays import Timing, agreed_tag, find_timing, pair_chances
from hoofwatch.tags.pairing import pair_due_reads
from tests.support.coats import PASS_S
from tests.support.needs import free_port, wait_for
from tests.support.passes import events
from tests.support.service import sqlite_only

TAG = "982000001088420"
COATS = ["a", "black 1", "b", "black 2", "c", "d"]
TAGS = {coat: f"98200000000010{place}" for place, coat in enumerate(COATS)}


@pytest.mark.parametrize(
    ("line", "tag"),
    [
        (b"LA 982 000001088420", TAG),
        (b"LA 00000 0 982 000001088420", TAG),
        (b"\x02A982_000001088420", TAG),
        (b"#982,000001088420", TAG),
        (b"LA 8000F58000109BA4", TAG),
        (b"040 000001234567", "040000001234567"),
        (b"LR 0006 0000000018514348", None),
        (b"0000F58000109BA4", None),
        (b"\x02", None),
        (b"82 000001088420", None),
        (b"0 982 000001088420", None),
        (b"\xff\xfeRFID READER V1.2", None),
    ],
)
def test_reader_lines(line, tag):
    assert parse_line(line) == tag


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 999), st.integers(0, 2**38 - 1))
def test_decimal_and_hexadecimal_lines_agree(country, animal):
    decimal, code = f"LA {country:03} {animal:012}", 1 << 63 | country << 38 | animal
    assert (
        parse_line(decimal.encode()) == parse_line(b"%016X" % code) == f"{country:03}{animal:012}"
    )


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
def test_a_solid_cow_whose_read_was_missed_is_found_at_the_roll_call(
    barn, milk, service, clock, monkeypatch
):
    monkeypatch.setattr(roll_call, "MOST_MISSING", 0.4)
    clock.set(barn.at)
    cow = barn.cow_of(milk()["black 1"])
    for _ in range(2):
        clock.set(barn.at + timedelta(hours=12))
        milk()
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
