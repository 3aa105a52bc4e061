"""Lists prefbest's own measures, and parses a measure's name, such as `PGC(p=0.8)` or `AP`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from importlib.util import find_spec
from typing import Any, Literal, NamedTuple

from evaluation.errors import InputError
from evaluation.measures.compatibility import compatibility
from evaluation.measures.graded import MAX_GRADE
from evaluation.measures.mrr import reciprocal_rank
from evaluation.measures.ppref import ppref, wpref
from evaluation.measures.rbo import DEFAULT_P

#: What a measure scores a run against: best passages, preferences or qrels.
Labels = Literal["best", "prefs", "qrels"]


class RankedTopic(NamedTuple):
    """What a measure is given to score one run on one topic."""

    #: The run's document ids, best first, down to the measure's cutoff.
    ranking: list[str]
    #: The run's scores, by document id.
    scores: Mapping[str, float]
    #: The best documents, the judgments as (winner, loser), or the grades by document id.
    labels: Any


class Family(NamedTuple):
    """One of prefbest's own measures, before its parameters are chosen."""

    needs: Labels
    parameters: set[str]
    #: How to write the measure, for a user who wrote it wrongly.
    forms: str
    #: Returns one topic's value. PGC has no such function, because it scores all runs together.
    score: Callable[[RankedTopic, "Measure"], float | None] | None
    #: Whether a topic has no value, rather than 0, if the run retrieves no judged document.
    skips_topics: bool = False


#: A new measure goes here, under a name of only letters, digits and underscores. Any other name,
#: except the plain forms of those in `graded`, is passed to ir-measures, whose own MRR and Compat
#: are defined differently from these.
FAMILIES = {
    "MRR": Family(
        "best",
        {"cutoff"},
        "MRR or MRR@10. For graded qrels there is RR",
        lambda topic, _: reciprocal_rank(topic.ranking, topic.labels),
    ),
    "PGC": Family("prefs", {"p"}, "PGC or PGC(p=0.8), with p between 0 and 1", None),
    "ppref": Family(
        "prefs",
        {"cutoff"},
        "ppref or ppref@10",
        lambda topic, _: ppref(topic.ranking, topic.labels),
        skips_topics=True,
    ),
    "wpref": Family(
        "prefs",
        {"cutoff"},
        "wpref or wpref@10",
        lambda topic, _: wpref(topic.ranking, topic.labels),
        skips_topics=True,
    ),
    "Compat": Family(
        "qrels",
        {"p", "normalize"},
        "Compat or Compat(p=0.9), with p between 0 and 1",
        lambda topic, given: compatibility(topic.scores, topic.labels, given.p, given.normalize),
    ),
}
_PARAMETERS = re.compile(r"(?:\((?P<named>[^()]*)\))?(?:@(?P<cutoff>\d+))?", re.ASCII)
_PLAIN_GRADED = re.compile(
    r"(?:nDCG|(?:AP|P|R|RR)(?:\(rel=(?P<rel>[1-9]\d{0,3})\))?)(?:@(?P<cutoff>[1-9]\d{0,8}))?",
    re.ASCII,
)
_TREC_EVAL_NAMES = {"recip_rank": "RR", "ndcg_cut": "nDCG", "map_cut": "AP"}


@dataclass(frozen=True)
class Measure:
    """A measure with its parameters, as a user has named it."""

    #: The name as the user typed it.
    name: str
    family: str
    needs: Labels
    #: The parameter of rank-biased overlap. The smaller it is, the more the top ranks matter.
    p: float = DEFAULT_P
    #: The number of top ranks that are scored, or None for all.
    cutoff: int | None = None
    normalize: bool = True
    #: See `Family.skips_topics`.
    skips_topics: bool = False
    #: The highest grade allowed, if the measure takes only whole grades.
    max_grade: int | None = None
    #: Whether the values are added up over the topics instead of being averaged.
    is_count: bool = False
    #: For a measure of the module `graded`, the lowest grade of a relevant document.
    rel: int = 1
    #: Whether ir-measures computes the measure.
    is_standard: bool = False

    def check_grade(self, grade: float) -> str | None:
        """Return the reason why the measure cannot use this grade, or None if it can."""
        if self.max_grade is None:
            return None
        if grade % 1:
            return f"{self.name} needs whole grades. Scale or round the grades, or use Compat."
        if grade > self.max_grade:
            return f"{self.name} takes no grade above {self.max_grade:,}."
        return None


def parse_measure(name: str) -> Measure:
    """Return the measure with this name, or refuse the name and say how to write it."""
    family, rest = re.split(r"(?=\W|$)", name.strip(), maxsplit=1)
    if family in FAMILIES:
        try:
            return _own_measure(name, family, _parameters(rest))
        except ValueError:
            forms = FAMILIES[family].forms
            raise InputError(f"The measure {name!r} is not valid. Write {forms}.") from None

    plain = _PLAIN_GRADED.fullmatch(name.strip())
    if plain and (plain["cutoff"] or family not in ("P", "R")):
        cutoff, rel = int(plain["cutoff"]) if plain["cutoff"] else None, int(plain["rel"] or 1)
        return Measure(name, family, "qrels", cutoff=cutoff, max_grade=MAX_GRADE, rel=rel)
    if not find_spec("ir_measures"):
        raise InputError(
            f"The measure {name!r} is not one of prefbest's own, which are {', '.join(FAMILIES)}, "
            "nDCG@10, AP, P@10, R@10 and RR, with any cutoff. Other measures need the library "
            "ir-measures, which needs a C++ compiler on this machine: pip install ir-measures"
        )

    from evaluation.measures import standard  # ir-measures is slow to load

    if family not in standard.measure_names():
        raise _unknown(name, family, rest, standard.measure_names())
    parsed = standard.parse_standard(name)
    max_grade, is_count = standard.max_grade(parsed), standard.is_count(parsed)
    return Measure(name, family, "qrels", max_grade=max_grade, is_count=is_count, is_standard=True)


def _parameters(text: str) -> dict[str, str]:
    match = _PARAMETERS.fullmatch(text.replace(" ", ""))
    if not match:
        raise ValueError(text)
    pairs = [item.split("=") for item in (match["named"] or "").split(",") if item]
    if match["cutoff"]:
        pairs.append(["cutoff", match["cutoff"]])
    given = dict(pairs)
    if len(given) < len(pairs):
        raise ValueError(text)
    return given


def _own_measure(name: str, family: str, given: dict[str, str]) -> Measure:
    own = FAMILIES[family]
    p = float(given.get("p", DEFAULT_P))
    cutoff = int(given["cutoff"]) if "cutoff" in given else None
    normalize = given.get("normalize", "True")
    in_range = 0 < p < 1 and (cutoff is None or cutoff > 0) and normalize in ("True", "False")
    if not in_range or given.keys() - own.parameters:
        raise ValueError(name)
    return Measure(name, family, own.needs, p, cutoff, normalize == "True", own.skips_topics)


def _unknown(name: str, family: str, rest: str, standard_names: list[str]) -> InputError:
    spellings = {known.lower(): known for known in [*reversed(standard_names), *FAMILIES]}
    spellings |= _TREC_EVAL_NAMES
    if trec_style := re.fullmatch(r"(\w+)[_.](\d+)", family + rest):
        family, rest = trec_style[1], f"@{trec_style[2]}"
    close = get_close_matches(family.lower(), spellings, n=1, cutoff=0.65)
    guess = f" Did you mean {spellings[close[0]]}{rest}?" if close else ""
    return InputError(
        f"The measure {name!r} is unknown.{guess} There are {', '.join(FAMILIES)}, "
        "and those of ir-measures, such as nDCG@10, AP, P@10 and RR."
    )
