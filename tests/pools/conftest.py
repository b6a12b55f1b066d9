import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from simcore.cli import main


@pytest.fixture
def data():
    """A folder of other people's real files, which are no part of the project."""
    folder = os.environ.get("SIMCORE_TEST_DATA")
    if not folder or not Path(folder, "pools").is_dir():
        pytest.skip("SIMCORE_TEST_DATA does not name a folder of real data")
    return Path(folder)


@pytest.fixture
def write(tmp_path):
    """Write text, bytes or a list of JSON lines to a file, and give its path."""

    def write(content, name="pool.txt"):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def run():
    """Run the command line. An error that it does not turn into a message fails the test."""
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
