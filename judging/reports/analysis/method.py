"""Describe how a campaign's judgments were made, for the report and the release."""

from django.db.models import Count, Sum

from judging.assessing.rating import describe_rule
from judging.counting.schedules import schedule_of
from judging.models import Assessor, Campaign, Item, Outcome
from judging.results.edits import describe_edits
from judging.results.models import model_records
from judging.results.pools import describe_pools
from judging.text.wording import count_of

_METHODS = {
    "borda": "highest Borda score, which adds up the share of wins against each opponent",
    "copeland": "highest Copeland score, which counts the opponents beaten by a majority",
    "bradley-terry": "greatest strength in a Bradley-Terry model of the judgments",
}
_PEOPLE = {
    Assessor.Kind.INVITED: ("invited assessor", ""),
    Assessor.Kind.CROWD: ("crowd worker", ""),
    Assessor.Kind.OUTSIDE: ("assessor", " who judged by file"),
}


def method_paragraphs(campaign: Campaign) -> list[str]:
    """Return paragraphs on the pools, the choice of pairs, the tasks and the counts."""
    if campaign.compares_systems:
        return _comparison_paragraphs(campaign)
    passages, items = _passages_and_items(campaign)
    opening = (
        f"The campaign {campaign.name} has {count_of(campaign.topics.count(), 'topic')}, whose "
        f"pools hold {count_of(passages, 'passage')} in all."
    )
    if source := describe_pools(campaign):
        opening += f" {source}"
    if campaign.imported or items < passages:
        opening += f" {describe_copies(campaign)}"
    paragraphs = [opening, _imported(campaign) if campaign.imported else _selection(campaign)]
    judged_here = campaign.topics.filter(stage=1, selector_state__isnull=False)
    if campaign.imported and (count := judged_here.count()):
        paragraphs.append(
            f"That does not hold for {count_of(count, 'topic')}, judged in prefbest after an "
            f"edit. {_selection(campaign)}"
        )
    if extended := campaign.topics.filter(stage__gt=1).count():
        paragraphs.append(
            f"In {count_of(extended, 'topic')}, passages that were added later "
            "were then compared with the best passages so far. The selector "
            f"{campaign.selector} chose those pairs, and earlier judgments were used again."
        )
    if edits := describe_edits(campaign):
        paragraphs.append(edits)
    if campaign.assessors.filter(tasks__isnull=False).exists():
        paragraphs.append(_tasks(campaign))
    return [*paragraphs, _counts(campaign), *_models(campaign)]


def _comparison_paragraphs(campaign: Campaign) -> list[str]:
    systems = list(campaign.systems.values_list("name", flat=True))
    aims: dict[str, str] = {
        Campaign.Goal.BEST: "find the best system",
        Campaign.Goal.RANKING: "rank all the systems",
        Campaign.Goal.BASELINE: f"test each system against the baseline {campaign.baseline}",
    }
    budget = f", and at most {campaign.budget:,} in the whole campaign" if campaign.budget else ""
    paragraphs = [
        f"The campaign {campaign.name} compares {count_of(len(systems), 'system')} "
        f"({', '.join(systems)}) on {count_of(campaign.topics.count(), 'question')}. Its goal was "
        f"to {aims[campaign.goal]}. Two systems count as equal if each one's share of their votes "
        f"is shown to be within {campaign.margin:g} of a half. Assessors were asked: "
        f"“{campaign.criterion}”",
        "A dueling bandit, which is an algorithm that learns from the votes so far, chose which "
        "two systems met. Each pair of systems took the questions in a random order of its own. "
        "The verdict stays valid however often it is looked at, so "
        "the campaign could stop as soon as it was settled. At most "
        f"{count_of(campaign.max_per_pair, 'judgment')} could count for any two answers{budget}.",
    ]
    answers, texts = _passages_and_items(campaign)
    if texts < answers:
        paragraphs.append(
            "Where two systems gave identical answers, the question counted as a tie when its turn "
            "came, and nobody was asked. Those two systems could also each meet a third on that "
            "question, with the same pair of texts. If an invited or named assessor had judged "
            "that pair, or it had reached its limit of judgments, the second meeting reused a "
            "judgment of the first as its vote."
        )
    if edits := describe_edits(campaign):
        paragraphs.append(edits)
    if campaign.assessors.filter(tasks__isnull=False).exists():
        paragraphs.append(_tasks(campaign))
    return [*paragraphs, _counts(campaign), *_models(campaign)]


def _models(campaign: Campaign) -> list[str]:
    """Return a paragraph on the model judges, if there are any."""
    models = [
        f"{each.judge.label} ({count_of(each.judgments, 'score' if each.grades else 'judgment')})"
        for each in model_records(campaign)
        if each.judgments
    ]
    if not models:
        return []
    if campaign.compares_systems:
        return [
            f"The answers were also judged by {count_of(len(models), 'model')}: "
            f"{', '.join(models)}. Those judgments are not among the ones counted above. They "
            "could steer which systems people saw, but the verdict rests on people's votes alone."
        ]
    use = "They had no part in choosing the pairs or the best passages."
    if schedule_of(campaign).uses_models and not campaign.is_only_imported:
        use = (
            "The selector took each model's scores as a prior, with a weight that it learned from "
            "people's judgments. The models thus helped to choose both the pairs that people "
            "judged and the best passages, which may favour runs that rank as a model does."
        )
    return [
        f"The passages were also judged by {count_of(len(models), 'model')}: {', '.join(models)}. "
        f"Those judgments are not among the ones counted above. {use}"
    ]


def _passages_and_items(campaign: Campaign) -> tuple[int, int]:
    totals = campaign.topics.aggregate(passages=Sum("passage_count"), items=Sum("item_count"))
    return totals["passages"], totals["items"]


def describe_copies(campaign: Campaign) -> str:
    """Say whether a run gets credit for an exact copy of a best passage under another id."""
    passages, items = _passages_and_items(campaign)
    if items == passages:
        return (
            "No passage was merged with an exact copy, so a run that retrieves a best passage's "
            "text under another id gets no credit for it."
        )
    text = (
        "Passages of a topic with identical text are treated as one item, so a run gets credit for "
        f"any copy of a best passage. The {passages:,} passages make {count_of(items, 'item')}."
    )
    if unknown := Item.objects.filter(topic__campaign=campaign, text="").count():
        text += f" Copies could not be looked for in {count_of(unknown, 'passage')} with no text."
    return text


def _imported(campaign: Campaign) -> str:
    origin = campaign.origin
    text = "The judgments were collected elsewhere and imported."
    if origin.ties_skipped:
        text += f" The import left out {count_of(origin.ties_skipped, 'tie')}."
    if origin.best_file:
        text += f" The best passages were taken from the file {origin.best_file}."
    if origin.topics_by_method:
        topics = count_of(origin.topics_by_method, "topic")
        where = f"In the {topics} missing from that file" if origin.best_file else "In each topic"
        text += f" {where}, the best passage is the one with the {_METHODS[origin.method]}."
    return text


def listed_params(campaign: Campaign) -> dict[str, int | float]:
    """Return the selector's parameters in its own order, which PostgreSQL does not keep."""
    return campaign.selector_class.parse_params(campaign.params)


def _selection(campaign: Campaign) -> str:
    selector, given = campaign.selector_class, listed_params(campaign)
    params = "; ".join(
        f"{p.name} = {given[p.name]} ({_lower(p.help)})" for p in selector.parameters
    )
    budget = f", and at most {campaign.budget:,} in the whole campaign" if campaign.budget else ""
    top = f" The aim was the best {campaign.top} passages per topic." if campaign.top > 1 else ""
    return (
        f"The pairs to judge were chosen by an algorithm, the selector {campaign.selector}. It "
        f"{_lower(selector.summary)}{params and f' Its settings were {params}.'} At most "
        f"{count_of(campaign.max_per_pair, 'judgment')} could count for any one pair{budget}.{top}"
    )


def _lower(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]


def _tasks(campaign: Campaign) -> str:
    choice = (
        "chose the better one, or answered that the two were equally good or both bad"
        if campaign.ties
        else "had to choose the better one"
    )
    shown = "a query and two passages"
    if campaign.compares_systems:
        shown = "a question and two answers without the systems' names"
    text = (
        f"In the browser, assessors saw {shown}, placed left and right at random, "
        f"and {choice}. No assessor judged the same pair twice. They worked in "
        f"tasks of up to {count_of(campaign.task_size, 'pair')}."
    )
    if not campaign.tests_per_task or not campaign.test_pairs.exists():
        return f"{text} No test pairs (pairs with a known answer) checked their work."
    return (
        f"{text} Each task also had {count_of(campaign.tests_per_task, 'test pair')}, with a known "
        f"answer, to check the assessor's work. {describe_rule(campaign)}"
    )


def _counts(campaign: Campaign) -> str:
    judgments = campaign.judgments.filter(pending=False)
    counted = judgments.filter(counted=True)
    kinds = counted.values_list("assessor__kind").annotate(Count("assessor", distinct=True))
    named = [(count, *_PEOPLE[kind]) for kind, count in sorted(kinds, key=str) if kind]
    sources = [count_of(count, noun) + how for count, noun, how in named]
    if counted.filter(assessor=None).exists():
        sources.append("files that do not name the assessor")
    used, made = counted.count(), judgments.count()
    share = f"{used:,} of the " if used < made else "all " if made > 1 else ""
    text = f"The results use {share}{count_of(made, 'judgment')}"
    text += f", which came from {' and '.join(sources)}." if sources else "."
    if not campaign.imported and (by_file := counted.exclude(batch=None).count()):
        part = f"{by_file:,}" if by_file < used else "all"
        text += f" Files supplied {part} of those used, and no test pairs checked the files."
    ties = counted.filter(outcome__in=[Outcome.EQUAL, Outcome.BOTH_BAD]).count()
    if ties and campaign.compares_systems:
        text += (
            f" The results include {count_of(ties, 'tie')}, in which the answers were judged "
            "equally good or both bad. A tie counts as half a win for each system."
        )
    elif ties:
        text += (
            f" The results include {count_of(ties, 'tie')}, in which the passages were judged "
            "equally good or both bad. Ties help to choose the best passages, and favour "
            "neither passage. PGC, ppref and wpref leave them out."
        )
    if excluded := campaign.assessors.filter(status=Assessor.Status.EXCLUDED).count():
        text += f" The answers of {count_of(excluded, 'excluded assessor')} do not count."
    if overruled := campaign.assessors.exclude(decision=Assessor.Decision.NONE).count():
        whose = count_of(overruled, "assessor")
        text += f" The operator decided whether to count the answers of {whose}."
    return text
