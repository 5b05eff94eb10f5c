"""Word variants: terms that differ only in their ending, which a stemmer for English leaves apart."""

from collections.abc import Iterable

SHARED_START = 4
LONGEST_ENDING = 4
SHORTER_ENDING = 2
MOST_VARIANTS = 8


class Variants:
    """Finds "allergi" for "allerg", and "schlüsseln" for "schlüssel", among a space's terms."""

    def __init__(self) -> None:
        self._by_start: dict[str, list[str]] = {}

    def add(self, terms: Iterable[str]) -> None:
        for term in filter(_can_vary, terms):
            self._by_start.setdefault(term[:SHARED_START], []).append(term)

    def remove(self, terms: Iterable[str]) -> None:
        for term in filter(_can_vary, terms):
            family = self._by_start[term[:SHARED_START]]
            family.remove(term)
            if not family:
                del self._by_start[term[:SHARED_START]]

    def of(self, term: str) -> list[str]:
        family = self._by_start.get(term[:SHARED_START], ()) if _can_vary(term) else ()
        # Variants share one letter more than the start, unless one of them is no more than the start.
        least = term[: max(SHARED_START + 1, len(term) - LONGEST_ENDING)]
        near = [other for other in family if other.startswith(least) or len(other) == SHARED_START]
        return sorted(other for other in near if _are_variants(term, other))[:MOST_VARIANTS]


def _can_vary(term: str) -> bool:
    return len(term) >= SHARED_START and term.isalpha()


def _are_variants(one: str, other: str) -> bool:
    shared = SHARED_START
    while shared < min(len(one), len(other)) and one[shared] == other[shared]:
        shared += 1
    shorter, longer = sorted((len(one) - shared, len(other) - shared))
    return 0 < longer <= LONGEST_ENDING and shorter <= (SHORTER_ENDING if shared > SHARED_START else 0)
