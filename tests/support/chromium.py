"""Finds and starts Chromium. Run as a module, it has Playwright fetch one if there is none."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import Error, sync_playwright

# The headless shell is the same engine without windows, and opens a page in half the time.
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


def find_chromium(playwright):
    names = (*_PROGRAMS, playwright.chromium.executable_path)
    return next((Path(path) for name in names if (path := shutil.which(name))), None)


@contextmanager
def chromium():
    """A running browser. Without one, the test is skipped."""
    with sync_playwright() as playwright:
        path = find_chromium(playwright)
        if path is None:
            pytest.skip("Chromium is not installed")
        # `.ci/run` preloads a memory allocator, but Chromium has its own.
        env = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
        try:
            browser = playwright.chromium.launch(
                executable_path=path, env=env, args=["--disable-gpu"]
            )
        except Error as error:
            # Playwright's own download comes without the system libraries that it needs.
            pytest.skip(f"Chromium does not start: {error.message}")
        yield browser
        browser.close()


if __name__ == "__main__":
    with sync_playwright() as playwright:
        found = find_chromium(playwright)
    if not found and subprocess.call([sys.executable, "-m", "playwright", "install", "chromium"]):
        print("No Chromium could be installed, so the browser tests will be skipped.")
