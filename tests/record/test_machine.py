from tests.record.machine import run


def test_lists_reports_and_events_agree_whatever_is_done(service):
    steps = run(service, steps=60)
    assert steps["undo at once"] > 0
