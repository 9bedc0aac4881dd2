"""Runs clang-tidy on each source of a finished build, unless the same inputs have passed before.

A pass is an empty file in the user's cache folder, named by a hash of the tool, its settings, the
compile command and every file that the compiler read. Where the checkout lives plays no part.
"""

import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PASSES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lanewise-clang-tidy"
KEEP_SECONDS = 30 * 24 * 3600


@functools.cache
def output_of(*command: str) -> str:
    return subprocess.run(command, cwd=BUILD, check=True, capture_output=True, text=True).stdout


@functools.cache
def digest(name: str) -> str:
    with (BUILD / name).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def inputs_of(command: str) -> list[str]:
    """The files that Ninja saw a compile command read."""
    words = shlex.split(command)
    record = output_of("ninja", "-t", "deps", words[words.index("-o") + 1])
    names = [line.strip() for line in record.strip().splitlines()[1:]]
    if not names:
        sys.exit("clang-tidy needs a finished build: run ./dev build")
    # A precompiled header holds the checkout's path. The headers in it are listed too.
    return [name for name in names if not name.endswith(".pch")]


def key(source: Path, command: str) -> str:
    settings = [str(path) for folder in source.parents for path in folder.glob(".clang-tidy")]
    files = settings + inputs_of(command)
    parts = [output_of(TIDY, "--version"), command.replace(str(ROOT), ""), *map(digest, files)]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def check(source: Path, verdict: Path) -> bool:
    done = subprocess.run([TIDY, "-p", BUILD, "--quiet", source], capture_output=True, text=True)
    if done.returncode == 0:
        verdict.touch()
    else:
        print(done.stdout + done.stderr, flush=True)
    return done.returncode == 0


def forget_old_passes() -> None:
    for verdict in PASSES.iterdir():
        if verdict.stat().st_mtime < time.time() - KEEP_SECONDS:
            verdict.unlink()


def main() -> int:
    PASSES.mkdir(parents=True, exist_ok=True)
    verdicts = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if not source.is_relative_to(BUILD):
            verdicts[source] = PASSES / key(source, entry["command"])

    unknown = {}
    for source, verdict in verdicts.items():
        if verdict.exists():
            verdict.touch()
        else:
            unknown[source] = verdict
    print(f"clang-tidy: checking {len(unknown)} of {len(verdicts)} files", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(check, unknown.keys(), unknown.values())).count(False)
    forget_old_passes()
    print(f"clang-tidy: {failures} files with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
