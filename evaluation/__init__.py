"""File formats, pools and measures for preference judging. Needs no Django."""

from evaluation.errors import InputError

__all__ = ["InputError"]
