class InputError(ValueError):
    """A user's mistake. The message names the cause and can be shown as it is."""


def examples(names: list[str], limit: int = 3) -> str:
    """The first few of `names`, for an error message."""
    shown = ", ".join(names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"
