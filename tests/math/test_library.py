import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


def clang(*words):
    command = ["clang-22", "--target=nvptx64-nvidia-cuda", "-o", "-", *words]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def test_the_cpu_defines_what_the_device_headers_declare_and_no_more():
    header = clang("-E", "-xc++", ROOT / "device_headers/lanewise/library.h")
    library = clang("-S", "-emit-llvm", ROOT / "build/bitcode/cpu/library.bc")
    declared = set(re.findall(r"__nv_\w+", header))
    assert "__nv_expf" in declared
    assert set(re.findall(r"^define .*@(__nv_\w+)", library, re.MULTILINE)) == declared
