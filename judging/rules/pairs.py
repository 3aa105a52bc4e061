from collections.abc import Iterable

from judging.models import Pair, Topic


def pair_ids(topic: Topic, index_pairs: Iterable[tuple[int, int]]) -> list[int]:
    """The row for each pair of item indices, in either order. Missing rows are made."""
    item_ids = dict(topic.items.values_list("index", "pk"))
    keys = [tuple(sorted((item_ids[one], item_ids[other]))) for one, other in index_pairs]
    rows = topic.pairs.values_list("first_id", "second_id", "pk")
    known: dict[tuple[int, ...], int] = {(first, second): pk for first, second, pk in rows}
    missing = [key for key in dict.fromkeys(keys) if key not in known]
    created = Pair.objects.bulk_create(
        Pair(topic=topic, first_id=first, second_id=second) for first, second in missing
    )
    known.update((key, pair.pk) for key, pair in zip(missing, created, strict=True))
    return [known[key] for key in keys]
