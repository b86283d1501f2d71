"""From a video stream's packets to timed frames, for files and cameras alike."""

from collections.abc import Iterable, Iterator

from hoofwatch.capture.decode import Decoder
from hoofwatch.capture.frame import Frame
from hoofwatch.capture.gate import Decoded, Gate, Received, Wanted
from hoofwatch.capture.timeline import Tick, timed


def timed_packets(decoder: Decoder, packets: Iterable[Received]) -> Iterator[Received]:
    """With `time_s` set, from 0."""

    def tick(received: Received) -> Tick:
        return Tick(decoder.seconds(received.packet.dts), received.step_s, received.clock_rate)

    for received, time_s in timed(packets, tick, decoder.longest_gap_s):
        received.time_s = time_s
        yield received


def frames_of(decoder: Decoder, packets: Iterable[Received], wanted: Wanted) -> Iterator[Frame]:
    """Each undamaged frame that the gate lets through. `packets` are from `timed_packets`."""

    def tick(decoded: Decoded) -> Tick:
        received = decoded.received
        return Tick(decoder.stamp_s(decoded.frame), received.step_s, received.clock_rate)

    index = -1
    for decoded, time_s in timed(
        Gate(decoder, wanted).frames(packets), tick, decoder.longest_gap_s
    ):
        frame, received, index = decoded.frame, decoded.received, index + decoded.skipped + 1
        if not frame.is_corrupt:
            picture, is_key = decoder.picture(frame), bool(frame.key_frame)
            yield Frame(index, time_s, picture, is_key, received.arrived_at, received.clock_rate)
