"""An alternative's last test: inside the product's pipeline, on the real clips."""

from collections.abc import Mapping
from pathlib import Path

from hoofwatch.errors import InputError
from hoofwatch.evaluation.table import Table
from hoofwatch.evaluation.tracking.outlines import clip_matches, masked_clips
from hoofwatch.evaluation.tracking.variants import Variant
from hoofwatch.pipeline.models import Manifest
from hoofwatch.training.measures import SUMMARY_COLUMNS, summary


def on_real_clips(datasets: Path, folder: Path, settings: Mapping[str, Variant]) -> Table:
    if "clips" in Manifest.load(folder).scenes:
        advice = "Give `--models` made by `hoofwatch train --hold-out clips`"
        return Table(f"The real clips are left out, as these models saw them. {advice}", [], [])
    if not masked_clips(datasets):
        raise InputError(f"{datasets}: no clips with masks")
    rows = []
    for name, variant in settings.items():
        models = variant.load(folder)
        matches = [match for path in masked_clips(datasets) for match in clip_matches(models, path)]
        rows.append([name, *summary(matches)])
    title = "In the tracker: real clips against model-labelled masks, by models that never saw them"
    return Table(title, ["Method", *SUMMARY_COLUMNS], rows)
