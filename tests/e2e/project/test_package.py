"""What cpack and `cmake --install` produce. packaging/check/run installs the package in a clean system."""
import os
import re
import shutil
import subprocess

import pytest
from harness import BIN, ROOT, SANITIZED

BUILD = BIN.parent
JOBS = ("backup", "archive")
PROGRAM_FILES = {"bin/weftd", "bin/weft", "lib/systemd/system/weft.service", "lib/systemd/system/weft.socket",
                 "lib/systemd/system/weft-clock.service", "lib/sysusers.d/weft.conf", "lib/sysctl.d/60-weft.conf",
                 "share/man/man1/weft.1.gz", "share/man/man8/weftd.8.gz",
                 *(f"lib/systemd/system/weft-{job}.{kind}" for job in JOBS for kind in ("service", "timer"))}
SETTINGS = ["weft.toml", *(f"{job}.env" for job in JOBS)]

pytestmark = pytest.mark.skipif(SANITIZED, reason="only release builds are packaged")


def output(*command, **env):
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | env)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_in(folder):
    """Less the documentation, which has its own assertions."""
    names = {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}
    return {name for name in names if "share/doc/" not in name}


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    output("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    [package] = folder.glob("*.deb")
    return package


@pytest.fixture(scope="module")
def unpacked(deb):
    output("dpkg-deb", "--raw-extract", deb, deb.parent / "root")
    return deb.parent / "root"


def test_the_package_holds_the_programs_units_settings_and_manuals(deb, unpacked):
    control = {f"DEBIAN/{name}" for name in ("control", "conffiles", "md5sums", "postinst", "prerm", "postrm")}
    settings = [f"etc/weft/{name}" for name in SETTINGS]
    assert files_in(unpacked) == {f"usr/{name}" for name in PROGRAM_FILES} | set(settings) | control
    assert (unpacked / "usr/share/doc/weft/docs/install.md").is_file()
    assert (unpacked / "DEBIAN/conffiles").read_text().split() == [f"/{name}" for name in settings]
    for line in output("dpkg-deb", "--contents", deb).splitlines():
        mode, owner, *_, name = line.split()
        assert (mode, owner) == ("drwxr-xr-x" if name.endswith("/") else "-rwxr-xr-x" if "/bin/" in name
                                 else "-rw-------" if name.endswith(".env") else "-rw-r--r--", "root/root"), name


def test_the_service_waits_for_the_clock_but_never_without_end():
    def words(unit, key):
        return " ".join(re.findall(rf"^{key}=(.*)", (ROOT / "systemd" / unit).read_text(), re.MULTILINE)).split()

    assert "weft-clock.service" in set(words("weft.service", "Wants")) & set(words("weft.service", "After"))
    assert "time-sync.target" not in words("weft.service", "After") + words("weft-clock.service", "After")
    assert words("weft-clock.service", "ExecStart")[0] == "-timeout"
    output("systemd-analyze", "verify", "--man=no", ROOT / "systemd/weft-clock.service")


@pytest.mark.parametrize("job", JOBS)
def test_a_timer_is_left_off_and_its_service_runs_once_it_has_a_destination(unpacked, weftd, tmp_path, job):
    units = unpacked / "usr/lib/systemd/system"
    assert job not in (unpacked / "DEBIAN/postinst").read_text()
    assert "[Install]" not in (units / f"weft-{job}.service").read_text()
    service = (units / f"weft-{job}.service").read_text()
    (tmp_path / f"weft-{job}.service").write_text(service.replace("ExecStart=weft", f"ExecStart={BIN}/weft"))
    output("systemd-analyze", "verify", "--man=no", shutil.copy(units / f"weft-{job}.timer", tmp_path))

    weftd.write("m v=1")
    assert re.search("^#DESTINATION=", (unpacked / re.search("EnvironmentFile=/(.*)", service)[1]).read_text(), re.M)
    for destination, code in ("", 2), (str(tmp_path / "my copy"), 0):
        command = re.search("ExecStart=weft (.*)", service)[1]
        words = [word.replace("${DESTINATION}", destination) for word in command.split()]
        assert weftd.client(*words).returncode == code
    assert any((tmp_path / "my copy").iterdir())


def test_the_packaged_programs_run_and_agree_with_its_version(deb, unpacked):
    version = output("dpkg-deb", "--field", deb, "Version").strip()
    for program in ("weftd", "weft"):
        assert output(unpacked / "usr/bin" / program, "--version") == f"{program} {version}\n"
    output(unpacked / "usr/bin/weftd", "--config", unpacked / "etc/weft/weft.toml", "--check-config")


def test_it_depends_on_libraries_and_time_zones_but_on_nothing_that_is_built_in(deb):
    names = set(re.findall(r"(?:^|, )([^ ,\n]+)", output("dpkg-deb", "--field", deb, "Depends")))
    assert {"libc6", "libstdc++6", "libzstd1", "tzdata"} <= names
    assert not [name for name in names if name.endswith("-dev") or "dygraphs" in name]


@pytest.mark.parametrize("page, words", [("man8/weftd.8.gz", ["--check-config", "SIGHUP"]),
                                         ("man1/weft.1.gz", ["weft import", "--time-format FORMAT", "WEFT_TOKEN",
                                                             "weft archive", "AWS_ENDPOINT_URL"])])
def test_manual_pages_render_with_the_programs_options(unpacked, page, words):
    done = subprocess.run(["man", "--warnings", "--local-file", unpacked / "usr/share/man" / page], text=True,
                          capture_output=True, env=os.environ | {"LC_ALL": "C", "MANWIDTH": "100"})
    assert (done.returncode, done.stderr) == (0, "")
    assert [word for word in words if word not in done.stdout] == [] and not re.search("@[A-Z]+@", done.stdout)


@pytest.mark.parametrize("prefix, settings", [("usr/local", "etc"), ("opt/weft", "opt/weft/etc")])
def test_cmake_installs_the_same_files_and_never_replaces_settings(tmp_path, prefix, settings):
    def install():
        output("cmake", "--install", BUILD, "--prefix", "/" + prefix, DESTDIR=str(tmp_path))

    install()
    file = tmp_path / settings / "weft/weft.toml"
    assert files_in(tmp_path) == {f"{prefix}/{name}" for name in PROGRAM_FILES} | {
        f"{settings}/weft/{name}" for name in SETTINGS}
    assert file.read_text() == (ROOT / "config/weft.toml").read_text()
    file.write_text('memory = "1GiB"')
    install()
    assert file.read_text() == 'memory = "1GiB"'
