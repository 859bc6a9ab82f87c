"""xMOTIF's trials for one seed sample, on sets of genes held as bits."""

import numpy as np
from numpy.typing import NDArray

from core.compiled import kernel
from core.methods.kernels.bitsets import Bits, count_common, intersect


@kernel
def agree_with(by_state: Bits, seed: int, unused: Bits, agreeing: Bits) -> None:
    """Per sample, the unused genes that are in the same state as in the seed sample."""
    for sample in range(len(agreeing)):
        row = agreeing[sample]
        for word in range(len(row)):
            row[word] = 0
        for state in range(by_state.shape[1]):
            own, seeds = by_state[sample, state], by_state[seed, state]
            for word in range(len(row)):
                row[word] |= own[word] & seeds[word] & unused[word]


@kernel
def best_draw(
    agreeing: Bits,
    seed: int,
    draws: NDArray[np.float64],
    min_samples: int,
    count_cells: bool,
    best_score: int,
    best_genes: Bits,
) -> int:
    """Overwrites `best_genes` if a draw beats `best_score`, and returns the best score.

    A row of `draws` holds uniform numbers, which drive a partial shuffle of the other samples.
    """
    samples, words = agreeing.shape
    others = np.empty(samples - 1, dtype=np.int64)
    for place in range(samples - 1):
        others[place] = place + (place >= seed)
    genes, occupied = np.empty(words, dtype=np.uint64), np.empty(words, dtype=np.int64)
    size = draws.shape[1]
    for draw in range(len(draws)):
        for word in range(words):
            genes[word] = agreeing[seed, word]
        for place in range(size):
            pick = place + int(draws[draw, place] * (samples - 1 - place))
            others[place], others[pick] = others[pick], others[place]
            drawn = agreeing[others[place]]
            for word in range(words):
                genes[word] &= drawn[word]
        height = int(count_common(genes, genes))
        if height < 2 or height * (samples if count_cells else 1) <= best_score:
            continue
        needed = max(min_samples, best_score // height + 1) if count_cells else min_samples
        used = 0
        for word in range(words):
            occupied[used] = word
            used += genes[word] != 0
        width = samples
        for place in range(size, samples - 1):
            for index in range(used):
                if genes[occupied[index]] & ~agreeing[others[place], occupied[index]]:
                    width -= 1
                    break
            if width < needed:
                break
        if width >= needed:
            best_score = height * width if count_cells else height
            intersect(genes, genes, best_genes)
    return best_score
