"""Selectors by name. The command line, the forms and the docs table all read this."""

from collections.abc import Mapping
from typing import Any

from bandits.selector import Selector
from bandits.selectors.clarke import Clarke
from evaluation import InputError

DEFAULT_SELECTOR = Clarke.name
SELECTORS: dict[str, type[Selector]] = {selector.name: selector for selector in (Clarke,)}


def selector_class(name: str) -> type[Selector]:
    if name not in SELECTORS:
        raise InputError(f"There is no selector {name!r}. Choose from: {', '.join(SELECTORS)}.")
    return SELECTORS[name]


def create_selector(
    name: str,
    n_items: int,
    *,
    seed: int,
    top: int = 1,
    params: Mapping[str, object] | None = None,
) -> Selector:
    return selector_class(name)(n_items, seed=seed, top=top, params=params)


def restore_selector(state: Mapping[str, Any]) -> Selector:
    """The selector whose `state()` this is."""
    return selector_class(state["selector"]).restore(state)
