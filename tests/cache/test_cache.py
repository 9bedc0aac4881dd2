"""The kernel cache, with real processes."""

import fcntl
import os
import resource
import shutil
import signal
import stat
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

CPU = ["--device", "cpu"]


def on_own_mount(script, folder):
    """A prefix that runs a command after `script` has changed the mounts that only it sees."""
    prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    prefix += [f'{script} && exec "$@"', folder]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode != 0:
        pytest.skip("mount namespaces are not allowed")
    return prefix


def is_locked(ledger):
    if not ledger.exists():
        return False
    with ledger.open("r+") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return True
    return False


@pytest.fixture
def stuck_compile(project, command):
    """A process in the middle of compiling the job: its header is a pipe with nothing in it yet."""
    header = project.job.with_name("value.h")
    header.unlink()
    os.mkfifo(header)
    # Opening it returns once the compiler has opened it too.
    with subprocess.Popen([command, "run", project.job, *CPU]) as process, header.open("w"):
        header.unlink()
        project.set_value(21)
        assert is_locked(project.cache / "entries/ledger")
        yield process
        process.kill()


@pytest.mark.parametrize("fusion", [[], ["--no-fuse"]])
def test_a_warm_start_compiles_nothing(project, target, fusion):
    cold, warm = project.run(*target, *fusion), project.run(*target, *fusion)
    assert cold["compiles"] > 0
    assert (warm["compiles"], warm["warnings"]) == (0, [])
    assert warm["cache"]["disk"]["hits"] == cold["cache"]["disk"]["misses"]
    assert warm["cache"]["disk"]["saved_ms"] > 0


def test_a_warm_start_never_starts_the_compiler_but_another_build_is_a_miss(project, command):
    installed = project.root / "installed"
    built = Path(shutil.which(command)).resolve().parents[1]
    compiler = "lib/lanewise/lanewise-compiler"
    (installed / compiler).parent.mkdir(parents=True)
    (installed / "bin").mkdir()
    for file in [built / "bin/lanewise", *built.glob("lib/liblanewise.so*")]:
        shutil.copy(file, installed / file.relative_to(built))
    project.run()
    words = [installed / "bin/lanewise", "run", project.job, *CPU]
    # The start of the file has its build id, and cannot be run.
    with (built / compiler).open("rb") as whole:
        (installed / compiler).write_bytes(whole.read(1 << 20))
    assert subprocess.run(words).returncode == 0
    shutil.copyfile(built / "bin/lanewise", installed / compiler)
    assert "cannot start" in subprocess.run(words, capture_output=True, text=True).stderr


def test_an_edit_is_seen_and_a_move_is_not(project):
    project.run()
    project.set_value(22)
    assert project.run()["compiles"] > 0
    project.job = project.job.parent.rename(project.root / "moved") / "job.toml"
    project.cache.rename(project.root / "moved cache")
    settings = os.environ | {"LANEWISE_CACHE_DIR": "moved cache"}
    assert project.run(env=settings, cwd=project.root)["compiles"] == 0


def test_an_edit_compiles_only_the_kernels_that_reach_it(project, target):
    cold = project.run(*target, "--no-fuse")["compiles"]
    source = project.job.with_name("kernel.cu")
    text = source.read_text()
    source.write_text("\n\n__device__ int unused(int x) { return x; }\n" + text)
    parse = project.run(*target, "--no-fuse")["compiles"]
    source.write_text("\n" + text.replace("2 * x[threadIdx.x]", "x[threadIdx.x] + 21"))
    assert (cold - parse, project.run(*target, "--no-fuse")["compiles"] - parse) == (2, 1)


def test_sixteen_cold_processes_compile_each_key_once(project, device):
    alone = project.run(*device)["compiles"]
    shutil.rmtree(project.cache)
    with ThreadPoolExecutor(16) as pool:
        reports = list(pool.map(lambda _: project.run(*device), range(16)))
    assert sum(report["compiles"] for report in reports) == alone
    assert [line for report in reports for line in report["warnings"]] == []
    assert {entry["use_count"] for entry in project.entries()} == {16}


def test_a_lock_dies_with_a_process_that_is_killed_while_compiling(project, stuck_compile):
    settings = os.environ | {"LANEWISE_CACHE_WAIT_MS": "1000000"}
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(project.run, env=settings)
        time.sleep(0.3)
        assert not waiting.done()
        stuck_compile.send_signal(signal.SIGKILL)
        assert waiting.result()["compiles"] > 0
    assert project.run()["compiles"] == 0


def test_the_wait_for_a_stuck_process_is_bounded(project, stuck_compile):
    assert project.run(env=os.environ | {"LANEWISE_CACHE_WAIT_MS": "100"})["compiles"] > 0
    assert stuck_compile.poll() is None


DAMAGE = {
    "empty": lambda data: b"",
    "truncated": lambda data: data[:-1],
    "flipped": lambda data: data[:-9] + bytes([data[-9] ^ 4]) + data[-8:],
    "zeroed": lambda data: bytes(len(data)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_entries_are_misses_and_are_repaired(project, device, damage):
    cold = project.run(*device)["compiles"]
    for path in project.files():
        path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert project.run(*device)["compiles"] == cold
    assert project.run(*device)["compiles"] == 0


def test_a_full_disk_warns_once(project):
    project.cache.mkdir()
    full = 'mount -t tmpfs -o size=4k,mode=700 none "$0" && echo > "$0/filler"'
    [warning] = project.run(prefix=on_own_mount(full, project.cache))["warnings"]
    assert "No space left" in warning


def test_a_failed_write_leaves_nothing_behind(project):
    report = project.run(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99)))
    assert len(report["warnings"]) == 1
    assert [path.name for path in project.files()] == ["ledger"]


def test_a_warmed_folder_serves_read_only(project, lanewise):
    lanewise("cache", "warm", project.job, *CPU)
    prefix = on_own_mount('mount --bind -o ro "$0" "$0"', project.cache)
    report = project.run(prefix=prefix)
    assert (report["compiles"], report["warnings"]) == (0, [])
    project.set_value(22)
    [warning] = project.run(prefix=prefix)["warnings"]
    assert "Read-only" in warning
    for words in [["clear"], ["warm", project.job, *CPU]]:
        assert "Read-only" in lanewise("cache", *words, prefix=prefix, status=2).stderr


def test_no_code_comes_from_a_folder_that_anyone_can_write(project):
    cold = project.run()["compiles"]
    project.cache.chmod(0o1777)
    report = project.run()
    assert report["compiles"] == cold
    [warning] = report["warnings"]
    assert "anyone can write" in warning


def test_the_default_folder_follows_xdg_and_is_private(project, monkeypatch):
    for name in ["LANEWISE_CACHE_DIR", "XDG_CACHE_HOME", "HOME"]:
        monkeypatch.delenv(name, raising=False)
    [warning] = project.run()["warnings"]
    assert "HOME" in warning
    monkeypatch.setenv("HOME", str(project.root))
    for xdg, folder in [("relative", ".cache"), (project.root / "xdg", "xdg")]:
        monkeypatch.setenv("XDG_CACHE_HOME", str(xdg))
        project.run(umask=0)
        assert stat.S_IMODE((project.root / folder / "lanewise").stat().st_mode) == 0o700
        assert project.run()["compiles"] == 0


def test_processes_run_while_others_evict_their_entries(project, lanewise, device):
    small = os.environ | {"LANEWISE_CACHE_MAX_BYTES": "6000"}
    with ThreadPoolExecutor(3) as pool:
        runs = [pool.submit(project.run, *device, env=small) for _ in range(6)]
        while not all(run.done() for run in runs):
            lanewise("cache", "clear")
    assert [line for run in runs for line in run.result()["warnings"]] == []


@pytest.mark.parametrize("name", ["LANEWISE_CACHE", "LANEWISE_CACHE_MAX_BYTES"])
def test_a_bad_setting_is_named(project, lanewise, name):
    assert (
        name in lanewise("run", project.job, *CPU, env=os.environ | {name: "1x"}, status=2).stderr
    )
