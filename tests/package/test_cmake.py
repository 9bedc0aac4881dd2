"""Other CMake projects, built with the machine's default compiler against an installation."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# Each byte of this must arrive, whatever CMake, the shell or C++ make of it.
AWKWARD = 'a;b [c ]] ]=] ${d} @e@ $<f> )" \\ %s é'


def run(*command, succeeds=True, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", ROOT / "build", "--prefix", folder / "first")
    yield (folder / "first").rename(folder / "moved hére")
    shutil.rmtree(folder)


def build(source, tree, prefix, *options):
    run("cmake", "-S", source, "-B", tree, f"-DCMAKE_PREFIX_PATH={prefix}", *options)
    run("cmake", "--build", tree, "--parallel")


def write_project(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def test_the_tutorial(prefix, tmp_path):
    example = ROOT / "examples/saxpy"
    files = "".join(file.read_text() for file in example.iterdir())
    tutorial = (ROOT / "docs/embed/cpp-tutorial.md").read_text()
    blocks = re.findall(r"```(?:cpp|cuda|cmake)\n(.*?)```", tutorial, re.DOTALL)
    assert blocks
    for line in "".join(blocks).splitlines():
        assert line in files

    build(example, tmp_path, prefix, "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wpedantic -Werror")
    output = run(tmp_path / "saxpy", cwd="/")
    assert output.startswith("after the launch: 2\nafter the graph: 25\n")


def test_the_installed_toolkit(prefix, tmp_path):
    command = prefix / "bin/lanewise"
    run(command, "with", "cmake", "-S", ROOT / "examples/nbody", "-B", tmp_path)
    run("cmake", "--build", tmp_path)
    assert "100% tests passed" in run("ctest", "--test-dir", tmp_path)


def test_the_installed_command(prefix, tmp_path):
    run(prefix / "bin/lanewise", "run", ROOT / "examples/search/job.toml", "--out", tmp_path)


def test_the_tarball_needs_only_the_system_libraries(prefix, tmp_path):
    bundled = shutil.copytree(prefix, tmp_path / "bundled", symlinks=True, copy_function=os.link)
    for component in ("licences", "bundle"):
        run("cmake", "--install", ROOT / "build", "--prefix", bundled, "--component", component)
    notices = bundled / "share/doc/lanewise/third-party"
    for name, words in {
        "cccl": ["has modified", "Sun Microsystems", "Redistribution and use"],
        "libc++-modified": ["modified"],
        "libgomp": ["General Public License", "source package gcc"],
    }.items():
        text = (notices / f"{name}.txt").read_text()
        assert all(phrase in text for phrase in words), name
    [onednn] = bundled.glob("lib/lanewise/libdnnl.*")
    loaded = run("ldd", bundled / "lib/lanewise/lanewise-compiler") + run(
        bundled / "bin/lanewise",
        env={"LD_TRACE_LOADED_OBJECTS": "1", "LD_PRELOAD": onednn.name},
    )
    found = dict(re.findall(r"(lib[^.\s]+)\S* => (.*)", loaded))
    outside = {name for name, path in found.items() if not path.startswith(str(bundled))}
    assert "libsleef" in found and "libdnnl" in found
    assert outside <= {
        "libc",
        "libm",
        "libdl",
        "librt",
        "libpthread",
        "libgcc_s",
        "libstdc++",
        "libz",
    }


def test_the_library_holds_neither_llvm_nor_mpi(prefix):
    library = prefix / "lib/liblanewise.so"
    names = run("nm", "--dynamic", "--demangle", library) + run("readelf", "--dynamic", library)
    assert "lanewise::Device::cpu" in names
    assert not re.search("llvm::|clang::|LLVM|MPI_|libmpi", names)


def test_embedded_files_are_text_and_stay_current(prefix, tmp_path):
    source, tree = tmp_path / "my prôject", tmp_path / "my tree"
    literal = AWKWARD.replace("\\", "\\\\").replace('"', '\\"')
    files = {
        "CMakeLists.txt": """
            cmake_minimum_required(VERSION 3.21)
            project(user CXX)
            find_package(lanewise REQUIRED)
            add_executable(user main.cpp)
            target_link_libraries(user PRIVATE lanewise::lanewise)
            add_subdirectory(kernels)
        """,
        "kernels/CMakeLists.txt": """
            lanewise_embed_kernels(user NAME mine SOURCES "it's é.cu" more/second.cu
              INCLUDE_DIRECTORIES "../in clude" HEADERS named.h)
        """,
        "main.cpp": """
            #include "mine.h"
            int main() {
              const auto device = lanewise::Device::cpu();
              mine::compile(device, {.flags = {"-DGIVEN=5"}}).kernel("show").launch({});
              device.synchronize();
            }
        """,
        "kernels/it's é.cu": f"""\ufeff// [ {AWKWARD}\r
            #include <cstdio> // ]\r
            #include "value.h"\r
              #  include <lib/outer.h>\r
            #define NAMED "named.h"\r
            #include NAMED\r
            __device__ int second();\r
            __global__ void show() {{\r
              printf("%d %d %d %d %d %s", VALUE, second(), inner, named, GIVEN, "{literal}");\r
            }}
        """,
        "kernels/value.h": "#define VALUE 1",
        "kernels/named.h": "constexpr int named = 4;",
        "kernels/more/second.cu": '#include "value.h"\n__device__ int second() { return VALUE; }',
        "kernels/more/value.h": "#define VALUE 2",
        "in clude/lib/outer.h": '#pragma once\n#include "../inner.h"\n#include "../lib/outer.h"',
        "in clude/inner.h": "constexpr int inner = 3;",
    }
    write_project(source, files)
    build(source, tree, prefix)
    assert "Embedding" not in run("cmake", "--build", tree)

    write_project(source, {"in clude/inner.h": '#include "new.h"', "in clude/new.h": "oops"})
    run("cmake", "--build", tree)
    assert "in clude/new.h:1" in run(tree / "user", succeeds=False).replace("lib/../", "")

    write_project(source, {"in clude/new.h": "constexpr int inner = 30;"})
    run("cmake", "--build", tree)
    shutil.rmtree(source)
    assert run(tree / "user") == f"1 2 30 4 5 {AWKWARD}"


@pytest.fixture
def parent_project(tmp_path):
    text = f"""
        cmake_minimum_required(VERSION 3.25)
        project(parent CXX)
        add_compile_options(-DONLY_FOR_THE_PARENT)
        include(FetchContent)
        FetchContent_Declare(lanewise SOURCE_DIR [[{ROOT}]])
        FetchContent_MakeAvailable(lanewise)
        add_executable(saxpy [[{ROOT}/examples/saxpy/main.cpp]])
        target_link_libraries(saxpy PRIVATE lanewise::lanewise)
    """
    write_project(tmp_path, {"CMakeLists.txt": text})
    return ["cmake", "-S", tmp_path, "-B", tmp_path / "tree", "-GNinja"]


def test_a_parent_project_shares_no_flags(parent_project, tmp_path):
    cache = (ROOT / "build/CMakeCache.txt").read_text()
    run(*parent_project, "-D" + re.search("LANEWISE_CCCL:.*", cache)[0])  # or pip would fetch it
    parent = (tmp_path / "tree/build.ninja").read_text()
    ours = (tmp_path / "tree/_deps/lanewise-build/build/build.ninja").read_text()
    assert "ONLY_FOR_THE_PARENT" in parent and "ONLY_FOR_THE_PARENT" not in ours
    assert "-Wall" in ours and "-Wall" not in parent
    assert "lanewise-tests" not in parent + ours


def test_a_missing_llvm_is_explained(parent_project):
    output = run(*parent_project, f"-DLANEWISE_LLVM_CONFIG={sys.executable}", succeeds=False)
    assert "LLVM 22" in output and "llvm-22-dev" in output and "environment.yml" in output
