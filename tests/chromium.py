"""Finds Chromium. Run as a module, it has Playwright fetch one if there is none."""

import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright


def find_chromium(playwright):
    names = ("chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path)
    return next((Path(path) for name in names if (path := shutil.which(name))), None)


if __name__ == "__main__":
    with sync_playwright() as playwright:
        found = find_chromium(playwright)
    if not found and subprocess.call([sys.executable, "-m", "playwright", "install", "chromium"]):
        print("No Chromium could be installed, so the browser tests will be skipped.")
