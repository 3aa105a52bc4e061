"""Dueling-bandit selectors, which choose the pairs to compare. Needs no Django."""

from bandits.registry import create_selector, restore_selector
from bandits.selector import Duel, Selector

__all__ = ["Duel", "Selector", "create_selector", "restore_selector"]
