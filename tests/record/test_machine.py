from collections import Counter

from tests.record.machine import Record, run
from tests.support.service import sqlite_only


def test_lists_reports_and_events_agree_whatever_is_done(service):
    steps = run(service, steps=60)
    assert steps["undo at once"] > 0


@sqlite_only
def test_a_dismissal_after_a_merge_outlives_a_split_and_its_undo(service):
    record, keep = Record(service, Counter()), {"and_undo": False}
    record.start(scores=(2, 0, 3))
    record.vet_score(which=0, score=2, days_ago=0, **keep)
    record.wait(days=1)
    record.merge(which=0, into=1, **keep)
    record.dismiss(which=0, **keep)
    record.split(which=1, count=1, and_undo=True)
    assert record.done["dismiss"] == record.done["undo at once"] == 1
