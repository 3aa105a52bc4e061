"""A simulated assessor, who uses the plain form and takes no time to think."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from urllib3 import BaseHTTPResponse, connection_from_url
from urllib3.exceptions import HTTPError

from tests.support.form_page import Page

#: Given the query and the left and right passages, whether the left one is better.
Taste = Callable[[str, str, str], bool]

_PATIENCE_SECONDS = 60
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
_CHECK = {"Priority": "u=7"}  # as in `between.js`


@dataclass
class Step:
    """A form that the server acknowledged."""

    #: The pair's token, or None between pairs.
    pair: str | None
    choice: str | None
    began: float
    #: When the next page had come. None if it never did.
    ended: float | None = None


class Assessor:
    def __init__(
        self, link: str, prefers_left: Taste, *, pause: float = 0.5, authority: Path | None = None
    ) -> None:
        """`pause` is the wait after an error. On a waiting page it grows, as in a browser.

        `authority` is the root certificate for an HTTPS link.
        """
        self.link = link
        self.path = urlsplit(link).path
        self.steps: list[Step] = []
        self.errors: list[str] = []
        self._prefers_left = prefers_left
        self._pause = pause
        trust = {"ca_certs": str(authority)} if authority else {}
        # urllib3, since a heavier client would take a good share of the server's cores.
        self._browser = connection_from_url(link, timeout=_PATIENCE_SECONDS, retries=False, **trust)

    @property
    def answers(self) -> dict[str, str]:
        """The last acknowledged choice, by the pair's token."""
        return {step.pair: step.choice for step in self.steps if step.pair and step.choice}

    def work(self, stop: threading.Event) -> None:
        """Judge until there is no more to come, or until `stop`. After an error, reload."""
        with self._browser:
            page, pause = None, self._pause
            while not stop.is_set():
                try:
                    if page is None:
                        page = Page(self.request("GET", self.path).data.decode())
                    elif page.form is not None:
                        page, pause = self.submit(page.form, page.texts), self._pause
                    elif page.waiting:
                        stop.wait(pause)
                        pause = min(1.5 * pause, 10 * self._pause)
                        page = Page(self.request("GET", self.path, headers=_CHECK).data.decode())
                    else:
                        return
                except HTTPError as error:
                    self.errors.append(repr(error))
                    page = None
                    stop.wait(self._pause)

    def submit(self, form: dict[str, str], texts: dict[str, str]) -> Page:
        """Send the form, with a choice if its page has a pair's texts, and return the next page."""
        if texts:
            left = self._prefers_left(texts["query"], texts["left"], texts["right"])
            form["choice"] = "left" if left else "right"
        step = Step(form.get("pair"), form.get("choice"), began=time.monotonic())
        page = self.send(form, step)
        step.ended = time.monotonic()
        return page

    def send(self, form: dict[str, str], step: Step) -> Page:
        """Post the form, record its step once the server has acknowledged it, and load the page."""
        response = self.request("POST", self.path, urlencode(form), FORM)
        self.steps.append(step)
        if next_page := response.get_redirect_location():
            if next_page.endswith("notice=replaced"):  # an edit took the pair, as the page will say
                step.choice = None
            response = self.request("GET", next_page)
        return Page(response.data.decode())

    def request(
        self, method: str, url: str, body: str | None = None, headers: dict[str, str] | None = None
    ) -> BaseHTTPResponse:
        response = self._browser.urlopen(method, url, body, headers)
        if response.status >= 400:
            raise HTTPError(f"Status {response.status}")
        return response
