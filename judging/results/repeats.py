"""Find the judgments that may only repeat an earlier answer, and so are no new evidence.

A named assessor judges a pair once. Judgments without a name can come from a program that always
gives the same answer. If such judgments never disagree anywhere in a campaign, nothing shows that
they are independent. The report then uses each answer once for agreement and probabilities.
"""

from collections import defaultdict
from typing import NamedTuple

from judging.models import Campaign, Outcome


class _Judgment(NamedTuple):
    pk: int
    outcome: Outcome
    assessor_id: int | None


def suspected_repeats(campaign: Campaign) -> dict[int, int]:
    """Map the id of each counted judgment that may be a mere repeat to the id of its original."""
    counted = campaign.judgments.filter(counted=True).order_by("pk")
    with_unnamed = set(counted.filter(assessor=None).values_list("pair", flat=True))
    if not with_unnamed:
        return {}
    by_pair: defaultdict[int, list[_Judgment]] = defaultdict(list)
    first_unnamed: dict[int, Outcome] = {}
    fields = counted.values_list("pair", *_Judgment._fields)
    for pair_id, pk, outcome, assessor_id in fields.iterator():
        if assessor_id is None and first_unnamed.setdefault(pair_id, outcome) != outcome:
            return {}
        if pair_id in with_unnamed:
            by_pair[pair_id].append(_Judgment(pk, outcome, assessor_id))
    # Named judgments go first, so that the original is a named judgment wherever there is one.
    everyone = [sorted(group, key=lambda j: j.assessor_id is None) for group in by_pair.values()]
    unnamed = [[j for j in group if j.assessor_id is None] for group in everyone]
    # Unnamed judgments that never differ from a named assessor's may be that assessor's too.
    all_agree = all(len({j.outcome for j in group}) == 1 for group in everyone)
    groups = everyone if all_agree else unnamed
    return {j.pk: first.pk for first, *rest in groups for j in rest if not j.assessor_id}
