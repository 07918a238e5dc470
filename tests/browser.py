"""Chromium for the tests of the live page, installed at first use where none is on the PATH."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

SHELL = "chromium-headless-shell"  # it opens a page in a quarter of a whole browser's time
NAMES = (SHELL, "chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
SIZES = {"desktop": (1280, 800), "short": (900, 420), "phone": (360, 740)}

# The texts of visible elements that stick out sideways, of themselves or of the window.
_CUT_OFF = """() => [...document.querySelectorAll("td, th, li, button, p, label, .name")]
  .filter((each) => each.checkVisibility())
  .filter((each) => each.scrollWidth > each.clientWidth + 1
    || each.getBoundingClientRect().right > innerWidth)
  .map((each) => each.textContent)"""


def chromium() -> str | None:
    """Its path, or None for Playwright's own."""
    if found := next(filter(None, map(shutil.which, NAMES)), None):
        return found
    if os.geteuid() == 0 and shutil.which("apt-get"):  # as in CI
        environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        for words in ("update", f"install --yes --no-install-recommends {SHELL} fonts-dejavu-core"):
            subprocess.run(["apt-get", "-qq", *words.split()], check=True, env=environment)
        return shutil.which(SHELL)
    subprocess.run([sys.executable, "-m", "playwright", "install", SHELL], check=True)
    return None


@contextmanager
def browser():
    path = chromium()
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=[*QUIET, "--disable-gpu"])
        yield launched
        launched.close()


def resize(page, size: str) -> None:
    page.set_viewport_size(dict(zip(("width", "height"), SIZES[size], strict=True)))
    next_frames(page)


def next_frames(page) -> None:
    """Waits until what has been asked of the page is drawn."""
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def cut_off(page) -> list[str]:
    return page.evaluate(_CUT_OFF)


if __name__ == "__main__":
    chromium()
