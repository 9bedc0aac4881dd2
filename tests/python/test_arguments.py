"""What a kernel takes from Python, and how it refuses the rest."""

import array
import ctypes
import enum
import sys

import numpy as np
import pytest

import lanewise as lw

STRUCTS = """
struct Range { float low; int count; double step; };
struct Batch { const float* values; int at[2]; };
"""
RANGE = np.dtype([("low", "f4"), ("count", "i4"), ("step", "f8")], align=True)


def echo(ctype, value, dtype):
    source = f"#include <cuda_fp16.h>\n#include <cuComplex.h>\n{STRUCTS}"
    source += f"__global__ void k({ctype} given, void* out) {{ *({ctype}*)out = given; }}"
    out = np.zeros(1, dtype)
    lw.RawKernel(source, "k")(1, 1, (value, out))
    return out[0]


def first_of(ctype, value, body="out[0] = *(const float*)data;"):
    out = np.zeros(1, "f4")
    source = f"{STRUCTS} __global__ void k({ctype} data, float* out) {{ {body} }}"
    lw.RawKernel(source, "k")(1, 1, (value, out))
    return out[0]


class Mode(enum.IntEnum):
    FAST = 3


class CRange(ctypes.Structure):
    _fields_ = (("low", ctypes.c_float), ("count", ctypes.c_int), ("step", ctypes.c_double))


@pytest.mark.parametrize(
    ("ctype", "dtype", "value", "expected"),
    [
        ("float", "f4", 0.1, np.float32(0.1)),
        ("float", "f4", 3, 3),
        ("double", "f8", 2**70, 2.0**70),
        ("double", "f8", np.float32(0.5), 0.5),
        ("__half", "f2", np.float16(1.5), 1.5),
        ("signed char", "i1", -128, -128),
        ("int", "i4", np.int64(7), 7),
        ("int", "i4", np.array(7), 7),
        ("int", "i4", ctypes.c_int(7), 7),
        ("int", "i4", Mode.FAST, 3),
        ("long long", "i8", -(2**63), -(2**63)),
        ("unsigned long long", "u8", 2**64 - 1, 2**64 - 1),
        ("unsigned long long", "u8", np.uint64(2**64 - 1), 2**64 - 1),
        ("bool", "?", True, True),
        ("bool", "?", np.True_, True),
        ("cuDoubleComplex", "c16", 1 + 2j, 1 + 2j),
        ("cuFloatComplex", "c8", np.complex64(1 - 2j), 1 - 2j),
    ],
)
def test_numbers_take_the_declared_type(ctype, dtype, value, expected):
    assert echo(ctype, value, dtype) == expected


@pytest.mark.parametrize(
    "value",
    [
        np.array((1.5, 2, 0.25), RANGE)[()],
        np.array([(1.5, 2, 0.25)], RANGE),
        (1.5, 2, 0.25),
        {"step": 0.25, "low": 1.5, "count": 2},
        CRange(1.5, 2, 0.25),
    ],
    ids=lambda value: type(value).__name__,
)
def test_structs_by_value(value):
    assert echo("Range", value, RANGE).item() == (1.5, 2, 0.25)


def test_a_struct_holds_arrays():
    batch = {"values": np.arange(4, dtype="f4"), "at": np.array([0, 3])}
    assert first_of("Batch", batch, "out[0] = data.values[data.at[1]];") == 3


@pytest.mark.parametrize(
    ("ctype", "value", "cause"),
    [
        ("int", 2**31, "does not fit"),
        ("unsigned", -1, "does not fit"),
        ("long long", 2**64, "does not fit"),
        ("double", 10**400, "does not fit"),
        ("int", 2.5, "expected an integer"),
        ("int", None, "only a pointer"),
        ("int", "7", "of type str"),
        ("float", np.zeros(3, "f4"), "not a pointer"),
        ("Range", np.zeros(1, "f4,f4"), "expected 16 bytes"),
        ("Range", {"low": 1, "count": 2, "stop": 3}, "no field is named 'stop'"),
        ("Range", (1, 2), "expected 3 values"),
        ("float*", np.zeros(4), "float64"),
        ("float*", np.zeros(4, "i4"), "int32"),
        ("float*", np.zeros(4, "c8"), "complex64"),
        ("double*", lw.Device.cpu().zeros(4, "c16"), "complex128"),
        ("unsigned char*", np.zeros(4, "i2"), "of int16"),
        ("bool*", np.zeros(4, "u1"), "of uint8"),
        ("float*", np.zeros(4, ">f4"), "byte order"),
        ("float*", np.zeros(8, "f4")[::2], "strided"),
        ("float*", np.zeros((4, 4), "f4")[:, :2], "strided"),
        ("float*", np.zeros(4, "f4")[::-1], "strided"),
        ("float*", [1.0, 2.0], "expected an array"),
        ("float*", 1.5, "expected a buffer"),
        ("float*", 1024, "not memory of cpu"),
        ("float*", -8, "negative"),
        ("void*", np.array([None]), "dtype object"),
        ("float4*", np.zeros(6, "f4"), "whole number of 16-byte"),
        ("float4*", np.zeros(16, "f4")[1:9], "multiple of 16"),
    ],
)
def test_a_wrong_argument_is_named(ctype, value, cause):
    kernel = lw.RawKernel(f"{STRUCTS} __global__ void k(int n, {ctype} culprit) {{}}", "k")
    with pytest.raises(lw.UsageError, match=rf"kernel 'k', argument 2 \(.*culprit\).*{cause}"):
        kernel(1, 1, (0, value))


@pytest.mark.parametrize("ctype", ["uchar4*", "Range*", "void*"])
def test_bytes_suit_a_pointer_to_a_struct(ctype):
    assert first_of(ctype, np.full(8, 2.5, "f4").view("u1")) == 2.5


def test_none_and_addresses():
    values = np.array([4.5], "f4")
    assert first_of("float*", None, "out[0] = data == nullptr;") == 1
    assert first_of("float*", values.ctypes.data) == 4.5
    assert first_of("float*", np.uint64(values.ctypes.data)) == 4.5
    assert first_of("void*", ctypes.c_void_p(values.ctypes.data)) == 4.5
    assert first_of("float*", values.ctypes.data_as(ctypes.POINTER(ctypes.c_float))) == 4.5


@pytest.mark.parametrize("dtype", [np.uintp, np.intp])
def test_a_table_of_addresses(dtype):
    values = np.array([4.5], "f4")
    assert first_of("float**", np.array([values.ctypes.data], dtype), "*out = **data;") == 4.5


@pytest.mark.parametrize("dtype", ["i1", "u1"])
def test_plain_char_takes_bytes_of_either_sign(dtype):
    assert first_of("char*", np.array([7], dtype), "*out = *data;") == 7


def test_the_buffer_protocol():
    assert first_of("float*", array.array("f", [1.25])) == 1.25
    assert first_of("const char*", np.float32(1.25).tobytes()) == 1.25


def test_fortran_order_and_strides_that_are_asked_for():
    matrix = np.arange(12, dtype="f4").reshape(3, 4)
    assert first_of("float*", np.asfortranarray(matrix), "out[0] = data[1];") == 4
    assert first_of("float*", lw.strided(matrix[:, 1]), "out[0] = data[8];") == 9
    assert first_of("float*", lw.strided(matrix[::-1, 1]), "out[0] = data[-4];") == 5


def test_empty_arrays(saxpy):
    empty = np.zeros((0, 3), "f4")
    saxpy((0,), (32,), (0, 1, empty, empty))
    assert empty.size == 0


@pytest.mark.parametrize(
    ("parameter", "body", "is_refused"),
    [
        ("const float* x", "y[0] = x[0];", False),
        ("float* x", "y[0] = x[threadIdx.x];", False),
        ("float* x", "y[0] = get(x);", False),
        ("float* x", "for (float* p = x; p < x + 1; ++p) y[0] = *p;", False),
        ("const float* x", "*(float*)(y ? y : x) = x[0];", True),
        ("float* x", "x[0] = 1;", True),
        ("float* x", "put(x);", True),
        ("float* x", "atomicAdd(x, 1);", True),
        ("float* x", "memset(x, 0, 4);", True),
        ("float* x", "*(y ? x : y) = 1;", True),
        ("float* x", "kept = x;", True),
        ("const float* x", "const_cast<float*>(x)[0] = 1;", True),
    ],
)
def test_a_read_only_array_is_refused_if_it_may_be_written(parameter, body, is_refused):
    source = f"""
        __device__ float* kept;
        __device__ __noinline__ float get(float* p) {{ return *p; }}
        __device__ __noinline__ void put(float* p) {{ *p = 1; }}
        __global__ void k({parameter}, float* y) {{ {body} }}"""
    x, y = np.full(1, 7, "f4"), np.zeros(1, "f4")
    x.flags.writeable = False
    if is_refused:
        with pytest.raises(lw.UsageError, match=r"x\): the array is read-only"):
            lw.RawKernel(source, "k")(1, 1, (x, y))
    else:
        lw.RawKernel(source, "k")(1, 1, (x, y))
    assert (x[0], y[0]) == (7, 0 if is_refused else 7)


def test_views_of_one_array_are_not_taken_to_be_separate():
    source = """__global__ void k(float* a, float* b, float* out) {
        a[4] = 1; b[0] = 2; out[0] = a[4]; }"""
    kernel, values, out = lw.RawKernel(source, "k"), np.zeros(16, "f4"), np.zeros(1, "f4")
    kernel(1, 1, (values[:8], values[8:], out))
    assert out[0] == 1
    kernel(1, 1, (values[:8], values[4:], out))
    assert out[0] == 2


class Exporter:
    """An array of a library that offers nothing but DLPack."""

    def __init__(self, values):
        self.values = values

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()


def test_dlpack_passes_without_a_copy_or_a_leak(saxpy):
    x, y = np.ones(4, "f4"), np.zeros(4, "f4")
    x.flags.writeable = False
    references = sys.getrefcount(y)
    saxpy(1, 4, (4, 2, Exporter(x), Exporter(y)))
    assert y.tolist() == [2] * 4
    with pytest.raises(lw.UsageError, match="read-only"):
        saxpy(1, 4, (4, 2, Exporter(y), Exporter(x)))
    saxpy(1, 4, (0, 2, x, y))
    assert sys.getrefcount(y) == references


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda kernel, args: kernel(1, 1, args[:3]), "takes 4 arguments"),
        (lambda kernel, args: kernel(1, 1, *args), "call a kernel as"),
        (lambda kernel, args: kernel(1, 1, args[3]), "in a tuple"),
        (lambda kernel, args: kernel((1.5,), 1, args), "grid must be"),
        (lambda kernel, args: kernel(1, (1, 1, 1, 1), args), "block must be"),
        (lambda kernel, args: kernel(-1, 1, args), "grid"),
        (lambda kernel, args: kernel(1, 2048, args), "1024"),
        (lambda kernel, args: kernel(1, args=args), "needs a block"),
        (lambda kernel, args: kernel(1, 1, args, shared=4), "no option 'shared'"),
        (lambda kernel, args: kernel(1, 1, args, stream="first"), "expected a stream"),
    ],
)
def test_a_wrong_call(saxpy, call, cause):
    with pytest.raises(lw.UsageError, match=cause):
        call(saxpy, (1, 1, np.zeros(1, "f4"), np.zeros(1, "f4")))
