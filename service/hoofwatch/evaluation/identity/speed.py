"""How long a match and an import take."""

import io
import time

import numpy as np
import openpyxl

from hoofwatch.cows import gallery
from hoofwatch.cows.herd_import import import_herd
from hoofwatch.cows.photos import look_up_flank
from hoofwatch.evaluation.identity.scratch import scratch_service
from hoofwatch.evaluation.table import Table
from hoofwatch.evaluation.testbed.timing import seconds_of
from hoofwatch.simulation.flanks import draw_flanks, draw_light
from hoofwatch.simulation.hides import draw_hide
from hoofwatch.store.tables.cows import Cow

LOOK_UPS = 200


def time_matching(cows: int, seed: int) -> Table:
    """From a flank to a verdict, with full galleries in the database."""
    rng = np.random.default_rng(seed)
    hides = [draw_hide(rng, rng.uniform(0.15, 0.75)) for _ in range(cows)]
    with scratch_service() as service:
        now = service.clock()
        for number, hide in enumerate(hides):
            with service.database.write() as session:
                session.add(Cow(id=str(number), created_at=now, gallery_revision=number + 1))
                session.flush()
                for picture in draw_flanks(hide, draw_light(rng), rng, gallery.WALKS_KEPT):
                    flank = gallery.new_flank(picture, "right", now, now)
                    flank.cow_id = str(number)
                    gallery.cache_descriptor(flank)
                    session.add(flank)
        times_ms, first = [], 0
        for number in rng.integers(cows, size=LOOK_UPS + 1):
            (picture,) = draw_flanks(hides[number], draw_light(rng), rng, 1)
            start = time.perf_counter()
            found = look_up_flank(service, picture, "right")
            times_ms.append(1000 * (time.perf_counter() - start))
            first += next(iter(found.likeness)) == str(number)
    median, slow = np.quantile(times_ms[1:], [0.5, 0.95])
    times = [f"{median:.1f} ms", f"{slow:.1f} ms", f"{times_ms[0] / 1000:.1f} s"]
    return Table(
        f"A match among {cows:,} simulated cows with {gallery.WALKS_KEPT} pictures each",
        ["Median", "95th percentile", "The first, which reads the gallery", "Right at rank 1"],
        [[*times, f"{first / len(times_ms):.1%}"]],
    )


def time_importing(cows: int) -> Table:
    rows = []
    for kind, saved in (("CSV", _as_csv), ("xlsx", _as_xlsx)):
        herd, moved = (saved(_herd_list(cows, groups)) for groups in ("ABC", "DEF"))
        with scratch_service() as service:
            times = [
                seconds_of(import_herd, service, data, kind, "bench")
                for data in (herd, herd, moved)
            ]
        rows.append([kind, *(f"{seconds:.2f} s" for seconds in times)])
    columns = ["File", "All new", "The same again", "Every cow changed"]
    return Table(f"Importing a generated list of {cows:,} cows", columns, rows)


def _herd_list(cows: int, groups: str) -> list[list[str]]:
    return [
        ["Number", "EID", "Group", "Status", "Born"],
        *(
            [f"{n:05}", f"982{n + 1:012}", groups[n % 3], "Milking", "2021-03-14"]
            for n in range(cows)
        ),
    ]


def _as_csv(rows: list[list[str]]) -> bytes:
    return "\n".join(map(",".join, rows)).encode()


def _as_xlsx(rows: list[list[str]]) -> bytes:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()
