import pytest

from tests.host.gateway import rig

# The browser itself notes each request that is refused, or finds the gateway away.
_NO_FAULT = ("WebSocket connection to", "Failed to load resource")


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    return rig.record(tmp_path_factory.mktemp("recorded"), "frugal")


@pytest.fixture
def cable(tmp_path):
    cable = rig.Cable(tmp_path / "port")
    yield cable
    cable.unplug()


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def launch(log):
    """Starts `swarmtrack ...`, and ends what is still running after the test."""
    processes = []

    def launch(*arguments, **options):
        processes.append(rig.start(*arguments, **{"log": log} | options))
        return processes[-1]

    yield launch
    for process in processes:
        process.kill()
        process.join()


@pytest.fixture
def start_gateway(launch, recorded, cable, out):
    def start(*more, site=recorded.site_file, **options):
        return launch("gateway", cable.path, "--site", site, "--out", out, *more, **options)

    return start


@pytest.fixture(scope="module")
def chromium():
    """Not for the session, since Playwright keeps an event loop running in this thread."""
    from playwright.sync_api import expect

    from tests.browser import browser

    expect.set_options(timeout=1000 * rig.GIVE_UP_S)
    with browser() as launched:
        yield launched


def _watched_page(chromium, size, **options):
    from tests.browser import resize

    context = chromium.new_context(locale="en-GB", timezone_id="UTC", **options)
    page, errors = context.new_page(), []
    page.set_default_timeout(1000 * rig.GIVE_UP_S)
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error.stack))
    resize(page, size)
    yield page
    context.close()
    assert [error for error in errors if not error.startswith(_NO_FAULT)] == []


@pytest.fixture
def page(chromium):
    yield from _watched_page(chromium, "desktop")


@pytest.fixture
def phone(chromium):
    yield from _watched_page(chromium, "phone", has_touch=True, color_scheme="dark")
