import shutil

import pytest

from tests.remote.servers import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(folder := tmp_path_factory.mktemp("server")) as started:
        yield started
    shutil.rmtree(folder, ignore_errors=True)  # it holds the whole toolchain
