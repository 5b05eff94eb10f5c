import os
import runpy
from pathlib import Path

import pytest

os.environ.update(LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false", OPENAI_AGENTS_DISABLE_TRACING="1")


@pytest.fixture
def last_answers(capsys):
    """Runs an example, and gives its last two questions with their answers."""

    def run(name):
        runpy.run_path(str(Path(__file__).parents[2] / "examples" / name), run_name="__main__")
        return [line.strip() for line in capsys.readouterr().out.splitlines()[-4:]]

    return run
