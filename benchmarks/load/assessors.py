"""Simulated assessors who think, and who send what the judging page's script sends."""

import json
import random
import threading
from typing import Any
from urllib.parse import urlencode

from selectolax.lexbor import LexborHTMLParser

from tests.support.form_assessor import FORM, Assessor, Step, Taste
from tests.support.form_page import Page

_PAIRS_IN_A_TASK = 13
_JSON = {"Accept": "application/json"}
#: A page that stays on one pair asks this often what is stored, as in `judge.js`.
_CHECK_SECONDS = 10


class Thinker(Assessor):
    """An assessor who thinks about each pair for between half and 1.5 times `seconds`.

    They arrive at a random time within `arrival` seconds, and submit their first task after a
    random number of pairs. Tasks then end at a steady rate from the start, as they do in a study
    that has run for a while. The form of release 0.1.0 does not name its task, so there they
    finish it.
    """

    def __init__(
        self, link: str, prefers_left: Taste, seconds: float, seed: int, arrival: float = 0
    ) -> None:
        super().__init__(link, prefers_left)
        self._seconds, self._arrival, self._random = seconds, arrival, random.Random(seed)
        self._first_task = 1 + seed % _PAIRS_IN_A_TASK

    def work(self, stop: threading.Event) -> None:
        self._stop = stop
        stop.wait(self._random.uniform(0, self._arrival))
        super().work(stop)

    def submit(self, form: dict[str, str], texts: dict[str, str]) -> Page:
        if "in_task" in form and self._first_task == len(self.answers):
            self._first_task = -1
            return super().submit({"task": form["in_task"], "action": "next"}, {})
        if "task" in form:
            self._first_task = -1
        if texts:
            self._think(self._seconds * self._random.uniform(0.5, 1.5))
        return Page("") if self._stop.is_set() else super().submit(form, texts)

    def _think(self, seconds: float) -> None:
        self._stop.wait(seconds)


class Scripted(Assessor):
    """An assessor whose browser runs the page's script, and so loads a page only between tasks."""

    #: The texts of the task's pairs by their tokens, which came with its first page.
    _texts: dict[str, Any] = {}

    def send(self, form: dict[str, str], step: Step) -> Page:
        reply = json.loads(self.request("POST", self.path, urlencode(form), FORM | _JSON).data)
        self.steps.append(step)
        if step.pair:
            pair = next((each for each in reply["pairs"] if not each["choice"]), None)
            if pair and pair["token"] in self._texts:
                return self._next_pair(form | {"pair": pair["token"]})
            self._ask_what_is_stored()  # the script leaves a page only once the server has replied
        return self._load(reply.get("query", ""))

    def _ask_what_is_stored(self) -> None:
        self.request("GET", self.path, headers=_JSON)

    def _load(self, query: str) -> Page:
        html = self.request("GET", self.path + query).data.decode()
        if scripts := LexborHTMLParser(html).css("#pairs, #texts"):
            pairs, texts = (json.loads(script.text()) for script in scripts)
            self._texts = {pair["token"]: text for pair, text in zip(pairs, texts, strict=True)}
        return Page(html)

    def _next_pair(self, form: dict[str, str]) -> Page:
        texts = self._texts[form["pair"]]
        sides = (f"<div data-side={side}>{texts[side]['html']}</div>" for side in ("left", "right"))
        page = Page(f"<div data-query>{texts['question']}</div>{''.join(sides)}")
        page.form = form
        return page


class ScriptedThinker(Thinker, Scripted):
    """An assessor who thinks, in a browser that runs the page's script."""

    def _think(self, seconds: float) -> None:
        check_after = _CHECK_SECONDS * self._random.uniform(1, 2)
        while check_after < seconds and not self._stop.wait(check_after):
            self._ask_what_is_stored()
            seconds, check_after = seconds - check_after, _CHECK_SECONDS
        self._stop.wait(seconds)
