"""Finds the dates that people write in titles and fields."""

import re
from collections.abc import Iterator
from datetime import date

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"(?P<day>\d\d?)"
_YEAR = r"(?P<year>\d{4})"
_YEAR_FIRST = re.compile(  # 2026-05-19, 2026/5/19, 20260519
    r"(?<![\d.])(?P<year>(?:19|20)\d\d)(?P<separator>[-/.年]?)"
    rf"(?P<month>\d\d?)(?:(?P=separator)|月){_DAY}(?!\d)日?"
)
_DAY_FIRST = re.compile(rf"(?i)\b{_DAY}[ -]{_MONTH},? {_YEAR}\b")  # 19 May 2026
_MONTH_FIRST = re.compile(rf"(?i)\b{_MONTH} {_DAY}(?:st|nd|rd|th)?,? {_YEAR}\b")  # May 19th, 2026


def find_date(text: str) -> str:
    """Return the first valid date in the text, as 2026-01-31, or ""."""
    for year, month, day in _candidates(text):
        try:
            return date(year, month, day).isoformat()
        except ValueError:
            continue
    return ""


def without_dates(text: str) -> str:
    for pattern in (_YEAR_FIRST, _DAY_FIRST, _MONTH_FIRST):
        text = pattern.sub("", text)
    return text


def _candidates(text: str) -> Iterator[tuple[int, int, int]]:
    """Yield the year, month and day of what looks like a date."""
    for found in _YEAR_FIRST.finditer(text):
        if found["separator"] or len(found.group()) == len("YYYYMMDD"):
            yield int(found["year"]), int(found["month"]), int(found["day"])
    for pattern in (_DAY_FIRST, _MONTH_FIRST):
        if worded := pattern.search(text):
            month = _MONTHS.index(worded["month"].lower()) + 1
            yield int(worded["year"]), month, int(worded["day"])
