from array import array
from collections.abc import Mapping


def ranked(scores: Mapping[str, float]) -> list[str]:
    """Document ids in trec_eval's order: by score as a 32-bit float, then by id, descending."""
    rounded = array("f", scores.values())
    return [doc_id for _, doc_id in sorted(zip(rounded, scores, strict=True), reverse=True)]
