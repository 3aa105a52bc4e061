"""The judging page in Chromium.

The tests share one web server, and each has its own campaign. No background worker runs, so a test
advances its campaign itself.
"""

import json
import secrets
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from judging.assessing.assessors import replace_link
from judging.assessing.renewing import renew_tokens
from judging.campaigns.changing_settings import set_paused
from judging.counting.budget import counted
from judging.db.changes import changing
from judging.models import Campaign, Problem, Slot, Task
from judging.selection.advancing import advance_campaign
from tests.browser.accessibility import faults_of
from tests.browser.pages import DESKTOP, PHONE, press_to_go_on, sides, start_judging
from tests.support.campaigns import create, expire, invited, set_budget, sources
from tests.support.collection import collection
from tests.support.databases import using
from tests.support.site import Site, wait_until

WEB_ALONE = ("serve", "--only", "web")


@pytest.fixture(scope="module")
def site(request, tmp_path_factory, migrated_home):
    on_postgresql = request.config.getoption("database") == "postgresql"
    url = request.getfixturevalue("postgres").new_database() if on_postgresql else None
    with Site(tmp_path_factory.mktemp("site"), database_url=url) as site:
        shutil.copytree(migrated_home, site.home)
        yield site


@pytest.fixture
def on_server(site, django_db_blocker):
    """Return a function that runs code on the site's database, in a thread with no event loop."""
    if not site.server or site.server.poll() is not None:
        site.serve(*WEB_ALONE)
    database = using(site.env.get("DATABASE_URL", f"sqlite:///{site.home}/prefbest.sqlite3"))
    with django_db_blocker.unblock(), ThreadPoolExecutor(1) as thread:

        def on_server(function, *arguments):
            return thread.submit(function, *arguments).result()

        on_server(database.__enter__)
        yield on_server
        on_server(database.__exit__, None, None, None)


@pytest.fixture
def link_to(site, on_server):
    def link_to(passages=None, query="question", **settings):
        files = collection([len(passages or "12345")], tests=0)
        if passages:
            files["topics"] = json.dumps({"id": "t0", "text": query})
            files["passages"] = json.dumps({f"t0d{d:03}": text for d, text in enumerate(passages)})
        settings["name"] = secrets.token_hex()
        ann = on_server(lambda: invited(create(sources(files), **settings), "ann"))
        return site.url + ann.get_absolute_url()

    return link_to


def this_campaign():
    return Campaign.objects.latest("pk")


@pytest.fixture
def expect_stored(on_server):
    def stored():
        slots = Slot.objects.filter(task__assessor__campaign=this_campaign())
        return [slot.choice for slot in slots if slot.choice]

    return lambda choices: wait_until(lambda: on_server(stored) == choices.split(), 20)


def test_each_key_press_or_click_answers_once_and_an_answer_can_be_changed(
    link_to, new_page, expect_stored
):
    page = new_page()
    start_judging(page, link_to())
    first = sides(page)
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Alt+ArrowRight")
    page.get_by_role("button", name="B is better").dblclick()
    page.keyboard.press("Space")
    for _ in range(3):
        page.keyboard.down("ArrowLeft")  # held down
    page.keyboard.up("ArrowLeft")
    expect(page.locator("#position")).to_have_text("Pair 4 of 10")
    expect_stored("left right left")

    page.keyboard.press("Backspace")
    page.keyboard.press("Enter")  # keeps the answer
    expect(page.locator("#position")).to_have_text("Pair 4 of 10")
    page.get_by_role("link", name="Back").click()
    page.keyboard.press("Backspace")
    page.keyboard.press("Backspace")
    assert sides(page) == first
    expect(page.locator("#left .yours")).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect_stored("right right left")
    page.reload()
    expect(page.locator("#position")).to_have_text("Pair 4 of 10")


def test_the_last_answer_can_be_changed_too(link_to, new_page, expect_stored):
    page = new_page()
    start_judging(page, link_to(["one", "two"]))
    press_to_go_on(page, "ArrowLeft")
    press_to_go_on(page, "Backspace")
    press_to_go_on(page, "ArrowRight")
    expect(page.get_by_role("heading")).to_have_text("Task complete")
    expect_stored("right")


def test_a_double_tap_answers_once(link_to, new_page, expect_stored):
    page = new_page(PHONE, has_touch=True, is_mobile=True)
    start_judging(page, link_to())
    box = page.get_by_role("button", name="A is better").bounding_box()
    for _ in range(2):
        page.touchscreen.tap(box["x"] + 20, box["y"] + 20)
    expect_stored("left")
    expect(page.locator("#position")).to_have_text("Pair 2 of 10")


def test_the_next_pair_needs_no_server_and_unsent_answers_are_not_lost(
    site, link_to, new_page, expect_stored
):
    page = new_page()
    start_judging(page, link_to())
    site.stop()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#position")).to_have_text("Pair 3 of 10")
    expect(page.get_by_role("alert")).to_contain_text("2 answers are not saved yet")
    site.serve(*WEB_ALONE)
    expect(page.locator("#unsaved")).to_be_hidden()
    expect_stored("left right")

    page.route("**/judge/*/", lambda r: r.abort() if r.request.method == "POST" else r.continue_())
    page.keyboard.press("ArrowRight")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.locator("#position")).to_have_text("Pair 4 of 10")
    page.unroute_all()
    expect_stored("left right right")


def test_answers_outlive_a_tab_that_is_closed_while_the_server_hangs(
    link_to, new_page, expect_stored
):
    link = link_to()
    page = new_page()
    start_judging(page, link)
    page.evaluate("() => { window.fetch = () => new Promise(() => {}); }")
    for key in ("ArrowLeft", "Backspace", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.get_by_role("alert")).to_contain_text("2 answers are not saved yet")
    later = page.context.new_page()
    page.close()
    expect_stored("")
    later.goto(link + "?stop")
    expect(later.locator("main")).to_contain_text("You have answered 2 of 10")
    expect_stored("right left")


def test_a_tab_left_open_past_the_time_limit_keeps_its_answer(link_to, new_page, on_server):
    page = new_page()
    start_judging(page, link_to())
    on_server(lambda: expire(Task.objects.latest("pk")))
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_role("status")).to_contain_text("Your answer to pair 1 was kept")
    assert on_server(lambda: counted(this_campaign())) == 1


def lose_connection(page):
    page.route("**/judge/**", lambda route: route.abort())


def ticked(page):
    return [side for side in ("left", "right") if page.locator(f"#{side} .yours").is_visible()]


def test_a_stale_tab_ticks_what_is_stored_and_overwrites_nothing(link_to, new_page, expect_stored):
    link = link_to()
    page, other_device = new_page(), new_page()
    start_judging(page, link)
    other_tab = page.context.new_page()
    for stale in (other_tab, other_device):
        stale.goto(link)
    for key in ("ArrowLeft", "Backspace", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect_stored("right right")
    expect(other_tab.locator("#position")).to_have_text("Pair 3 of 10")
    expect(other_tab.get_by_role("status")).to_contain_text("this page has moved on")
    other_tab.close()

    press_to_go_on(other_device, "ArrowLeft")
    expect(other_device.get_by_role("status")).to_contain_text("already answered pair 1")
    expect(other_device.locator("#position")).to_have_text("Pair 3 of 10")
    for _ in range(2):
        other_device.keyboard.press("Backspace")
    assert ticked(other_device) == ["right"]
    expect_stored("right right")

    other_device.keyboard.press("ArrowLeft")  # a change to an answer that it has shown
    expect_stored("left right")
    for _ in range(2):
        page.keyboard.press("Backspace")
    expect(page.locator("#left .yours")).to_be_visible()
    assert ticked(page) == ["left"]


def test_an_offline_tab_changes_only_an_answer_that_it_has_shown(link_to, new_page, expect_stored):
    link = link_to()
    page, offline = new_page(), new_page()
    start_judging(page, link)
    page.keyboard.press("ArrowRight")
    expect_stored("right")
    offline.goto(link)
    offline.context.set_offline(True)
    page.keyboard.press("ArrowRight")
    expect_stored("right right")
    # It goes back and forth on pair 2, which it showed unanswered, and changes pair 1 twice over.
    for key in ("ArrowLeft", "Backspace", "ArrowRight", "Backspace", "ArrowLeft"):
        offline.keyboard.press(key)
    for key in ("Backspace", "Backspace", "ArrowLeft") * 2:
        offline.keyboard.press(key)

    offline.context.set_offline(False)

    expect(offline.get_by_role("status")).to_contain_text("already answered pair 2")
    expect_stored("left right")


def test_answers_sent_after_the_time_limit_are_each_accounted_for(
    link_to, new_page, on_server, expect_stored
):
    page = new_page()
    start_judging(page, link_to())
    page.keyboard.press("ArrowLeft")
    expect_stored("left")
    lose_connection(page)
    for key in ("Backspace", "ArrowRight", "ArrowLeft", "Backspace", "ArrowRight", "Backspace"):
        page.keyboard.press(key)
    expect(page.locator("#right .waiting")).to_be_visible()
    assert ticked(page) == []
    on_server(lambda: expire(Task.objects.latest("pk")))
    page.unroute_all()
    notice = page.get_by_role("status")
    expect(notice).to_contain_text("Your change to pair 1 came too late and was not saved")
    expect(notice).to_contain_text("Your answer to pair 2 was kept")
    expect_stored("left right")


def test_a_new_link_sends_the_answers_that_the_replaced_one_could_not(
    site, link_to, new_page, on_server, expect_stored
):
    def new_link():
        ann = this_campaign().assessors.get()
        replace_link(assessor=ann)
        return site.url + ann.get_absolute_url()

    page = new_page()
    start_judging(page, link_to())
    lose_connection(page)
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowRight")
    link = on_server(new_link)
    page.unroute_all()
    for _ in range(2):
        expect(page.get_by_role("alert")).to_contain_text("no longer works, so 2 answers are not")
        page.reload()
    expect_stored("")
    page.goto(link)
    expect_stored("left right")
    expect(page.locator("#position")).to_have_text("Pair 3 of 10")


def test_without_the_server_instructions_open_and_other_pages_wait(link_to, new_page, on_server):
    link = link_to(["one", "two"])
    page, without_script = new_page(), new_page(java_script_enabled=False)
    start_judging(page, link)
    without_script.goto(link)
    for each in (without_script, page):
        lose_connection(each)
        each.get_by_role("link", name="Instructions").click()
        expect(each.get_by_text("You will see a question")).to_be_visible()
        each.keyboard.press("ArrowLeft")  # must not answer the pair, which is hidden
        each.get_by_role("link", name="Back to judging").click()
        expect(each.locator("[data-query]")).to_be_visible()
    page.get_by_role("link", name="Stop").click()
    expect(page.get_by_role("alert")).to_contain_text("The server is not responding. Nothing")
    page.unroute_all()
    expect(page.locator("main")).to_contain_text("You have answered 0 of 1")

    page.wait_for_load_state()
    lose_connection(page)
    page.get_by_role("button", name="Submit and stop").click()
    expect(page.get_by_role("alert")).to_contain_text("The server is not responding. Nothing")
    page.unroute_all()
    expect(page.get_by_role("status")).to_contain_text("Your answers are saved")
    assert on_server(lambda: Task.objects.latest("pk").ended_at)


@pytest.mark.parametrize("script", [True, False])
def test_text_appears_as_typed_with_or_without_javascript(link_to, new_page, on_server, script):
    texts = ["x<y and y>z", "<script>alert(1)</script> &amp;  <b>z</b>", "</div><!-- {{ x }} 😀"]
    query = "is <i>x</i> < z & amp?"
    page = new_page(java_script_enabled=script)
    page.goto(link_to(texts, query))
    page.get_by_role("button").click()
    shown = set()
    for position in (1, 2, 3):
        expect(page.locator("#position")).to_have_text(f"Pair {position} of 3")
        assert page.locator("[data-query]").inner_text() == query
        shown.update(page.locator("[data-side]").all_inner_texts())
        page.locator('[name="choice"][value="left"]').click()
    assert shown == set(texts)
    page.get_by_role("button", name="Submit and continue").click()
    expect(page.get_by_role("heading")).to_have_text("Preparing the next pairs")
    on_server(lambda: advance_campaign(this_campaign()))
    expect(page.get_by_role("heading")).to_have_text("All done")


def test_the_next_task_starts_without_a_click_once_its_round_is_ready(link_to, new_page, on_server):
    page = new_page()
    start_judging(page, link_to(["one", "two", "three", "four"], selector="select"))
    for _ in range(int(page.locator("#progress").get_attribute("max"))):
        page.keyboard.press("ArrowLeft")
    page.get_by_role("button", name="Submit and continue").click()
    expect(page.get_by_role("heading")).to_have_text("Preparing the next pairs")
    expect(page.locator("form")).to_have_count(0)
    check = page.wait_for_event("requestfinished", lambda sent: sent.resource_type == "fetch")
    assert check.all_headers()["priority"] == "u=7"
    on_server(lambda: advance_campaign(this_campaign()))
    expect(page.locator("#position")).to_contain_text("Pair 1 of")


def test_no_task_starts_by_itself_after_a_long_wait(link_to, new_page, on_server):
    """The assessor may have left, and their task would reserve pairs that nobody answers."""
    page = new_page()
    page.goto(link_to())
    on_server(lambda: set_paused(campaign=this_campaign(), paused=True))
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("heading")).to_have_text("Judging is paused")
    on_server(lambda: set_paused(campaign=this_campaign(), paused=False))
    expect(page.get_by_role("button", name="Start")).to_be_visible()
    expect(page.locator("[data-wants-task]")).to_have_count(0)
    assert on_server(lambda: this_campaign().assessors.get().open_task()) is None


def test_a_page_that_has_waited_long_checks_only_every_half_minute(link_to, new_page, on_server):
    page, link = new_page(), link_to()
    on_server(lambda: set_paused(campaign=this_campaign(), paused=True))
    page.add_init_script(
        """window.pauses = [];
        performance.now = () => pauses.length < 10 ? 0 : pauses.length < 11 ? 70000 : 9e5;
        window.setTimeout = (then, ms) => pauses.push(ms) < 16 && then();"""
    )
    page.goto(link)
    page.wait_for_function("() => pauses.length === 16")
    assert page.evaluate("pauses")[9:] == [5000, 7000, 10500, 15750, 23625, 30000, 30000]


def test_the_buttons_never_leave_the_screen(link_to, new_page):
    link = link_to(["many words " * 3000, "w" * 5000], "a long question " * 100)
    start_judging(new_page(), link)
    zoomed = {"width": 320, "height": 256}
    for viewport in (
        DESKTOP,
        PHONE,
        {"width": 320, "height": 500},
        {"width": 844, "height": 390},
        zoomed,
    ):
        page = new_page(viewport)
        page.goto(link)
        for _ in range(6):
            assert page.locator("[data-query]").evaluate("e => e.scrollHeight <= e.clientHeight")
            for button in page.locator('[name="choice"]').all():
                expect(button).to_be_in_viewport(ratio=1)
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
            assert page.locator('[data-side="right"]').bounding_box()["height"] > 100
            page.get_by_role("button", name="larger text").click()
    page = new_page()
    page.goto(link)
    page.keyboard.press("ArrowDown")
    assert all(pane.evaluate("e => e.scrollTop") > 0 for pane in page.locator("[data-side]").all())


def test_display_choices_apply_and_are_remembered(link_to, new_page, expect_stored):
    page = new_page(color_scheme="light")
    start_judging(page, link_to(["cats purr", "a cat sleeps"], "why do cats purr"))
    assert sorted(page.locator("mark").all_inner_texts()) == ["cat", "cats", "purr"]

    def looks():
        wanted = (("mark", "backgroundColor"), ("[data-side]", "fontSize"), ("body", "color"))
        return [page.locator(s).first.evaluate(f"e => getComputedStyle(e).{p}") for s, p in wanted]

    before = looks()
    for name in ("Highlight", "larger text", "Dark"):
        page.get_by_role("button", name=name).click()
    after = looks()
    assert after[0] == "rgba(0, 0, 0, 0)"
    assert all(old != new for old, new in zip(before, after, strict=True))
    page.reload()
    assert looks() == after
    expect(page.get_by_role("button", name="Dark")).to_have_attribute("aria-pressed", "true")
    expect_stored("")


def test_ties_comments_and_reports_are_ticked_once_stored_and_wait_for_the_server(
    link_to, new_page, on_server, expect_stored
):
    def comments():
        return list(Task.objects.latest("pk").slots.values_list("comment", flat=True))[:3]

    page = new_page()
    start_judging(page, link_to(ties=True))
    page.keyboard.press("c")
    page.keyboard.type("exce")
    for key in ("ArrowLeft", "ArrowRight", "Backspace", "Enter"):
        page.keyboard.press(key)
    page.reload()
    expect(page.locator("#position")).to_have_text("Pair 1 of 10")
    for key in ("e", "x", "ArrowLeft"):
        page.keyboard.press(key)
    expect_stored("equal bad left")
    assert on_server(comments) == ["exc", "", ""]

    page.context.set_offline(True)
    for key in ("Backspace", "Backspace", "Backspace"):
        page.keyboard.press(key)
    for tick in ("#equal .yours", "#comment .yours"):
        expect(page.locator(tick)).to_be_visible()
    page.get_by_role("link", name="Next").click()
    expect(page.locator("#position")).to_have_text("Pair 2 of 10")
    for key in ("c", "n", "o", "Escape"):
        page.keyboard.press(key)
    expect(page.locator("#comment summary")).to_have_text(
        "Comment (not saved yet)", use_inner_text=True
    )
    for position in (3, 4):
        page.keyboard.press("Enter")
        expect(page.locator("#position")).to_have_text(f"Pair {position} of 10")
    broken = sides(page)
    page.get_by_text("This is broken", exact=False).locator("visible=true").click()
    page.keyboard.type("empty text")
    page.get_by_role("button", name="Report as broken").click()
    expect(page.locator("#position")).to_have_text("Pair 5 of 10")

    page.context.set_offline(False)
    expect(page.get_by_role("status")).to_contain_text("The pair has left your task")
    assert set(sides(page)) != set(broken)
    assert on_server(comments) == ["exc", "no", ""]
    assert on_server(lambda: Problem.objects.latest("pk").comment) == "empty text"
    expect_stored("equal bad left")


def test_an_open_page_follows_a_correction_and_keeps_the_answer_that_was_on_its_way(
    link_to, new_page, on_server, expect_stored
):
    def correct(question, **which):
        with changing(campaign := this_campaign()):
            campaign.topics.update(text=question)
            renew_tokens(Slot.objects.filter(pair__topic__campaign=campaign, **which))

    page = new_page()
    start_judging(page, link_to())
    page.context.set_offline(True)
    page.keyboard.press("ArrowLeft")
    on_server(correct, "second")
    page.context.set_offline(False)
    expect(page.get_by_role("status")).to_contain_text("has been corrected or replaced")
    expect(page.locator("[data-query]")).to_have_text("second")
    expect_stored("left")

    page.keyboard.press("c")
    page.keyboard.type("kept")
    on_server(correct, "third")
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("[data-query]")).to_have_text("third")
    expect(page.locator('[name="comment"]')).to_have_value("kept")

    # A change to a later pair leaves the pair on the screen alone, and shows at the next step.
    on_server(lambda: correct("fourth", position=4))
    page.get_by_role("button", name="B is better").click()
    expect_stored("left right")
    expect(page.locator("#position")).to_have_text("Pair 3 of 10")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("[data-query]")).to_have_text("fourth")
    expect_stored("left right left")


def test_a_waiting_page_offers_a_task_once_the_budget_is_raised(link_to, new_page, on_server):
    page = new_page()
    start_judging(page, link_to(budget=1))
    press_to_go_on(page, "ArrowLeft")
    press_to_go_on(page)
    on_server(lambda: advance_campaign(this_campaign()))
    expect(page.get_by_role("heading")).to_have_text("No more pairs for now")
    on_server(lambda: set_budget(this_campaign(), 20))
    expect(page.get_by_role("heading")).to_have_text("Ready for another task?")


def test_markdown_and_arabic_fit_a_phone_which_shows_that_there_is_more(link_to, new_page):
    table = "|" + "column|" * 12 + "\n" + "|-:" * 12 + "|\n" + "|1" * 12 + "|"
    texts = [f"# Cats\n{table}\n\n```\n{'code ' * 60}\n```\n![cat](/cat.png)", "iPhone هو هاتف ذكي"]
    page = new_page(PHONE)
    question = "Why do cats purr when they are asleep? " * 3 + "\nA long narrative." * 30
    start_judging(page, link_to(texts, question, markdown=True, ties=True))
    arabic, tabled = (page.locator("[data-side]", has_text=text) for text in ("iPhone", "Cats"))
    expect(arabic).to_have_css("direction", "rtl")
    assert tabled.evaluate("e => e.scrollWidth <= e.clientWidth")
    expect(page.locator("img")).to_have_count(0)
    for control in page.locator(".bar :is(a, button):visible, summary").all():
        assert control.bounding_box()["height"] >= 44
    for _ in range(5):
        page.get_by_role("button", name="larger text").click()
    expect(page.locator("#reading.has-more .detail.has-more")).to_have_count(1)
    page.keyboard.press("c")
    assert list(faults_of(page, "markdown")) == []
