import json
import os
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner
from toy_server import ToyServer

from simcore.cli import main
from simcore.gen.grading.sandbox import Sandbox


@pytest.fixture(scope="session")
def published():
    if "SIMCORE_TEST_DATA" not in os.environ:
        pytest.skip("SIMCORE_TEST_DATA is not set")
    return Path(os.environ["SIMCORE_TEST_DATA"], "tasks")


@pytest.fixture(scope="session")
def sandbox():
    try:
        Sandbox().check()
    except ValueError as error:
        if os.environ.get("SIMCORE_TEST_SANDBOX"):
            raise
        pytest.skip(str(error))
    return Sandbox()


@pytest.fixture
def server():
    with ToyServer() as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def write(tmp_path):
    """Save text, or records as JSON Lines."""

    def save(content, name="task.jsonl"):
        text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        return tmp_path / name

    return save


@pytest.fixture
def colours(write):
    """Six queries for the toy server, which never says green."""
    gold = ["red", "blue", "red", "blue", "green", "red"]
    return write(
        [{"id": f"q{i}", "question": f"Colour {i}?", "answer": a} for i, a in enumerate(gold)]
    )


@pytest.fixture
def out(tmp_path):
    return tmp_path / "pool.parquet"


@pytest.fixture
def command():
    return lambda *words: CliRunner().invoke(main, [*map(str, words)], catch_exceptions=False)
