"""Chromium for the tests of the live page, installed at first use where none is on the PATH."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


def chromium() -> str | None:
    """Its path, or None for Playwright's own."""
    if found := next(filter(None, map(shutil.which, NAMES)), None):
        return found
    if os.geteuid() == 0 and shutil.which("apt-get"):  # as in CI
        environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        for words in ("update", "install --yes --no-install-recommends chromium fonts-dejavu-core"):
            subprocess.run(["apt-get", "-qq", *words.split()], check=True, env=environment)
        return shutil.which("chromium")
    subprocess.run([sys.executable, "-m", "playwright", "install", "chromium-headless-shell"], check=True)
    return None


@contextmanager
def browser():
    path = chromium()
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=[*QUIET, "--disable-gpu"])
        yield launched
        launched.close()


if __name__ == "__main__":
    chromium()
