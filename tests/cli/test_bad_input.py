import os

import numpy as np
import pytest

ARGS = '4, 2.0, "x", "y"'
SYMBOLS = "[symbols]\n{}\n[[launch]]"

# What is replaced in the job, with what, the line that is blamed, and part of the message.
BAD_JOBS = [
    ("grid = [1]", "grid = [1]]", 9, "not valid TOML"),
    ("source =", "sorce =", 1, "unknown key 'sorce' in the job; did you mean 'source'?"),
    ("output =", "outptu =", 5, "did you mean 'output'?"),
    ("block =", "blocks =", 10, "unknown key 'blocks' in launch 1; did you mean 'block'?"),
    ("block =", "zzz =", 10, "the keys are kernel, grid, block"),
    ('source = "kernel.cu"', "", 7, "the job needs the key 'source'"),
    ('"kernel.cu"', "[]", 1, "at least one path"),
    ('"kernel.cu"', '"gone.cu"', 1, "gone.cu': No such file"),
    ('"kernel.cu"', '"."', 1, "Is a directory"),
    ('"kernel.cu"', r'"kernel.cu\u0000x"', 1, "no null character"),
    ("[[launch]]", "[launch]", 7, "with double brackets"),
    ("grid = [1]\n", "", 7, "launch 1 needs the key 'grid'"),
    ('"x.npy"', '"gone.npy"', 4, "gone.npy': No such file"),
    ('"x.npy"', '"kernel.cu"', 4, "not a .npy file"),
    ('"x.npy"', '"x.npy", type = "int32"', 4, "is declared as int32[4], but"),
    ('{ file = "x.npy" }', '"x.npy"', 4, "buffer 'x' must be a table"),
    ('"float32"', '"flaot32"', 5, "did you mean 'float32'?"),
    ("shape = [4], ", "", 5, "needs 'file', or 'type' and 'shape'"),
    ("[4]", "[-4]", 5, "negative extent"),
    ("[4]", "[4.5]", 5, "must be an integer"),
    ("[4]", "[2, 2]", 5, "is float32[2, 2], but its expected values"),
    ("[4]", "[4294967296, 4294967296]", 5, "too large"),
    ("[4]", "[4611686018427387904]", 5, "too large"),
    ('{ file = "x.npy" }', '{ type = "int8", shape = [1000000000000000] }', 4, "too large"),
    ("output = true", 'output = "yes"', 5, "must be true or false"),
    ("output = true", "rtol = -1.0", 5, "a finite number, 0 or more"),
    ("output = true", "atol = nan", 5, "a finite number, 0 or more"),
    ("output = true", "output = true, png = true", 5, "'png' needs an output of uint8"),
    ("y = {", '"../y" = {', 5, "cannot be '../y'"),
    ('"scale"', '"scael"', 8, "did you mean 'scale'?"),
    ('"scale"', '"scael<int>"', 8, "cannot instantiate 'scael<int>'"),
    ("grid = [1]", "grid = []", 9, "one to three numbers"),
    ("grid = [1]", "grid = [1, 1, 1, 1]", 9, "one to three numbers"),
    ("grid = [1]", "grid = [0]", 7, "grid"),
    ("grid = [1]", "grid = [4294967297]", 7, "4294967297"),
    ("[32]", "[2048]", 7, "1024"),
    ("[32]", "[64, 64]", 7, "1024"),
    ("[32]", "[-32]", 7, "block"),
    ("[32]", "[32]\nshared_bytes = -1", 11, "0 or more"),
    ("[32]", "[32]\nshared_bytes = 100000000", 7, "shared memory"),
    ("[32]", "[32]\ncooperative = 1", 11, "true or false"),
    (ARGS, '4, 2.0, "x"', 7, "4 arguments"),
    (ARGS, '4.5, 2.0, "x", "y"', 7, "argument 1 (int n)"),
    (ARGS, '4294967296, 2.0, "x", "y"', 7, "argument 1 (int n)"),
    (ARGS, '"x", 2.0, "x", "y"', 7, "argument 1 (int n)"),
    (ARGS, '4, 2.0, 0, "y"', 7, "argument 3 (const float * x): expected a buffer"),
    (ARGS, '4, 2.0, "xx", "y"', 11, "no buffer named 'xx'; did you mean 'x'?"),
    (ARGS, '4, 2.0, { buffer = "x", offset = 5 }, "y"', 11, "an integer from 0 to 4"),
    (ARGS, '4, 2.0, { buffer = "x", offset = -1 }, "y"', 11, "an integer from 0 to 4"),
    (
        ARGS,
        '4, 2.0, { buffer = "x", ofset = 1 }, "y"',
        7,
        "argument 3 (const float * x): expected a buffer",
    ),
    (ARGS, '2020-01-01, 2.0, "x", "y"', 11, "cannot be a date"),
    ("[[launch]]", SYMBOLS.format('bais = { file = "x.npy" }'), 8, "did you mean 'bias'?"),
    ("[[launch]]", SYMBOLS.format('bias = { file = "x.npy" }'), 8, "holds 8 bytes"),
]


@pytest.mark.parametrize(("old", "new", "line", "cause"), BAD_JOBS)
def test_a_bad_job_is_blamed_on_its_line(lanewise, job, old, new, line, cause):
    job.edit(old, new)
    error = lanewise("run", job.path, "--out", job.out, status=2).stderr
    assert f"job.toml:{line}: " in error
    assert cause in error
    assert not job.out.exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "Run a job and check its results"),
        (["rnu"], "did you mean 'run'?"),
        (["run"], "JOB is required"),
        (["run", "gone.toml"], "cannot read 'gone.toml': No such file"),
        (["run", "."], "Is a directory"),
        (["run", "x.npy"], "x.npy:1: not valid TOML"),
        (["run", "job.toml", "--fast"], "--fast"),
        (["run", "job.toml", "--device", "tpu"], "not 'tpu'"),
        (["run", "job.toml", "--device", "cuda:x"], "not 'cuda:x'"),
        (["run", "job.toml", "--engine", "steam"], "steam"),
        (["run", "job.toml", "--device", "cpu", "--compiler", "nvrtc"], "GPU"),
        (["run", "job.toml", "--out", "x.npy"], "cannot create the folder 'x.npy'"),
        (["run", "job.toml", "--report", "x.npy/report"], "x.npy/report"),
        (["compile"], "needs a source file"),
        (["compile", "gone.cu"], "cannot read 'gone.cu'"),
        (["compile", "kernel.cu", "--no-such-option"], "--no-such-option"),
    ],
)
def test_a_bad_command_line_is_explained(lanewise, job, words, cause):
    assert cause in lanewise(*words, status=2, cwd=job.folder).stderr


def test_a_compile_error_shows_its_line(lanewise, job, device):
    job.source.write_text("__global__ void scale() {\n  undeclared = 1;\n}\n")
    error = lanewise("run", job.path, *device, status=2).stderr
    assert "kernel.cu:2:3: error" in error
    assert "undeclared = 1;" in error


def test_a_missing_gpu_is_a_device_fault(lanewise, job):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    assert "GPU" in lanewise("run", job.path, "--device", "cuda", status=3, env=hidden).stderr


@pytest.mark.parametrize("command", ["run", "bench"])
def test_a_failed_assertion_is_a_fault(lanewise, job, target, command):
    source = "#include <cassert>\n__global__ void picky(int n) {\n  assert(n == 1);\n}\n"
    job.launch_once("", "picky", "2", source)
    error = lanewise(command, job.path, *target, status=3).stderr
    assert "picky" in error
    assert "kernel.cu:3" in error
    assert "n == 1" in error


def test_a_crash_names_the_kernel_and_keeps_old_outputs(lanewise, job, target):
    lanewise("run", job.path, "--out", job.out, *target)
    job.edit(ARGS, '4, 3.0, "nullptr", "y"')
    assert "scale" in lanewise("run", job.path, "--out", job.out, *target, status=3).stderr
    np.testing.assert_array_equal(job.output("y"), [2, 4, 6, 8])
