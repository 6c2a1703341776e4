"""Installs programs that Debian lacks from conda-forge, for the tests and the benchmark."""
import fcntl
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

ANALYSIS_PACKAGES = "python=3.12", "pyarrow", "polars", "pandas"


class NoMicromamba(RuntimeError):
    """Nothing can be installed from conda-forge on this machine."""


def install(*packages: str) -> Path:
    """The `bin` folder of an environment that has `packages`. It is made once, and kept in the user's cache."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "weft" / "conda-forge"
    folder = cache / hashlib.sha256(" ".join(sorted(packages)).encode()).hexdigest()[:12]
    finished = folder / "finished"
    cache.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Tests run side by side.
        if not finished.exists():
            if not shutil.which("micromamba"):
                raise NoMicromamba(f"micromamba is needed to install {', '.join(packages)} from conda-forge")
            shutil.rmtree(folder, ignore_errors=True)
            subprocess.run(["micromamba", "create", "--yes", "--quiet", "--prefix", folder, "--override-channels",
                            "--channel", "conda-forge", *packages], check=True)
            finished.touch()
    return folder / "bin"
