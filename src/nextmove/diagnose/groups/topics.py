"""Clusters of texts with like words, by spherical k-means. Neither labels nor mistakes play a part."""

import math

import numpy as np

from nextmove.base.arrays import Bytes, Codes, Rows, Singles
from nextmove.base.compiled import kernel
from nextmove.features.bags import Bag, TermIds

MOST_TOPICS, MOST_WORDS, MOST_ROWS = 16, 4000, 4000
EVERYDAY = 0.3  # a word in more of the texts than this tells no topic
ROUNDS = 8
TELLING_WORDS = 10


def find_topics(bag: Bag, rows: Rows) -> tuple[Bytes, list[list[int]]] | None:
    """Each row's topic, and each topic's most telling words. None where texts or words are too few."""
    count = min(round(math.sqrt(len(rows) / 30)), MOST_TOPICS)
    if count < 2 or bag.size < TELLING_WORDS:
        return None
    sample = np.random.default_rng(0).permutation(rows)[:MOST_ROWS]
    topics = np.arange(len(sample), dtype=np.int32) % count
    for turn in range(1, ROUNDS + 1):
        holding = bag.rows_holding(sample, topics, count)[:MOST_WORDS]
        inside = holding / np.maximum(np.bincount(topics, minlength=count), 1)
        overall = (holding.sum(axis=1, keepdims=True) + 1) / len(sample)
        rarity = -np.log(overall) * (overall < EVERYDAY)
        centres = inside * rarity
        centres *= rarity / (np.linalg.norm(centres, axis=0) + 1e-12)
        placed = rows if turn == ROUNDS else sample
        topics = np.empty(len(placed), np.int32)
        _nearest(
            bag.offsets, bag.ids, placed, centres.astype(np.float32), np.empty(count, np.float32), topics
        )
    surprise = inside * np.log((inside + 1e-9) / overall)
    return topics.astype(np.uint8), np.argsort(-surprise, axis=0, kind="stable")[:TELLING_WORDS].T.tolist()


@kernel
def _nearest(offsets: Rows, ids: TermIds, rows: Rows, centres: Singles, sums: Singles, topics: Codes) -> None:
    for at in range(len(rows)):
        for topic in range(len(sums)):
            sums[topic] = 0
        for word in ids[offsets[rows[at]] : offsets[rows[at] + 1]]:
            if word < len(centres):
                for topic in range(len(sums)):
                    sums[topic] += centres[word, topic]
        best = 0
        for topic in range(len(sums)):
            if sums[topic] > sums[best]:
                best = topic
        topics[at] = best
