import compileall
import fcntl

import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support import ROOT, Project  # noqa: E402


def pytest_sessionstart():
    # As pip does. Under PYTHONDONTWRITEBYTECODE, each of the tests' many builds would compile the plugin again.
    compileall.compile_dir(ROOT / "offload", quiet=1)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if (marker := item.get_closest_marker("sweep_of")) and item.callspec.id in marker.args:
            item.add_marker("sweep")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture(scope="session")
def built_once(tmp_path_factory, request):
    """`built_once(name, build)` gives a folder that `build(folder)` has filled, once for all of a run's workers."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if hasattr(request.config, "workerinput") else base

    def once(name, build):
        folder, done = base / name, base / f"{name}.done"
        with open(base / f"{name}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not done.exists():
                folder.mkdir(exist_ok=True)
                build(folder)
                done.touch()
        return folder

    return once
