"""Checking a page in the browser for accessibility faults, and taking its screenshots."""

import os
from functools import cache
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe

from tests.browser.pages import DESKTOP, PHONE

_WCAG = {"type": "tag", "values": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]}
# A theme changes nothing but colours.
_WCAG_ON_COLOUR = {"type": "rule", "values": ["color-contrast", "link-in-text-block"]}

# Axe.run is not used, because it loads its script each time and also returns every passed check.
_VIOLATIONS = """async ([runOnly, elements]) => {
    if (!elements.length) return [];
    const { violations } = await axe.run(elements, { runOnly, resultTypes: ["violations"] });
    return violations.flatMap(({ id, nodes }) =>
        nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`));
}"""
# This waits for the theme. The first call for a theme returns the whole page. The next returns the
# elements that have changed in a way that a rule can notice: whether they show or scroll, their
# colours, or their text size.
_UNCHECKED = """async ([checked, theme]) => {
    const deadline = performance.now() + 20_000;
    while (document.documentElement.dataset.dark !== String(theme === "dark")) {
        if (performance.now() > deadline) throw new Error(`The page did not turn ${theme}.`);
        await new Promise((resolve) => setTimeout(resolve, 10));
    }
    const looks = new Map([...document.querySelectorAll("*")].map((element) => {
        const style = getComputedStyle(element);
        return [element, [
            element.checkVisibility(), style.visibility, style.clipPath, style.textDecorationLine,
            element.scrollWidth > element.clientWidth && style.overflowX !== "visible",
            element.scrollHeight > element.clientHeight && style.overflowY !== "visible",
            style.color, style.background, style.opacity,
            parseFloat(style.fontSize) >= (style.fontWeight < 700 ? 24 : 56 / 3),
        ].join()];
    }));
    const earlier = checked[theme];
    checked[theme] = looks;
    if (!earlier) return [document.documentElement];
    const isNew = (each) => each && looks.get(each) !== earlier.get(each);
    // Axe checks all that is inside an element. Hiding an element can leave its parent unnamed.
    const outermost = [...looks.keys()].filter((each) => isNew(each) && !isNew(each.parentElement));
    return outermost.map((each) => (each.checkVisibility() ? each : each.parentElement));
}"""
_axe_loader = cache(lambda: f"window.loadAxe = () => {{ {Axe().axe_script}\n}}; null")


def faults_of(page, name):
    """Yield the page's faults at desktop and phone size, in the dark and the light theme.

    At phone size, only what differs from the desktop is checked again. If PREFBEST_SCREENSHOTS
    names a folder, a screenshot of each of the four is saved there.
    """
    page.wait_for_load_state()
    if not page.evaluate("'loadAxe' in window"):
        page.evaluate(_axe_loader())
        page.add_init_script(_axe_loader())  # which Chromium compiles once for all later pages
    page.evaluate("() => { if (!window.axe) loadAxe(); }")
    checked = page.evaluate_handle("({})")
    for size, viewport in (("desktop", DESKTOP), ("phone", PHONE)):
        page.set_viewport_size(viewport)
        for theme, rules in (("dark", _WCAG_ON_COLOUR), ("light", _WCAG)):
            page.emulate_media(color_scheme=theme)
            elements = page.evaluate_handle(_UNCHECKED, [checked, theme])
            if folder := os.environ.get("PREFBEST_SCREENSHOTS"):
                page.screenshot(path=Path(folder, f"{name}-{size}-{theme}.png"), full_page=True)
            for violation in page.evaluate(_VIOLATIONS, [rules, elements]):
                yield f"{name}, {size}, {theme}: {violation}"
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            yield f"{name} scrolls sideways on a {size}"
    page.set_viewport_size(DESKTOP)
