"""The programme's figures for one part of the herd. No rate is given from a handful."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from pydantic import BaseModel, ConfigDict

from hoofwatch.health.estimate import STRONGEST, estimate
from hoofwatch.programme.outcomes import Outcome

FEWEST = 10  # cows or cases behind a rate; with fewer, one of them moves it by over ten points
FEWEST_COW_DAYS = 700  # behind a yearly rate of new cases
YEAR_DAYS = 365.25


class Share(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    count: int
    of: int
    share: float | None
    """Null if `of` is under ten."""


class Figures(BaseModel):
    """Of the cases that began in the period. A rate is null if it would rest on a handful."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    name: str | None
    cows: int
    """Those that were scored."""
    cow_days: int
    """Each cow counts for every day of each week in which she was scored."""
    prevalence: float | None
    """The share that was lame on an average day, with the scorer's errors allowed for."""
    cases: int
    new_cases: int
    """Leaves out cows that were already lame when first seen."""
    new_cases_per_100_cows: float | None
    """In a year, at this rate."""
    treated: int
    days_to_treatment: float | None
    """The median, from the case being found to her first trim."""
    treated_in_48_hours: Share
    cure_rate: Share
    """Treated cases that recovered within 42 days of the first trim."""
    recurrence: Share
    """Recovered cases that were followed by another within 60 days."""
    cost: float | None
    """`cases` times the farm's `case_cost`."""
    lesions: dict[str, dict[str, int]]
    """Found at trims in the period, other than rechecks: by lesion, commonest first, and foot."""


def figures_of(
    name: str | None,
    cows: int,
    cow_days: Sequence[int],
    cases: Sequence[Outcome],
    lesions: Sequence[tuple[str, str]],
    case_cost: float | None,
) -> Figures:
    """`cow_days` counts them by their evidence of lameness, from the least to the most.

    Each of `lesions` is a finding and a foot.
    """
    total, new = sum(cow_days), sum([case.is_new for case in cases])
    lame = estimate(dict(enumerate(cow_days, start=-STRONGEST))) if cows >= FEWEST else None
    waits = [case.days_to_treatment for case in cases if case.days_to_treatment is not None]
    is_enough = cows >= FEWEST and total >= FEWEST_COW_DAYS
    return Figures(
        name=name,
        cows=cows,
        cow_days=total,
        prevalence=lame.share if lame else None,
        cases=len(cases),
        new_cases=new,
        new_cases_per_100_cows=round(100 * new * YEAR_DAYS / total, 1) if is_enough else None,
        treated=len(waits),
        days_to_treatment=round(median(waits), 1) if len(waits) >= FEWEST else None,
        treated_in_48_hours=share_of([case.prompt for case in cases]),
        cure_rate=share_of([case.cured for case in cases]),
        recurrence=share_of([case.recurred for case in cases]),
        cost=None if case_cost is None else round(len(cases) * case_cost, 2),
        lesions=_by_lesion_and_foot(lesions),
    )


def share_of(answers: Sequence[bool | None]) -> Share:
    count, of = answers.count(True), len(answers) - answers.count(None)
    return Share(count=count, of=of, share=round(count / of, 3) if of >= FEWEST else None)


def _by_lesion_and_foot(lesions: Sequence[tuple[str, str]]) -> dict[str, dict[str, int]]:
    feet: dict[str, dict[str, int]] = {}
    for (finding, foot), count in sorted(Counter(lesions).items()):
        feet.setdefault(finding, {})[foot] = count
    return dict(sorted(feet.items(), key=lambda item: -sum(item[1].values())))
