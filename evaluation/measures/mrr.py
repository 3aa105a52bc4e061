from collections.abc import Container, Sequence


def reciprocal_rank(ranking: Sequence[str], best: Container[str]) -> float:
    """1 / the rank of the first best item, or 0 if the ranking has none."""
    return next((1 / rank for rank, doc_id in enumerate(ranking, 1) if doc_id in best), 0.0)
