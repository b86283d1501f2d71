"""What the dashboard calls things."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple, get_args

from hoofwatch.cows.matching import Doubt
from hoofwatch.gait.vocabulary import BASES as BASES
from hoofwatch.gait.vocabulary import REASONS
from hoofwatch.health.course import Progress
from hoofwatch.herd.rules import State
from hoofwatch.herd.treatments import Finding, Foot
from hoofwatch.programme.checks import Why


class Badge(NamedTuple):
    text: str
    tone: str = ""  # a class in the style sheet


STATES: dict[State, Badge] = {
    "new_case": Badge("New case", "bad"),
    "chronic": Badge("Chronic", "warn"),
    "recovering": Badge("Recovering", "info"),
    "watch": Badge("Watch", "warn"),
    "sound": Badge("Sound", "good"),
    "stale": Badge("Not seen lately"),
    "not_in_milk": Badge("Not in milk"),
    "unknown": Badge("Never scored"),
}

EPISODES = {
    "open": Badge("Open", "bad"),
    "recovered": Badge("Recovered", "good"),
    "dismissed": Badge("Dismissed"),
    "retracted": Badge("Withdrawn"),
    "lapsed": Badge("No longer seen"),
}

TONES = {
    **dict.fromkeys(("online", "good", "done", "delivered"), "good"),
    **dict.fromkeys(("offline", "poor", "failed"), "bad"),
    **dict.fromkeys(("connecting", "queued", "running", "pending"), "info"),
}

SCORES = (
    ("Sound", "Level back, with long, even steps"),
    ("Uneven", "Short or uneven steps; no leg stands out"),
    ("Lame", "One leg is sore, or her steps are clearly short"),
    ("Very lame", "Lame, and too slow to keep up with the herd"),
)

FEET: dict[Foot, str] = {
    "LF": "Left front",
    "RF": "Right front",
    "LH": "Left hind",
    "RH": "Right hind",
}

FINDINGS = {finding: finding.replace("_", " ").capitalize() for finding in get_args(Finding)}
COMMON_FINDINGS: tuple[Finding, ...] = (
    *("sole_ulcer", "sole_haemorrhage", "white_line", "toe_ulcer"),
    *("digital_dermatitis", "foot_rot", "other", "nothing_found"),
)

CHECKS: dict[Why, str] = {
    "not_improving": "Treated, not improving",
    "recheck": "Recheck",
    "block": "Block to remove",
    "lame_once": "Lame on her only walk",
    "watch": "Watch",
    "early_lactation": "Early lactation",
    "dry_off": "Before drying off",
}

PROGRESS: dict[Progress, Badge] = {
    "better": Badge("Better than before her trim", "good"),
    "same": Badge("Much as before her trim"),
    "worse": Badge("Worse than before her trim", "bad"),
}

DOUBTS: dict[Doubt, str] = {
    "no_picture": "Her side could not be seen.",
    "poor_picture": "Her side was seen too poorly to tell.",
    "plain_coat": "Her coat has too few markings to tell.",
    "weak_match": "Her coat is only a little like a known cow's.",
    "look_alike": "Her coat is like more than one cow's.",
    "seen_twice": "She looks like another cow that was in the picture.",
}

EVENTS = {
    "lameness.detected": "A cow is lame",
    "lameness.worsened": "A lame cow is worse",
    "lameness.recovered": "A cow has recovered",
    "lameness.retracted": "An alert was withdrawn",
    "alert.moved": "A lame cow has a new number",
    "cow.identified": "A cow was named",
    "cow.merged": "Two records were merged",
    "camera.offline": "A camera is offline",
    "camera.online": "A camera is back",
    "system.problem": "Hoofwatch needs attention",
    "system.resolved": "A problem is over",
    "pass.recorded": "Every walk",
    "system.heartbeat": "A regular sign of life",
    "herd.digest": "The morning digest",
    "webhook.test": "A test",
}

TIME_SOURCES = {
    "name": ", by the file's name",
    "metadata": ", as the file itself says",
    "modified": ", by when the file was last saved",
    "adjoining_file": ", following on from the file before",
}

SCOPES = {
    "read": "Look only",
    "treat": "Look, and record trims and scores",
    "admin": "Everything",
}


UNITS = {"height": "% of height", "stride": "% of stride", "height/s": "heights a second"}


def measure(value: float, unit: str) -> str:
    shown = f"{100 * value:z.1f}" if UNITS.get(unit, "").startswith("%") else f"{value:z.2f}"
    return shown.replace("-", "\N{MINUS SIGN}")


def counted(count: int, noun: str) -> str:
    ending = "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{'' if count == 1 else ending}"


def percent(part: float | None, whole: float = 1) -> str:
    """Rounding never turns nearly all into all, or a few into none."""
    if part is None or not whole:
        return "\N{EN DASH}"
    share = part / whole
    return ">99%" if 0.99 < share < 1 else "<1%" if 0 < share < 0.01 else f"{share:.0%}"


def why_lame(reasons: Sequence[str]) -> str:
    """The first reason is the rule that she met, and the rest are its signs."""
    rule, *signs = reasons
    return sentence(f"{rule}: {', '.join(signs)}." if signs else f"{rule}.")


def why_unscored(reason: str) -> str:
    return REASONS.get(reason, reason.replace("_", " "))


def sentence(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the rest as it is."""
    return text[:1].upper() + text[1:]


def short_date(day: date) -> str:
    return f"{day.day} {day:%b}"


def month(name: str) -> str:
    return f"{date.fromisoformat(f'{name}-01'):%b %Y}"


def full_date(day: date) -> str:
    return f"{short_date(day)} {day.year}"


def near_date(day: date, today: date) -> str:
    if 0 <= (today - day).days <= 1:
        return days_ago(day, today)
    return short_date(day) if abs((today - day).days) < 300 else full_date(day)


def days_ago(day: date, today: date) -> str:
    days = (today - day).days
    return "today" if days <= 0 else "yesterday" if days == 1 else f"{days} days ago"
