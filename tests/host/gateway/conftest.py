import pytest

from tests.host.gateway import rig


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
