"""Finds a table's columns by their usual headings, or by what a user has said that they are."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from unicodedata import normalize

Columns = Mapping[str, Sequence[str]]  # a field's name, and its usual headings, best first
Chosen = Mapping[str, str | None]  # a heading, and its field or None to ignore it

_HINT = re.compile(r"[(\[][^()\[\]]*(\d|yy|days)[^()\[\]]*[)\]]|\d ?(-|to) ?\d$", re.IGNORECASE)
_LONGEST_HEADING = 200


@lru_cache(maxsize=4096)
def _plain(text: str) -> str:
    return "".join(filter(str.isalnum, normalize("NFKC", text).casefold()))


def plain(text: str) -> str:
    """Text without case, spacing or punctuation, for comparing headings and keywords."""
    return _plain(text[:_LONGEST_HEADING])


class Headings:
    def __init__(self, columns: Columns, chosen: Chosen | None = None) -> None:
        self.columns = columns
        self.chosen = {plain(heading): field for heading, field in (chosen or {}).items()}
        self._ranks: dict[str, dict[str, int]] = defaultdict(dict)
        for field, usual in columns.items():
            for rank, heading in enumerate(usual):
                self._ranks[plain(heading)].setdefault(field, rank)
        for rank, (heading, choice) in enumerate(self.chosen.items(), start=-len(self.chosen)):
            self._ranks[heading] = {choice: rank} if choice and choice in columns else {}

    def candidates(self, header: Sequence[str]) -> dict[str, list[int]]:
        """For each field, the places of the columns that may be it, best first.

        A heading may end in a hint, such as (0-3) or (dd/mm/yyyy).
        """
        found = defaultdict(list)
        for place, heading in enumerate(header):
            ranks = self._ranks.get(plain(heading))
            if ranks is None:
                unhinted = _HINT.sub("", normalize("NFKC", heading[:_LONGEST_HEADING]))
                ranks = self._ranks.get(plain(unhinted), {})
            for field, rank in ranks.items():
                found[field].append((rank, place))
        return {
            field: [place for _, place in sorted(found[field])]
            for field in self.columns
            if field in found
        }
