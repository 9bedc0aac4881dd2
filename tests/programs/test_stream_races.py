"""Random scripts for four streams, against a model of CUDA's order that uses plain sets."""

import random
import subprocess
from pathlib import Path

LEGACY, BLOCKING = 0, 1


def make_script(seed):
    """Reads, writes and fills; marks, and a stream's wait for one; and the host's two waits."""
    draw = random.Random(seed)
    return [
        (
            draw.choice("rwfrwmmaaes"),
            draw.randrange(4),
            draw.randrange(200),
            draw.randint(1, 80),
            draw.choice([1, 1, 2, 3, 8]),
        )
        for _ in range(draw.randint(3, 14))
    ]


def has_race(script):
    streams = [set() for _ in range(4)]
    events = [set(), set()]
    host = set()
    done = []
    for action, stream, first, count, step in script:
        if action == "e":
            host |= events[first % 2]
            continue
        is_void = action == "a" and not events[first % 2]
        if stream == LEGACY and not is_void:
            streams[stream] |= streams[BLOCKING]
        if stream == BLOCKING and action != "s" and not is_void:
            streams[stream] |= streams[LEGACY]
        if action == "s":
            host |= streams[stream]
        elif action == "m":
            events[first % 2] = streams[stream] | {"recorded"}
        elif action == "a":
            streams[stream] |= events[first % 2]
        else:
            touched = set(range(first, first + count * step, step))
            for number, (writes, other) in enumerate(done):
                is_ordered = number in streams[stream] | host
                if (writes or action != "r") and touched & other and not is_ordered:
                    return True
            streams[stream].add(len(done))
            done.append((action != "r", touched))
    return False


def test_races_between_streams_are_those_of_the_model(command, lanewise, tmp_path, monkeypatch):
    monkeypatch.setenv("LANEWISE_CACHE", "disk")
    monkeypatch.setenv("LANEWISE_CACHE_DIR", str(tmp_path / "cache"))
    lanewise("nvcc", Path(__file__).parent / "streams/script.cu", "-o", tmp_path / "script")
    verdicts = []
    for seed in range(80):
        script = make_script(seed)
        words = [str(word) for step in script for word in step]
        done = subprocess.run([command, "check", tmp_path / "script", *words], capture_output=True)
        verdicts.append(has_race(script))
        assert done.returncode == 3 * verdicts[-1], (seed, script, done.stderr)
    assert 20 < sum(verdicts) < 60
