"""A model knows words and categories only by their hashes. Rows at hand give them their names back."""

from collections import Counter

import numpy as np

from nextmove.base.phrases import listing, shortened
from nextmove.data.dataset import Dataset
from nextmove.model.parts import Parts
from nextmove.model.reference import Gauge, Reading
from nextmove.monitoring.gauges import Readings

MOST_EXAMPLES = 3


class Examples:
    def __init__(self, parts: Parts, data: Dataset) -> None:
        self._data, self._readings = data, Readings(parts, data)

    def named(self, gauge: Gauge, place: int) -> str:
        """The commonest values or words behind one of a gauge's counts, quoted; or nothing."""
        if gauge.reading in (Reading.WORDS, Reading.NEW_WORDS):
            found = self._words(place if gauge.reading is Reading.WORDS else -1)
        elif gauge.reading in (Reading.CATEGORY, Reading.NEW_CATEGORY):
            cells = self._data.frame[gauge.column or ""]
            found = Counter(cells.filter(self._readings.bins(gauge) == place + 1))
        else:
            return ""
        most = MOST_EXAMPLES if gauge.reading in (Reading.NEW_WORDS, Reading.NEW_CATEGORY) else 1
        return listing(shortened(name) for name, _ in found.most_common(most))

    def _words(self, wanted: int) -> Counter[str]:
        held: dict[tuple[int, str], None] = {}
        for words in self._readings.words:
            for at in np.flatnonzero(words.ids == wanted):
                held[words.rows[at], words.passage.text[words.terms.starts[at] : words.terms.ends[at]]] = None
        return Counter(word for _, word in held)
