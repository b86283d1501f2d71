"""Events as short messages for people."""

from typing import Any

MAX_COWS_LISTED = 30
HEADLINES = {
    "lameness.detected": "{cow} is lame",
    "lameness.worsened": "{cow} is worse",
    "lameness.recovered": "{cow} has recovered",
    "lameness.retracted": "{cow}: the alert was withdrawn",
    "alert.moved": "{cow}: an open alert is now under this record",
    "cow.identified": "{cow} was named",
    "cow.merged": "{cow}: two records were merged",
    "camera.offline": "A camera is offline",
    "camera.online": "A camera is back",
    "system.problem": "Hoofwatch needs attention",
    "system.resolved": "Hoofwatch: a problem is over",
    "pass.recorded": "A cow walked past",
    "system.heartbeat": "Hoofwatch is running",
    "webhook.test": "Hoofwatch can reach you here",
}


def message_for(type: str, data: dict[str, Any]) -> tuple[str, str]:
    """A title and a body, as plain text."""
    if type == "herd.digest":
        return _digest(data)
    title = HEADLINES[type].format(cow=_name(data.get("cow")))
    if type in ("lameness.detected", "lameness.worsened"):
        caveat = ["The camera is not calibrated yet."] if data["provisional"] else []
        return title, "\n".join([_finding(data), *caveat, data["evidence_url"]])
    if type == "lameness.retracted" and data.get("replaced_by"):
        title = f"{_name(data['cow'])}: the alert is now part of another"
    if data.get("resolved_at") and data.get("problem_id"):
        return title, f"No longer so: {data['message']}"
    return title, data.get("message", title)


def _name(cow: dict[str, Any] | None) -> str:
    if cow is None:
        return "An unidentified cow"
    number = " ".join((cow["number"] or "").split())  # a line break would end an e-mail's subject
    return f"Cow {number}" if number else "An unnamed cow"


def _finding(case: dict[str, Any]) -> str:
    return ", ".join([f"Mobility {case['mobility_score']}", *case["reasons"]])


def _digest(data: dict[str, Any]) -> tuple[str, str]:
    cases, coverage = data["cases"], data["coverage"]
    lines = [
        f"{_name(case['cow'])} ({case['state'].replace('_', ' ')}): {_finding(case)}"
        for case in cases[:MAX_COWS_LISTED]
    ]
    if len(cases) > MAX_COWS_LISTED:
        lines.append(f"and {len(cases) - MAX_COWS_LISTED} more")
    lines.append(f"Scored {coverage['scored']} of {coverage['passes']} passes in the last day.")
    lines += [problem["message"] for problem in data["problems"]]
    title = f"{len(cases)} {'cow' if len(cases) == 1 else 'cows'} to look at today"
    return title, "\n".join([*lines, data["url"]])
