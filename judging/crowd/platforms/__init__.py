"""The crowd platforms: one class for each way of hiring and paying crowd workers.

The docstring of `judging.crowd` explains the words publication, offer, place and assignment.

To add a platform:

1. Write a subclass of `base.ApiPlatform` if prefbest hires and pays through an API, as in
   `prolific/`. Provide its abstract methods, and set `title`, `introduction`, `options`,
   `default_endpoint` and `offer_size`. If it sets `takes_returns`, provide `request_return`.
   Override `account` to report the balance, which quotes and the shared tests use.
   A platform without an API usually needs no code, because `link.Link` serves them all.
2. Add the class to `PLATFORMS` below, under a name of at most 10 characters. The Crowd page and
   the `publish` command then offer it.
3. Name in `options` the fields of `Publication` that the operator may set. If it needs a new field,
   make a migration, and add the field to `CrowdTerms` in prefbest/client/settings.py too. Do not
   reuse a field whose help text names one platform, since it is checked by that platform's rules.
4. The variable PREFBEST_<NAME>_ENDPOINT replaces `default_endpoint`. Set it to http://127.0.0.1:0
   in tests/settings.py, so that no test can reach the real platform. List it in docker-compose.yml
   and docs/reference/settings.md.
5. If it has a credential, list that variable in prefbest/config/redaction.py, which hides it in
   logs, and in prefbest/management/rehearsing.py and tests/settings.py, which replace it with a
   dummy. Pass it on in docker-compose.yml. Make sure too that the patterns in redaction.py and in
   `errors` match its workers' ids, since they keep those out of logs and error messages.
6. Write a subclass of `ApiEmulator`, and add it to `judging.crowd.emulators.EMULATORS`, for
   `rehearse` and the tests. The docstring of `ApiEmulator` lists what it must do.
7. In tests/judging/crowd/conftest.py, write a fixture with the platform's name. The shared
   tests of hiring and paying then run against it. They need its own prices and names of calls, so
   search tests/ for `"prolific"`, `"mturk"` and `PROLIFIC_TOKEN`, and add yours wherever those are
   in a table, a list or a branch. Leave tests/support/tiers.py alone, or CI would skip your tests.
8. Name it for users wherever the others are listed: search docs/, prefbest/ and judging/web/ for
   `mturk` and `Mechanical Turk`.

Four kinds of platform need more work:

- prefbest assumes that a platform pays for any submission that is not reviewed within 21 days. If
  yours has another limit, make `AUTO_APPROVAL` in judging/crowd/models.py depend on the platform.
- A platform that sets `enforces_floor` demands back pay, which is extra pay for tasks that took
  so long that they paid less than its lowest hourly rate. Once that is paid, your class calls
  `remember(adjusted=True)` on its publication, which ends the notice about it.
- A platform that sets `enforces_floor` or `limits_rejections` can charge more than the tasks' pay.
  docs/explanation/payments.md says how prefbest allows for that. The texts about it in
  judging/crowd/notices.py and judging/crowd/payments/explanations.py name Prolific, so reword them.
- A platform that provides `is_preview` shows templates/crowd/preview.html. That page names
  Mechanical Turk's HIT, so reword it.

`errors` has the exceptions that a platform must raise. For an HTTP error, their message has the
form "Prolific answered 404: the reason". `retrying` repeats failed calls, and `endpoints` checks an
API's address.
"""

from judging.crowd.models import Publication
from judging.crowd.platforms.base import Platform
from judging.crowd.platforms.link import Link
from judging.crowd.platforms.mturk.platform import MTurk
from judging.crowd.platforms.prolific.platform import Prolific

PLATFORMS: dict[str, type[Platform]] = {"prolific": Prolific, "link": Link, "mturk": MTurk}


def platform_of(publication: Publication) -> Platform:
    return PLATFORMS[publication.platform](publication)
