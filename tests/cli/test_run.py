import json
import resource
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

INF, NAN = np.inf, np.nan


def test_outputs_and_the_report_are_written(lanewise, job, target):
    report = job.folder / "report.json"
    lanewise("run", job.path, "--out", job.out / "deep", "--report", report, "--no-fuse", *target)
    assert [path.name for path in (job.out / "deep").iterdir()] == ["y.npy"]
    np.testing.assert_array_equal(job.output("deep/y"), [2, 4, 6, 8])

    facts = json.loads(report.read_text())
    engine = {"cpu": "vector", "cuda": "native"}.get(target[-1], target[-1])
    assert facts["kernels"] == [{"kernel": "scale", "engine": engine}]
    assert facts["launches"] == 1
    assert facts["compiles"] > 0
    assert facts["prepare_ms"] > 0


def test_a_difference_is_shown_and_the_output_still_written(lanewise, job, device):
    job.save("want", np.float32([2, 4, 6.5, 9]))
    error = lanewise("run", job.path, "--out", job.out, *device, status=1).stderr
    assert "buffer 'y'" in error
    assert "2 of 4 elements differ; the first, at [2], is 6, expected 6.5" in error
    np.testing.assert_array_equal(job.output("y"), [2, 4, 6, 8])


def test_an_output_is_compared_before_it_replaces_its_expectation(lanewise, job):
    job.save("y", np.float32([0, 0, 0, 0]))
    job.edit("want.npy", "y.npy")
    lanewise("run", job.path, "--out", job.folder, status=1)


@pytest.mark.parametrize(
    ("dtype", "got", "want", "rtol", "atol", "status"),
    [
        ("float32", [NAN, INF, -INF, 0.0], [NAN, INF, -INF, -0.0], 0, 0, 0),
        ("float32", [NAN], [1], 1, 1, 1),
        ("float32", [1], [NAN], 1, 1, 1),
        ("float32", [1], [INF], 1, 1, 1),
        ("float32", [-INF], [INF], 1, 1, 1),
        ("float64", [1 + 2**-52], [1], 0, 0, 1),
        ("float64", [5.5], [4], 0.25, 0.5, 0),
        ("float64", [4], [2], 0.5, 0, 1),  # the tolerance is relative to what is expected
        ("float16", [1.001], [1], 0, 0.001, 0),
        ("float16", [1.002], [1], 0, 0.001, 1),
        ("complex64", [4 + 3j], [4 + 3.5j], 0.1, 0, 0),  # relative to the modulus
        ("complex64", [4 + 3j], [4 + 3.6j], 0.1, 0, 1),
        (
            "complex128",
            [complex(NAN, 1), complex(2, INF)],
            [complex(NAN, 1), complex(2, INF)],
            0,
            0,
            0,
        ),
        ("complex128", [complex(NAN, 1)], [complex(NAN, 2)], 0, 0, 1),
        ("uint64", [2**64 - 1], [2**64 - 2], 0, 0, 1),
        ("int32", [5], [4], 1, 1, 1),
        ("bool", [True], [False], 0, 0, 1),
    ],
)
def test_the_rule_for_expect(lanewise, job, dtype, got, want, rtol, atol, status):
    job.save("x", np.array(got, dtype))
    job.save("want", np.array(want, dtype))
    job.launch_once(f'x = {{ file = "x.npy", expect = "want.npy", rtol = {rtol}, atol = {atol} }}')
    lanewise("run", job.path, status=status)


def test_a_complex_number_has_several_spellings(lanewise, job, device):
    source = """
      #include <cuComplex.h>
      #include <initializer_list>
      using Z = cuDoubleComplex;
      __global__ void echo(Z a, Z b, Z c, Z d, Z e, Z f, Z* out) {
        for (Z value : {a, b, c, d, e, f}) *out++ = value;
      }"""
    job.launch_once(
        'out = { type = "complex128", shape = [6], output = true }',
        "echo",
        '[1, -2.5], { imag = 3, real = 4 }, { x = 5, y = 6 }, "-1e-3+7j", "8j", 9, "out"',
        source,
    )
    lanewise("run", job.path, "--out", job.out, *device)
    assert job.output("out").tolist() == [1 - 2.5j, 4 + 3j, 5 + 6j, -1e-3 + 7j, 8j, 9]


def test_arguments_take_their_parameters_types(lanewise, job, device):
    source = """
      struct Inner { short taps[2]; const float* data; };
      struct Outer { bool flag; Inner inner; };
      __global__ void echo(Outer o, unsigned long long big, int whole, const int* none, long* out) {
        long values[] = {o.flag, o.inner.taps[1], long(*o.inner.data),
                         long(big >> 56), whole, !none};
        for (long value : values) *out++ = value;
      }"""
    inner = '{ taps = [1, -2], data = { buffer = "x", offset = 2 } }'
    job.launch_once(
        'x = { file = "x.npy" }\nout = { type = "int64", shape = [6], output = true }',
        "echo",
        f'{{ flag = true, inner = {inner} }}, "0xfe00000000000000", 1e3, "nullptr", "out"',
        source,
    )
    lanewise("run", job.path, "--out", job.out, *device)
    np.testing.assert_array_equal(job.output("out"), [1, -2, 3, 0xFE, 1000, 1])


def test_a_short_file_sets_the_start_of_a_symbol(lanewise, job, device):
    job.save("bias", np.float32([10]))
    job.save("want", np.float32([12, 4, 16, 8]))
    job.edit("[[launch]]", '[symbols]\nbias = { file = "bias.npy" }\n[[launch]]')
    lanewise("run", job.path, *device)


def test_paths_start_at_the_job_wherever_the_command_runs(lanewise, job):
    (job.folder / "headers").mkdir()
    (job.folder / "headers/empty.h").write_text("")
    (job.folder / "more.cu").write_text("#include <empty.h>\n")
    job.edit('"kernel.cu"', '["more.cu", "kernel.cu"]\noptions = ["-Iheaders"]')
    lanewise("run", job.path.relative_to(job.folder.parent), cwd=job.folder.parent)
    lanewise("run", "job.toml", cwd=job.folder)


def test_files_saved_on_windows_work(lanewise, job):
    for path in (job.path, job.source):
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    lanewise("run", job.path)


def test_a_failed_write_leaves_no_file(lanewise, job):
    job.launch_once(
        'a = { type = "int8", shape = [10], output = true }\n'
        'b = { type = "int8", shape = [30000000], output = true }'
    )

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000000, 20000000))

    done = lanewise("run", job.path, "--out", job.out, status=2, preexec_fn=limit_file_size)
    assert "b.npy': File too large" in done.stderr
    assert list(job.out.iterdir()) == []


def test_an_output_replaces_a_link_and_not_its_target(lanewise, job):
    job.out.mkdir()
    (job.out / "y.npy").symlink_to(job.source)
    lanewise("run", job.path, "--out", job.out)
    assert "__global__" in job.source.read_text()


@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 3), (5, 7, 4)])
def test_a_picture_is_also_written_as_png(lanewise, job, shape):
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    job.save("x", pixels)
    job.launch_once('x = { file = "x.npy", output = true, png = true }')
    lanewise("run", job.path, "--out", job.out)
    np.testing.assert_array_equal(Image.open(job.out / "x.png"), pixels)


def test_the_demo_shows_a_red_sphere_and_a_mirrored_blue_sky(lanewise, device, tmp_path):
    example = Path(__file__).parents[2] / "examples/spheres/job.toml"
    assert " ms on " in lanewise("run", example, "--out", tmp_path, *device).stdout
    picture = np.asarray(Image.open(tmp_path / "picture.png"), dtype=int)
    red, green, blue = picture[270, 170]
    assert red > 2 * max(green, blue)
    red, green, blue = picture[140, 480]
    assert blue > green > red
