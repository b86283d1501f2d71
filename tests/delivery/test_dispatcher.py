import threading
from contextlib import contextmanager

from hoofwatch.evaluation.testbed.receiver import Receiver
from hoofwatch.jobs import deliveries
from hoofwatch.runtime.service import Service
from tests.delivery.hooks import alert, log_of, subscribe
from tests.support.needs import wait_for


@contextmanager
def dispatching(settings):
    service = Service(settings)
    thread = threading.Thread(target=deliveries.run, args=(service,))
    thread.start()
    try:
        yield
    finally:
        service.stopping.set()
        thread.join()
        service.database.close()


def test_a_dead_receiver_delays_no_other(service, client, receiver):
    with dispatching(service.settings), Receiver() as dead:
        dead.answering.clear()
        stuck = subscribe(client, dead.url)
        subscribe(client, receiver.url)
        sent = [alert(service) for _ in range(5)]
        wait_for(lambda: len(receiver.received) == 5 and dead.received)
        assert [entry["attempts"] for entry in log_of(client, stuck)] == [[]] * 5
    assert [got.headers["webhook-id"] for got in receiver.received] == sent


def test_three_workers_send_each_event_once(service, client, receiver):
    subscribe(client, receiver.url)
    receiver.answering.clear()
    with (
        dispatching(service.settings),
        dispatching(service.settings),
        dispatching(service.settings),
    ):
        sent = [alert(service) for _ in range(20)]
        service.stopping.wait(4 * deliveries.POLL_S)  # each of them sees the work waiting
        receiver.answering.set()
        wait_for(lambda: len(receiver.received) >= 20)
    assert [got.headers["webhook-id"] for got in receiver.received] == sent
