"""Builds PGC's ideal rankings, which `pgc` defines, in two ways that give the same result.

Both take the graph's edges as rows of (winner, loser), and each ranking as its nodes' places from
0. At each step they remove the node with the highest priority: a sink, else a source, else the node
with the most wins minus losses. Removing a source never makes a sink, so this keeps to the
definition's three phases.
"""

from heapq import heapify, heappop, heappush

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

_MOST_NODES_FOR_ARRAYS = 1000


def ideal_ranks(edges: Integers, places: Integers) -> Integers:
    """Return each node's rank in the ideal ranking, for each row of `places`."""
    size = places.shape[1]
    remove = _remove_by_arrays if size <= _MOST_NODES_FOR_ARRAYS else _remove_by_heap
    order, wins_left = remove(edges, places)
    # A sink takes the last free place, and any other node the first.
    to_head = wins_left > 0
    ranks = np.where(to_head, to_head.cumsum(axis=1) - 1, size - (~to_head).cumsum(axis=1))
    ideal = np.empty_like(places)
    np.put_along_axis(ideal, order, ranks, axis=1)
    return ideal


def _remove_by_arrays(edges: Integers, places: Integers) -> tuple[Integers, Integers]:
    """Return the nodes in the order of their removal, and the wins that each then had left.

    Each step serves all rankings at once, but looks at every node. That suits a small graph.
    """
    n_rankings, size = places.shape
    beats = np.bincount(edges @ [size, 1], minlength=size * size).reshape(size, size)
    wins, losses = beats.sum(axis=1), beats.sum(axis=0)
    # Each node has three keys: as a sink, as a source, and by its wins minus its losses. The node
    # with the lowest key of all goes next. Each win adds `far` to the first key, and each loss to
    # the second, which is enough to put that key out of the race.
    most = int(np.max([wins, losses], initial=0))
    far = (2 * most + 3) * size
    kind = np.min_scalar_type(-1 - far * (most + 2))  # small numbers are the quickest
    keys = np.empty((3, n_rankings, size), kind)
    as_sink, as_source, by_lead = keys
    as_sink[:] = wins * far + size - 1 - places
    as_source[:] = losses * far + size + places
    by_lead[:] = (losses - wins + most + 2) * size + places
    # What the removal of each node takes from every node's keys.
    changes = np.stack([beats.T * far, beats * far, (beats - beats.T) * size]).astype(kind)
    changes[:, range(size), range(size)] = -far  # so that a removed node is never chosen again
    order, sink_keys = np.empty((size, n_rankings), np.int64), np.empty((size, n_rankings), kind)
    starts, lowest = np.arange(n_rankings) * size, np.empty_like(as_sink)
    for step in range(size):
        np.minimum(np.minimum(as_sink, as_source, out=lowest), by_lead, out=lowest)
        nodes = order[step] = lowest.argmin(axis=1)
        sink_keys[step] = as_sink.take(starts + nodes)
        keys -= changes.take(nodes, axis=1)
    return order.T, (sink_keys.T // far).astype(np.int64)


def _remove_by_heap(edges: Integers, places: Integers) -> tuple[Integers, Integers]:
    """Return the same as `_remove_by_arrays`, in a time that is nearly linear in the edges."""
    beaten: list[list[int]] = [[] for _ in range(places.shape[1])]
    beaten_by: list[list[int]] = [[] for _ in beaten]
    for winner, loser in edges.tolist():
        beaten[winner].append(loser)
        beaten_by[loser].append(winner)
    removals = np.array([_removals(beaten, beaten_by, row) for row in places.tolist()])
    return removals[..., 0], removals[..., 1]


def _removals(
    beaten: list[list[int]], beaten_by: list[list[int]], places: list[int]
) -> list[tuple[int, int]]:
    size = len(places)
    wins, losses = list(map(len, beaten)), list(map(len, beaten_by))
    above_all = (max(wins) + 2) * size

    def entry(node: int) -> int:
        """Return the priority and the node as one number, which is lowest for the next to go."""
        if not wins[node]:
            return node - size * (2 * above_all + places[node])
        lead = (wins[node] - losses[node]) * size if losses[node] else above_all
        return node - size * (lead - places[node])

    # The heap also keeps a node's earlier entries, which are skipped.
    latest: list[int | None] = [*map(entry, range(size))]
    heap = [*map(entry, range(size))]
    heapify(heap)
    removals: list[tuple[int, int]] = []
    while len(removals) < size:
        first = heappop(heap)
        if latest[node := first % size] != first:
            continue
        latest[node] = None
        removals.append((node, wins[node]))
        for counts, others in ((losses, beaten[node]), (wins, beaten_by[node])):
            for other in others:
                if latest[other] is not None:
                    counts[other] -= 1
                    latest[other] = changed = entry(other)
                    heappush(heap, changed)
    return removals
