"""Real Chromium, and `nextmove review` in a process of its own."""

import json
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser
        browser.close()


@contextmanager
def watched(browser, **options):
    """A browser context in which a console error, a dialog or a request to another machine fails the test."""
    context, troubles = browser.new_context(**options), []

    def route(asked):
        if asked.request.url.startswith(("http://127.0.0.1:", "file:")):
            return asked.continue_()
        troubles.append(asked.request.url)
        return asked.abort()

    context.route(lambda url: not url.startswith("http://127.0.0.1:"), route)
    context.on("console", lambda said: said.type in ("error", "warning") and troubles.append(said.text))
    context.on("weberror", lambda error: troubles.append(error.error))
    context.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
    try:
        yield context
    finally:
        context.close()
    assert not troubles, troubles


@contextmanager
def reviewing(workspace, *flags):
    """Yields the process, with the page's address as its `url`."""
    command = [sys.executable, "-m", "nextmove", "review", "--json", "-w", workspace, *flags]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as server:
        try:
            server.url = json.loads(server.stdout.readline())["url"]
            yield server
        finally:
            server.send_signal(signal.SIGTERM)
