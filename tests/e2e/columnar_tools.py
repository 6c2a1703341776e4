"""Fixtures that run the real readers and writers of Arrow and Parquet, whose scripts are in columnar_peers/."""
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from conda_forge import ANALYSIS_PACKAGES
from npm import installed_copy


def exact_number(marked):
    [(kind, digits)] = marked.items()
    return {"int": int, "float": float}[kind](digits)


def run_peer(command, *arguments, **options):
    """What it prints, as JSON."""
    printed = subprocess.run([*command, *arguments], stdout=subprocess.PIPE, check=True, **options).stdout
    return json.loads(printed or "null", object_hook=exact_number)


@pytest.fixture(scope="session")
def node_peers(tmp_path_factory):
    """Gives the command for a script that uses DuckDB and Arrow for JavaScript."""
    folder = installed_copy("columnar_peers", tmp_path_factory.mktemp("npm"))
    yield lambda name: ["node", folder / f"{name}.js"]
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def python_peers(conda_forge):
    """Gives the command for a script that uses pyarrow, pandas and polars."""
    python = conda_forge(*ANALYSIS_PACKAGES) / "python"
    return lambda name: [python, Path(__file__).with_name("columnar_peers") / f"{name}.py"]
