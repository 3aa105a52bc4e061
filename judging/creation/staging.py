"""Holds a previewed draft until the operator confirms it, so that files are uploaded once."""

import json
import re
import secrets
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.conf import settings

from evaluation import InputError
from evaluation.formats.known_pairs import KnownPair
from judging.creation.drafts import Draft, TopicDraft

_KEPT_SECONDS = 24 * 3600


def stage(campaign_fields: dict[str, Any], draft: Draft) -> str:
    key = secrets.token_hex(16)
    _folder().mkdir(parents=True, exist_ok=True)
    content = {
        "campaign": campaign_fields,
        "draft": {**vars(draft), "topics": list(map(asdict, draft.topics))},
    }
    (_folder() / key).write_text(json.dumps(content), encoding="utf-8")
    return key


def fetch(key: str) -> tuple[dict[str, Any], Draft]:
    if not re.fullmatch("[0-9a-f]{32}", key) or not (_folder() / key).exists():
        raise InputError("That preview has been used or has expired. Choose the files again.")
    content = json.loads((_folder() / key).read_text(encoding="utf-8"))
    draft = Draft(**content["draft"])
    draft.topics = [TopicDraft(**topic) for topic in content["draft"]["topics"]]
    draft.test_pairs = [KnownPair(*pair) for pair in draft.test_pairs]
    return content["campaign"], draft


def discard(key: str) -> None:
    (_folder() / key).unlink(missing_ok=True)


def discard_expired() -> None:
    for path in _folder().glob("*"):
        if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
            discard(path.name)


def _folder() -> Path:
    return Path(settings.PREFBEST_HOME) / "previews"
