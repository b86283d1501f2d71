"""What the words that herd programs use for a cow's status say about her."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from hoofwatch.herd.animals import Status

Meaning = Status | Literal["present", "nothing"]
"""`present` says that she is in the herd, but not whether in milk. `nothing` does not say that."""

_WORDS: dict[Meaning, str] = {  # of two meanings, the earlier wins: a sold heifer is sold
    "dead": "dead died death deceased fallen euthanised euthanized",
    "sold": "sold sale culled slaughtered slaughter",
    "left": "left gone removed inactive archived slddie offfarm exited transferred disposed",
    "dry": "dry dried driedoff dryoff nonlactating faroff closeup springer transition trocken",
    "milking": "milking milk inmilk milker lactating lactation fresh calved freshened laktierend",
    "youngstock": "youngstock young heifer calf calves maiden yearling weaned weaner virgin "
    "replacement rearing bull bullcaf steer male",
    "present": "active alive live present inherd onfarm current",
    "nothing": "open ok okopen bred nobred inseminated insem ai served serve service preg pregnant "
    "incalf confirmed pd positive negative pos neg barren empty dnb breed heat inheat oestrus "
    "estrus bulling cycling ready waiting early mid late abort aborted recheck check cull sick "
    "hospital female cow animal adult stock group list off in st nd rd th first unknown na none",
}
_MEANINGS = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}
_EVENTS = {"fresh", "calved", "calving", "freshened", "dry", "dried", "driedoff", "dryoff"}
_NOT_YET = {"to", "be", "for", "due", "do", "not", "no", "marked", "planned", "pending"}
_PHRASES = re.compile(r"\b(in|non|off|on|far|close)\W+(calf|milk|herd|lactating|farm|off|up)\b")


@lru_cache(maxsize=1024)
def meaning_of(text: str) -> Meaning | None:
    """None unless every word is known. Words about what is yet to come, as To cull, say nothing."""
    joined = _PHRASES.sub(r"\1\2", text.casefold().replace("_", " "))
    words = re.findall(r"[^\W\d]+", joined)
    if "".join(words) in _MEANINGS:
        return _MEANINGS["".join(words)]
    if words in (["not", "inmilk"], ["not", "milking"], ["not", "lactating"]):
        return "dry"
    if words in (["not", "inherd"], ["not", "active"], ["not", "present"]):
        return "left"
    known = [
        _MEANINGS.get(word) or _MEANINGS.get(word.removesuffix("s"))
        for word in words
        if word not in _NOT_YET
    ]
    if not known or None in known:
        return None
    meaning = strongest(known)
    is_plan = meaning != "youngstock" and len(known) < len(words)
    return "nothing" if is_plan else meaning


def strongest(meanings: Iterable[Meaning | None]) -> Meaning:
    given = set(meanings)
    return next((meaning for meaning in _WORDS if meaning in given), "nothing")


def meaning_of_event(word: str) -> Status | None:
    """The status that an event gives her. Most, such as BRED, LAME or CULL, give none."""
    meaning = _MEANINGS.get(word)
    if word in _EVENTS:
        return "dry" if meaning == "dry" else "milking"
    return meaning if meaning in ("sold", "dead", "left") else None
