"""A study of TREC 2021 that is corrected and repaired on the pages, and ends in a paper's table."""

import gzip
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

from playwright.sync_api import expect

from tests.browser.accessibility import faults_of
from tests.browser.creating import choose_spending, send_files
from tests.browser.pages import KEYS, PHONE, create_account, sides, start_judging
from tests.support.form_assessor import Assessor
from tests.support.site import need, wait_until

#: These topics have small pools, which keeps the test short.
FIRST_TOPICS = ("1006728", "237669", "253263", "1129560", "300025", "508292")
ADDED_TOPICS = ("300986", "337656")
CORRECTED, DROPPED = "237669", "253263"
RUNS = ("p_bm25", "pash_f1", "mono_d3", "NLE_P_v1")
PEOPLE = ("ada", "ben", "cai", "dev", "eli", "fay", "gus", "hal")


def words(text):
    return " ".join(text.split())


class Track:
    """The files of TREC 2021, and a judge who follows the NIST assessors' grades."""

    def __init__(self, folder):
        self.folder = folder
        self.questions = self._columns((folder / "topics.tsv").read_text())
        texts = self._columns(gzip.decompress((folder / "passages.tsv.gz").read_bytes()).decode())
        self._grades = {}
        for line in (folder / "qrels.txt").read_text().splitlines():
            topic, _, doc, grade = line.split()
            if doc in texts:
                self._grades[words(self.questions[topic]), words(texts[doc])] = int(grade)

    @staticmethod
    def _columns(text):
        return dict(line.split("\t", 1) for line in text.strip("\n").split("\n"))

    def topics_file(self, ids):
        return "".join(f"{each}\t{self.questions[each]}\n" for each in ids)

    def prefers_left(self, question, *texts):
        question = words(question).removeprefix("Typo ")
        left, right = ((self._grades[question, words(text)], words(text)) for text in texts)
        return left > right


class Team:
    """The eight assessors, who answer over HTTP as a browser without scripts does."""

    def __init__(self, links, track):
        self.links, self.track = links, track
        self.answers = {}

    def work(self, until=None):
        """Judge until the condition holds, or else until nothing is left to judge."""
        people = [
            Assessor(link, self.track.prefers_left, pause=0.2) for link in self.links.values()
        ]
        stop = threading.Event()
        with ThreadPoolExecutor(len(people)) as threads:
            working = [threads.submit(each.work, stop) for each in people]
            try:
                wait_until(until or (lambda: all(each.done() for each in working)), 300)
            finally:
                stop.set()
        assert [each.result() for each in working] == [None] * len(people)
        for person in people:
            assert person.errors == []
            self.answers |= person.answers


def test_a_study_survives_edits_a_broken_passage_and_an_exclusion(site, new_page, data, write):
    need("pdflatex", "pdftotext")
    track, page, faults = Track(data / "dl21-passage"), new_page(), []

    def look(name, at=page):
        faults.extend(faults_of(at, name))

    def click(name, role="link", within=page):
        with page.expect_navigation(timeout=120_000):
            within.get_by_role(role, name=name).first.click()

    def row_of(text):
        return page.get_by_role("row").filter(has_text=text)

    def make_the_edit(summary):
        click("Make this edit", "button")
        expect(page.get_by_role("status").first).to_contain_text(summary)

    site.serve("serve")
    create_account(page, site)
    question = track.questions[CORRECTED]
    topics = track.topics_file(FIRST_TOPICS).replace(question, f"Typo {question}")
    files = {
        "topics": write(topics, "topics.tsv"),
        "passages": track.folder / "passages.tsv.gz",
        "qrels": track.folder / "qrels.txt",
        "runs": [track.folder / "runs" / f"{name}.run.gz" for name in RUNS],
    }
    send_files(page, "DL 2021", files, skip_missing=True)
    choose_spending(page, "Tournament")
    look("check")
    click("Create campaign", "button")
    look("next-steps")
    click("Invite people")
    page.get_by_label("Names or labels").fill(", ".join(PEOPLE))
    click("Make links", "button")
    links = {name: page.get_by_label(f"Secret link of {name}").input_value() for name in PEOPLE}
    team = Team(links, track)

    # Ada judges on a phone, and reports the first pair that is not a test pair.
    phone = new_page(PHONE, has_touch=True)
    start_judging(phone, links["ada"])
    is_test = "SELECT test_pair_id IS NOT NULL FROM judging_slot ORDER BY position"
    for position in range(site.select(is_test).index(False)):
        prefers_left = track.prefers_left(phone.locator("[data-query]").inner_text(), *sides(phone))
        phone.keyboard.press(KEYS["left" if prefers_left else "right"])
        expect(phone.locator("#position")).to_contain_text(f"Pair {position + 2} of")
    broken = words(sides(phone)[0])
    phone.locator("summary", has_text="This is broken").tap()
    phone.get_by_label("What is wrong").fill("Passage A is cut off.")
    look("broken", phone)
    phone.get_by_role("button", name="Report as broken").click()
    # Closing a page while it loads the next one can make Chromium hang.
    expect(phone.get_by_role("status")).to_contain_text("Your report is saved")
    phone.wait_for_load_state()
    assert site.select("SELECT comment FROM judging_problem") == ["Passage A is cut off."]
    phone.close()

    click("Assessors")
    click("Open Reported pairs")
    expect(page.locator(".reported")).to_contain_text("Passage A is cut off.")
    look("problems")
    click("Correct or drop this passage")
    assert words(page.get_by_label("Text", exact=True).input_value()) == broken
    # The pair is random, and some passages have identical copies, which are dropped with them.
    texts = site.select("SELECT text FROM judging_item, json_each(doc_ids)")
    copies = list(map(words, texts)).count(broken)
    click("Preview dropping the passage", "button")
    look("edit-passage")
    make_the_edit("1 passage dropped" if copies == 1 else f"{copies} passages dropped")

    team.work(until=lambda: site.select("SELECT count(*) FROM judging_judgment")[0] > 80)
    click("Correct or drop", within=row_of("Typo"))
    page.get_by_label("Question").fill(question)
    click("Preview the correction", "button")
    expect(page.get_by_role("radio", name="Yes, keep counting them")).to_be_checked()
    look("edit-topic")
    make_the_edit("1 topic corrected")

    added = {"topics": write(track.topics_file(ADDED_TOPICS), "added.tsv")}
    for field, path in (added | {"passages": files["passages"], "qrels": files["qrels"]}).items():
        page.locator(f"#id_{field}").set_input_files(path)
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Make this edit").wait_for(timeout=120_000)
    look("edit")
    make_the_edit("2 topics added")

    click("Correct or drop", within=row_of(DROPPED))
    click("Preview dropping the topic", "button")
    make_the_edit("1 topic dropped")
    team.work()

    click("Assessors")
    look("eight-assessors")
    click("Exclude", "button", row_of("ben"))
    look("exclude")
    click("Exclude ben", "button")
    look("reopening")
    click("Reopen all", "button")
    team.work()

    status = site.status("DL 2021")
    assert (status["topics"], status["topics_done"], status["topics_flagged"]) == (7, 7, 0)
    # A correction changes the end of a slot's token, so that pages load the new text.
    stored = site.select(
        "SELECT substr(token, 1, 24) || CASE WHEN (first_won = 1) = first_on_left "
        "THEN 'left' ELSE 'right' END FROM judging_slot WHERE first_won IS NOT NULL"
    )
    assert {token[:24] + side for token, side in team.answers.items()} <= set(stored)

    click("Report")
    page.get_by_label("Baseline run").select_option("p_bm25")
    click("Apply", "button")
    expect(page.locator("#freshness")).to_contain_text("It is up to date", timeout=180_000)
    look("report-with-baseline")
    with page.expect_download() as table:
        page.get_by_role("link", name="LaTeX", exact=True).first.click()
    table.value.save_as(site.folder / "table.tex")
    paper = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    write(paper + r"\begin{document}\input{table}\end{document}", "paper.tex")
    for command in ("pdflatex -interaction=nonstopmode paper.tex", "pdftotext -layout paper.pdf"):
        subprocess.run(command.split(), cwd=site.folder, check=True, capture_output=True)
    assert "Overfull" not in (site.folder / "paper.log").read_text()
    printed = (site.folder / "paper.txt").read_text()
    for run in RUNS:
        score = (
            page.locator("#run-table tr", has_text=run)
            .locator("td")
            .first.get_attribute("data-value")
        )
        name = run.replace("_", ".")  # LaTeX draws an underscore as a rule
        assert re.search(rf"{name}.*?{float(score):.4f}", printed), printed

    click("Downloads")
    with page.expect_download() as release:
        page.get_by_role("link", name="Release").first.click()
    with ZipFile(release.value.path()) as archive:
        history = archive.read("dl-2021-release/edits.csv").decode()
    assert all(topic in history for topic in (CORRECTED, DROPPED, *ADDED_TOPICS))
    assert not faults, "\n".join(faults)
    assert site.errors == ""
    assert site.stop() == 0
