"""The folders of src/ form layers, and each program keeps to its own."""

import graphlib
import re
from collections import defaultdict
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "src"


def sources(root):
    return [path for path in root.rglob("*") if path.suffix in (".h", ".cpp")]


def find_includes(root):
    """For each folder, the other folders that it includes, wherever a name could lead."""
    includes = defaultdict(set)
    for path in sources(root):
        own = root / path.relative_to(root).parts[0]
        for name in re.findall(r'^#include "(.*)"', path.read_text(), re.M):
            places = [path.parent, own, *root.iterdir(), root]
            found = next((place / name for place in places if (place / name).is_file()), None)
            if found and found.resolve().parent != path.resolve().parent:
                folder = found.resolve().parent.relative_to(root.resolve())
                includes[path.parent.relative_to(root)].add(folder)
    return includes


def find_crossings(includes):
    return [
        f"{folder} includes {other}"
        for folder, others in includes.items()
        for other in others
        if other.parts[0] not in (folder.parts[0], "shared")
    ]


def test_no_folders_include_each_other():
    graphlib.TopologicalSorter(find_includes(SOURCE)).prepare()


def test_the_programs_meet_only_in_shared():
    assert find_crossings(find_includes(SOURCE)) == []


def test_only_the_compiler_includes_llvm():
    users = [p for p in sources(SOURCE) if re.search(r"#include <(llvm|clang)/", p.read_text())]
    assert {path.relative_to(SOURCE).parts[0] for path in users} == {"compiler"}


def test_only_the_table_of_operations_tests_an_intrinsics_name():
    test = re.compile(r'(_with|contains|consume_\w+|match|==|Case)\W*"[^"]*(llvm|nvvm|sreg)\.')
    users = [path.name for path in sources(SOURCE) if test.search(path.read_text())]
    assert users == ["operations.cpp"]


def test_these_checks_find_a_cycle_and_a_crossing(tmp_path):
    for name, included in {
        "library/a/a.h": "b/b.h",
        "library/b/b.h": "c/c.h",
        "library/c/c.h": "a/a.h",
        "library/d/d.h": "ir/ir.h",
        "compiler/ir/ir.h": "",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(f'#include "{included}"\n')
    includes = find_includes(tmp_path)
    assert find_crossings(includes) == ["library/d includes compiler/ir"]
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(includes).prepare()


def test_no_pass_searches_the_text_of_inline_ptx():
    search = re.compile(r"getAsmString\(\)\)?\s*(\.\w*(contains|find|with|count)|[=!]=)")
    assert [path.name for path in sources(SOURCE) if search.search(path.read_text())] == []
