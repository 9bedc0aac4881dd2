"""`lanewise cache`: list, prune, clear and warm."""

import os
import shutil
from pathlib import Path

import pytest

CPU = ["--device", "cpu"]


def test_list_describes_each_entry(project, lanewise):
    assert project.entries() == []
    assert not project.cache.exists()
    project.run(*CPU, "--no-fuse")
    code = [entry for entry in project.entries() if entry["format"] == "cpu_object"]
    assert sorted(entry["kernels"] for entry in code) == [["fill"], ["twice"]]
    for entry in code:
        assert (entry["optimization"], entry["use_count"], entry["values"]) == ("O3", 1, {})
        assert entry["size_bytes"] == Path(entry["path"]).stat().st_size
        assert entry["compiled_at"] <= entry["last_used"]
        assert entry["key"][:8] in lanewise("cache", "list").stdout


def test_prune_and_clear_delete_only_our_entries(project, lanewise):
    project.run()
    names = ["notes.txt", "entries/notes.lwc", f"entries/{'g' * 32}.lwc", f"{'a' * 32}.lwc"]
    foreign = [project.cache / name for name in names]
    abandoned = project.cache / f"entries/{'a' * 32}.lwc-draft"
    for path in [*foreign, abandoned]:
        path.write_text("text")
        os.utime(path, (0, 0))
    before = project.entries()
    lanewise("cache", "prune", "--unused-days", "1", "--older-than-days", "0.5")
    assert project.entries() == before
    lanewise("cache", "prune", "--max-bytes", sum(entry["size_bytes"] for entry in before) - 1)
    assert project.entries() == before[:-1]
    lanewise("cache", "clear")
    assert project.files() == sorted(foreign)


def test_warm_takes_jobs_and_profiles(project, lanewise, device):
    profile = project.root / "profile.json"
    project.run(*device, "--profile", profile)
    for file in [project.job, profile]:
        lanewise("cache", "clear")
        assert "[1/" in lanewise("cache", "warm", file, *device).stdout
        assert all(entry["pinned"] for entry in project.entries())
        assert project.run(*device)["compiles"] == 0


def test_warm_compiles_for_an_absent_gpu(project, lanewise):
    output = lanewise("cache", "warm", project.job, "--device", "sm_86").stdout
    [code] = [entry for entry in project.entries() if entry["target"] == "sm_86"]
    if code["format"] == "cubin":
        assert (code["registers"] > 0, code["spill_bytes"]) == (True, 0)
    else:
        assert (code["format"], "PTX" in output) == ("ptx", True)
    assert "absent" in lanewise("run", project.job, "--device", "sm_86", status=2).stderr


def test_without_nvjitlink_ptx_is_stored_and_finished_later(project, lanewise):
    broken = project.root / "toolkit/lib64/libnvJitLink.so.13"
    broken.parent.mkdir(parents=True)
    broken.touch()
    warm = ["cache", "warm", project.job, "--device", "sm_90"]
    assert "PTX" in lanewise(*warm, env=os.environ | {"CUDA_HOME": str(broken.parents[1])}).stdout
    assert {entry["format"] for entry in project.entries()} == {"ir", "data", "ptx"}
    output = lanewise(*warm).stdout
    if "PTX" in output:
        pytest.skip("no nvJitLink")
    assert "\n1 compiles" in output  # only the assembler


def test_a_profile_of_the_first_release_still_warms(project, lanewise):
    profile = shutil.copy(Path(__file__).with_name("profile_version_1.json"), project.job.parent)
    assert "another build" in lanewise("cache", "warm", profile, *CPU).stderr
    assert project.run(*CPU, "--no-fuse")["compiles"] == 1  # the graph's analysis


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "parse error"),
        ("{}", "lanewise_profile"),
        ('{"lanewise_profile": 2}', "later release"),
    ],
)
def test_a_bad_profile_is_named(project, lanewise, text, cause):
    (project.root / "bad.json").write_text(text)
    error = lanewise("cache", "warm", project.root / "bad.json", *CPU, status=2).stderr
    assert "bad.json" in error
    assert cause in error


@pytest.mark.parametrize(
    "words",
    [[], ["prune"], ["prune", "--max-bytes", "-1"], ["prune", "--unused-days", "nan"], ["warm"]],
)
def test_a_bad_command_removes_nothing(project, lanewise, words):
    project.run()
    before = project.files()
    lanewise("cache", *words, status=2)
    assert project.files() == before
