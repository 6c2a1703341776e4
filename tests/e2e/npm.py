"""Installs the packages that tests use from npm."""
import shutil
import subprocess
from pathlib import Path

from harness import ROOT


def installed_copy(name, into):
    """A copy of the tests' folder `name`, within `into`, with the packages of its lock file."""
    folder = shutil.copytree(Path(__file__).parent / name, into / name, ignore=shutil.ignore_patterns("node_modules"))
    if not shutil.which("npm"):  # Debian has it apart from Node.js, and other builds of Node.js conflict with that.
        subprocess.run([ROOT / "tools/packages", "npm"], check=True)
    # `npm ci` would want every platform's build of a native package in the lock file.
    subprocess.run(["npm", "install", "--prefer-offline", "--ignore-scripts", "--no-audit"], cwd=folder, check=True)
    return folder
