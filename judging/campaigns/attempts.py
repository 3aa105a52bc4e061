"""Attempts: what an operator has typed and uploaded for a campaign that does not exist yet.

An attempt is kept for a day after its last change, and only its operator can find it. A function
that changes an attempt needs `kept_files.operator_lock`.
"""

import hashlib
import json
import secrets
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from judging.campaigns import kept_files, staging
from judging.campaigns.kept_files import KeptFile
from judging.campaigns.limits import UPLOAD_ADVICE, UPLOAD_BYTES
from judging.db.locks import writing
from judging.models import Campaign, Preview
from judging.refusals import BadValueError

#: The kinds of attempt: a search for the best passages, a comparison of systems, and an import.
NEW, COMPARISON, IMPORT = "new", "comparison", "import"
#: An operator can have this many unfinished attempts, with `UPLOAD_BYTES` of files among them.
MOST_ATTEMPTS = 10

Uploads = Mapping[KeptFile, "UploadedFile[Any]"]


@dataclass
class Attempt:
    """One operator's unfinished campaign or import."""

    operator_id: int
    kind: str
    #: The pages' forms and addresses name the attempt by this key.
    key: str = field(default_factory=lambda: secrets.token_hex(16))
    #: What was typed, by the name of the form's field. It may be invalid.
    values: dict[str, str] = field(default_factory=dict)
    files: list[KeptFile] = field(default_factory=list)
    #: The campaign's seed, unless the operator gives one.
    seed: int = field(default_factory=lambda: secrets.randbelow(2**31))
    #: The staged draft, the fingerprint of what it was read from, and the sizes of its pools.
    draft_key: str = ""
    draft_fingerprint: str = ""
    pool_sizes: list[int] = field(default_factory=list)
    #: The campaign that the attempt has made, and the warnings that came with it.
    campaign_id: int | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def row_key(self) -> str:
        return _hash([self.operator_id, self.kind, self.key])

    @property
    def folder(self) -> Path:
        return kept_files.folder_of(self.operator_id) / self.row_key

    @property
    def name(self) -> str:
        return self.values.get("name", "").strip()[:100] or "a campaign with no name"

    def fingerprint(self, without: Collection[str] = ()) -> str:
        """Return a value that changes with the files and with each value that is not left out."""
        values = sorted(each for each in self.values.items() if each[0] not in without)
        return _hash([values, sorted(map(repr, self.files))])

    def is_read(self, unused: Collection[str]) -> bool:
        """Return whether the draft is of these files and values, apart from the `unused` values."""
        return self.draft_fingerprint == self.fingerprint(without=unused)


def find(operator_id: int, kind: str, key: str) -> Attempt | None:
    """Return the operator's attempt with this key, if it is still kept."""
    row = Preview.objects.filter(key=Attempt(operator_id, kind, key).row_key).first()
    return None if row is None else _attempt_in(row)


def unfinished(operator_id: int) -> list[Attempt]:
    """Return the operator's attempts that have made no campaign, the latest first."""
    rows = Preview.objects.filter(purpose=_purpose(operator_id)).order_by("-created_at")
    return [attempt for attempt in map(_attempt_in, rows) if attempt.campaign_id is None]


def change_files(
    attempt: Attempt, uploads: Uploads, *, removed: Collection[str], many: Collection[str]
) -> None:
    """Keep the uploads, and drop the files whose ids are in `removed`. The caller saves.

    An upload replaces the earlier file of its field. In a field that takes `many` files, it
    replaces only a file of the same name.
    """
    gone = {*removed, *(file.id for file in uploads)}
    replaced = {file.field for file in uploads}.difference(many)
    files = [file for file in attempt.files if file.id not in gone and file.field not in replaced]
    files += uploads
    if _bytes_of(files) > UPLOAD_BYTES:
        raise BadValueError(f"{UPLOAD_ADVICE} That includes the files that were sent earlier.")
    if len(files) > (most := settings.DATA_UPLOAD_MAX_NUMBER_FILES):
        raise BadValueError(f"A form can keep {most:,} files. Add further runs later.")
    for file, upload in uploads.items():
        kept_files.store(attempt.folder, file, upload)
    attempt.files = files


def save(attempt: Attempt) -> None:
    """Store the attempt for another day, and delete the files that it no longer has."""
    now = timezone.now()
    row = {"purpose": _purpose(attempt.operator_id), "content": json.dumps(asdict(attempt))}
    with writing():
        Preview.objects.update_or_create(key=attempt.row_key, defaults=row | {"created_at": now})
        Preview.objects.filter(key=attempt.draft_key).update(created_at=now)
    kept_files.keep_only(attempt.folder, attempt.files if attempt.campaign_id is None else [])


def replace_draft(attempt: Attempt, draft_key: str, unused: Collection[str]) -> None:
    """Save the attempt with a newly staged draft, which was read without the `unused` values."""
    old_key, attempt.draft_key = attempt.draft_key, draft_key
    attempt.draft_fingerprint = attempt.fingerprint(without=unused)
    save(attempt)
    staging.discard(old_key)


def discard_oldest_beyond_limits(operator_id: int) -> list[Attempt]:
    """Discard the operator's oldest attempts until the others are within the limits."""
    kept, discarded = unfinished(operator_id), []
    while len(kept) > MOST_ATTEMPTS or sum(_bytes_of(each.files) for each in kept) > UPLOAD_BYTES:
        discarded.append(kept.pop())
        discard(discarded[-1])
    return discarded


def finish(attempt: Attempt, campaign: Campaign, warnings: Collection[str] = ()) -> None:
    """Record the campaign that the attempt has made, and delete the attempt's files."""
    attempt.campaign_id, attempt.warnings = campaign.pk, list(warnings)
    save(attempt)
    staging.discard(attempt.draft_key)


def discard(attempt: Attempt) -> None:
    """Delete the attempt, with its draft and its files."""
    Preview.objects.filter(key__in=[attempt.row_key, attempt.draft_key]).delete()
    kept_files.keep_only(attempt.folder, [])


def _attempt_in(row: Preview) -> Attempt:
    content = json.loads(row.content)
    return Attempt(**content | {"files": [KeptFile(**file) for file in content["files"]]})


def _purpose(operator_id: int) -> str:
    return f"attempt {operator_id}"


def _bytes_of(files: list[KeptFile]) -> int:
    return sum(file.size for file in files)


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]
