"""Builds PGC's ideal rankings, which `pgc` defines, in two ways that give the same result.

Both take a graph's edges as rows of (winner, loser), and each ranking as its nodes' places from 0.
At each step they remove the node with the highest priority: a sink, else a source, else the node
with the most wins minus losses. Removing a source never makes a sink, so this keeps to the
definition's three phases.
"""

from collections.abc import Sequence
from heapq import heapify, heappop, heappush

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
_Bools = NDArray[np.bool_]

_MOST_NODES_FOR_ARRAYS = 1000
#: Graphs are handled together up to this many graphs × rankings × nodes, which fit into the cache.
_BLOCK = 30_000


def ideal_ranks(graphs: Sequence[Integers], places: Integers) -> Integers:
    """Return each node's rank in the ideal ranking, by graph and then by row of `places`.

    The graphs have the same nodes. A node without an edge ranks after all those that have one.
    """
    together = max(1, _BLOCK // max(places.size, 1))
    blocks = (graphs[start : start + together] for start in range(0, len(graphs), together))
    return np.concatenate([_ideal_ranks(block, places) for block in blocks])


def _ideal_ranks(graphs: Sequence[Integers], places: Integers) -> Integers:
    size = places.shape[1]
    has_edge = np.array([np.bincount(edges.ravel(), minlength=size) > 0 for edges in graphs])
    places = np.where(has_edge[:, None], places, size)
    remove = _remove_by_arrays if size <= _MOST_NODES_FOR_ARRAYS else _remove_by_heap
    order, is_sink = remove(graphs, places)
    # A sink takes the last free place, and any other node the first.
    sinks = is_sink.cumsum(axis=-1)
    ideal = np.empty_like(places)
    np.put_along_axis(ideal, order, np.where(is_sink, size, np.arange(size)) - sinks, axis=-1)
    return ideal


def _remove_by_arrays(graphs: Sequence[Integers], places: Integers) -> tuple[Integers, _Bools]:
    """Return the nodes in the order of their removal, and whether each was then a sink.

    Each step serves all rankings at once, but looks at every node. That suits small graphs.
    """
    n_graphs, n_rankings, size = places.shape
    cells = [np.bincount(edges @ [size, 1], minlength=size * size) for edges in graphs]
    beats = np.reshape(cells, (n_graphs, size, size))
    wins, losses = beats.sum(axis=2)[:, None], beats.sum(axis=1)[:, None]
    # Each node has three keys: as a sink, as a source, and by its wins minus its losses. The node
    # with the lowest key of all goes next. Each win adds `far` to the first key, and each loss to
    # the second, which is enough to put that key out of the race.
    most = int(np.max([wins, losses], initial=0))
    far = (2 * most + 3) * size
    kind = np.min_scalar_type(-1 - far * (most + 2))  # small numbers are the quickest
    keys = np.empty((3, *places.shape), kind)
    keys[0] = wins * far + size - 1 - places
    keys[1] = losses * far + size + places
    keys[2] = (losses - wins + most + 2) * size + places
    # What the removal of each node takes from every node's keys.
    beats = beats.astype(kind)
    changes = np.stack(
        [beats.swapaxes(1, 2) * far, beats * far, (beats - beats.swapaxes(1, 2)) * size]
    )
    changes[..., range(size), range(size)] = -far  # so that a removed node is never chosen again
    rows = n_graphs * n_rankings
    keys, changes = keys.reshape(3, rows, size), changes.reshape(3, n_graphs * size, size)
    as_sink, as_source, by_lead = keys
    row_starts, graph_starts = np.arange(rows) * size, np.arange(rows) // n_rankings * size
    order, sink_keys = np.empty((size, rows), np.int64), np.empty((size, rows), kind)
    for step in range(size):
        lowest = np.minimum(np.minimum(as_sink, as_source), by_lead)
        nodes = order[step] = lowest.argmin(axis=1)
        sink_keys[step] = as_sink.take(row_starts + nodes)
        keys -= changes.take(graph_starts + nodes, axis=1)
    return order.T.reshape(places.shape), (sink_keys < size).T.reshape(places.shape)


def _remove_by_heap(graphs: Sequence[Integers], places: Integers) -> tuple[Integers, _Bools]:
    """Return the same as `_remove_by_arrays`, in a time that is nearly linear in the edges."""
    removals = np.empty((*places.shape, 2), np.int64)
    for edges, rankings, own in zip(graphs, places, removals, strict=True):
        beaten: list[list[int]] = [[] for _ in range(places.shape[-1])]
        beaten_by: list[list[int]] = [[] for _ in beaten]
        for winner, loser in edges.tolist():
            beaten[winner].append(loser)
            beaten_by[loser].append(winner)
        own[:] = [_removals(beaten, beaten_by, row) for row in rankings.tolist()]
    return removals[..., 0], removals[..., 1] == 0


def _removals(
    beaten: list[list[int]], beaten_by: list[list[int]], places: list[int]
) -> list[tuple[int, int]]:
    """Return the nodes in the order of their removal, each with the wins that it then had left."""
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
