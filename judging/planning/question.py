"""The question that a plan answers, and the words in which its answer is shown.

A plan simulates campaigns on pools of the given sizes, with several selectors and budgets.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist, fmean
from typing import Any, Self

from bandits.registry import selector_class
from bandits.selectors.adaptive import Adaptive, default_budget
from bandits.simulation.planning import DEFAULT_SIGMA, Candidate, Option, candidates, plan
from judging.models import Campaign
from judging.results import expected
from judging.text.wording import count_of

NOTHING_TO_PLAN = "Every pool is small enough to be taken whole, so there is nothing to plan."
_QUANTILES = 1000


def judgments_of(campaign: Campaign, sizes: Sequence[int]) -> int:
    """Return the judgments that the campaign's settings need on pools of these sizes."""
    return expected.total(expected.expected_judgments(campaign, sizes))


@dataclass(frozen=True)
class PlanRow:
    """One row of a plan: a selector and a budget, with their cost and simulated accuracy."""

    option: Option
    price: float | None
    is_recommended: bool = False

    @property
    def params(self) -> str:
        """The parameters to give when creating the campaign."""
        given = self.option.params  # PostgreSQL does not keep the order of these keys.
        names = (each.name for each in selector_class(self.option.selector).parameters)
        return " ".join(f"{name}={given[name]}" for name in names if name in given)

    @property
    def settings(self) -> str:
        return f"{self.option.selector} {self.params}".strip()

    @property
    def value(self) -> str:
        """What a form sends to apply this row. `selectors.values_in` reads it."""
        return f"{self.option.selector}|{self.option.budget or ''}|{self.params}"

    @property
    def title(self) -> str:
        """The row's selector in plain words."""
        option = self.option
        if option.selector == "clarke":
            return "Short tournament" if option.params else "Tournament"
        if option.selector == Adaptive.name:
            return "Adaptive"
        return f"Knockout, matches of {option.params['m']}"

    @property
    def accuracy(self) -> str:
        return f"{self.option.accuracy:.0%}"

    @property
    def cost(self) -> float | None:
        return None if self.price is None else self.price * self.option.judgments

    def cells(self) -> dict[str, str]:
        """Return the text of each cell, by the heading of its column."""
        option = self.option
        return {
            "Selector": self.settings,
            "Budget": "none" if option.budget is None else f"{option.budget:,}",
            "Judgments": f"{option.judgments:,.0f}",
            **({} if self.cost is None else {"Cost": f"{self.cost:,.2f}"}),
            "Accuracy": f"{self.accuracy} ± {100 * option.accuracy_se:.0f}",
            "Assessors": f"{option.assessors:,}",
        }


def row_for(rows: Sequence[PlanRow], campaign: Campaign, judgments: int) -> PlanRow | None:
    """Return the row that describes a campaign which needs this many judgments, if one does."""
    kind = campaign.selector_class
    params = kind.parse_params(campaign.params)
    for row in rows:
        option = row.option
        if (option.selector, option.judgments) != (campaign.selector, judgments):
            continue
        # A knockout with m = 0 chooses its own match length, which the judgments have confirmed.
        own = kind.parse_params(option.params)
        same_params = params in (own, own | {"m": 0})
        enough = (campaign.budget or judgments) >= judgments
        if same_params and (campaign.budget == option.budget if option.budget else enough):
            return row
    return None


@dataclass(frozen=True)
class Question:
    """The pools and assumptions for which a plan is wanted. It is stored as JSON."""

    #: The number of items in each topic's pool.
    sizes: list[int]
    #: How many best items to find in each topic.
    top: int
    max_per_pair: int
    budget: int | None
    #: The price of one judgment.
    price: float | None
    #: The standard deviation of the passages' quality, in logits.
    sigma: float = DEFAULT_SIGMA
    #: The correlation of a model judge's scores with that quality, or None to plan with no model.
    model_quality: float | None = None

    @classmethod
    def about(cls, campaign: Campaign, sizes: list[int] | None = None) -> Self:
        """Return the question for a campaign. Give the pools' `sizes` if it is not saved yet."""
        campaign.refuse_if_comparison("has a plan of another kind")
        sizes = sizes or list(campaign.topics.values_list("item_count", flat=True))
        return cls(sizes, campaign.top, campaign.max_per_pair, campaign.budget, campaign.cost_of(1))

    @property
    def needs_no_judging(self) -> bool:
        return max(self.sizes) <= self.top

    @property
    def recommended_budget(self) -> int:
        """The default budget of `adaptive`, which is half of what `clarke` needs."""
        return default_budget(self.sizes)

    def candidates(self) -> list[Candidate]:
        return candidates(
            self.sizes,
            top=self.top,
            max_per_pair=self.max_per_pair,
            budget=self.budget,
            has_model=self.model_quality is not None,
        )

    def essentials(self) -> Self:
        """Return the question without what makes no difference to its simulations."""
        plain = replace(self, price=None, budget=None)
        return plain if plain.candidates() == self.candidates() else replace(self, price=None)

    def simulate(self, on_progress: Callable[[list[Option]], None]) -> list[Option]:
        """Return the options. `on_progress` is given the options so far, after each of them."""
        options: list[Option] = []

        def add(option: Option) -> None:
            # The simulation's own count would differ by chance from the figure on other pages.
            campaign = Campaign(
                selector=option.selector,
                params=option.params,
                budget=option.budget,
                top=self.top,
                max_per_pair=self.max_per_pair,
            )
            options.append(option._replace(judgments=judgments_of(campaign, self.sizes)))
            on_progress(options)

        plan(
            self.sizes,
            sigma=self.sigma,
            top=self.top,
            max_per_pair=self.max_per_pair,
            budget=self.budget,
            model_quality=self.model_quality,
            on_option=add,
        )
        return options

    def rows(self, options: Sequence[Option]) -> list[PlanRow]:
        budget = self.recommended_budget
        return [PlanRow(option, self.price, option.budget == budget) for option in options]

    def as_json(self, rows: Sequence[PlanRow]) -> list[dict[str, Any]]:
        """Return the rows as `prefbest plan` and the API give them."""
        return [
            row.option._asdict()
            | {"cost": row.cost, "sigma": self.sigma, "recommended": row.is_recommended}
            | {"model_quality": self.model_quality}
            for row in rows
        ]

    @property
    def pools(self) -> str:
        """The pools and the per-pair limit, in words."""
        return (
            f"{count_of(len(self.sizes), 'topic')} with "
            f"{count_of(sum(self.sizes), 'different passage')} to compare, and at most "
            f"{count_of(self.max_per_pair, 'answer')} per pair"
        )

    @property
    def noise(self) -> str:
        """How noisy the simulated answers are, in words."""
        source = ", as in Yan et al.’s (2022) crowd data" if self.sigma == DEFAULT_SIGMA else ""
        model = ""
        if self.model_quality is not None:
            model = (
                " The adaptive rows also use a model judge whose scores have a correlation of "
                f"{self.model_quality:g} with that quality. They count only people’s judgments, "
                "and leave out the cost of the model."
            )
        return (
            "The simulation assumes that the better of two passages wins "
            f"{self._win_rate():.0%} of judgments on average{source}. This follows from a "
            "Bradley-Terry model in which the quality of a pool’s passages has a standard "
            f"deviation of σ = {self.sigma:g} logits.{model}"
        )

    @property
    def legend(self) -> str:
        """What the columns of the plan's table mean."""
        wanted = "best passages" if self.top == 1 else f"best {self.top} passages"
        return (
            "Each row simulates one selector, which is a way of choosing the pairs to judge. "
            "In the tournament clarke, n is the number of each passage’s opponents in a round, and "
            "finals is the number of judgments of each pair in the last round. In the knockout "
            "select, m is the number of judgments in a match. "
            "Budget is the most judgments that it may ask for, and Judgments is how many it should "
            "need, not counting the test pairs that check assessors. Accuracy is the share "
            f"of the topics’ {wanted} that it finds, ± one standard error. Assessors is how many "
            "people the most judged pair takes, because nobody judges a pair twice. With fewer "
            "people a campaign still finishes, but may be less accurate than shown."
        )

    def _win_rate(self) -> float:
        """Return how often the better of two random passages wins a judgment."""
        gap = NormalDist(0, math.sqrt(2) * self.sigma)
        gaps = (abs(gap.inv_cdf((step + 0.5) / _QUANTILES)) for step in range(_QUANTILES))
        return fmean(1 / (1 + math.exp(-each)) for each in gaps)
