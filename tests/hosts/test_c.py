"""The C libraries, under valgrind."""

import io
from pathlib import Path

import pyarrow.csv
import pytest
from support import ROOT, assert_answer, build, build_workload, expected, run
from test_values import COLUMNS, QUERY

VALGRIND = [
    "valgrind",
    "--quiet",
    "--error-exitcode=9",
    "--leak-check=full",
    "--errors-for-leak-kinds=all",
]
WARNINGS = ["-Wall", "-Wextra", "-pedantic", "-Werror"]

CHECKED = """SELECT unnest(range(greatest(int, 1))) AS step, int * 2 AS twice, name || '!' AS shout,
    price + 1 AS dearer, vector, tags FROM __THIS__"""
CHECKED_COLUMNS = """int INTEGER NOT NULL, name VARCHAR, price DECIMAL(4,2), size ENUM('small', 'large'),
    vector FLOAT[2], tags STRUCT(key VARCHAR, class BOOLEAN)[]"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("c")
    build_workload("zscore", "c", folder)
    build(folder, "checked", CHECKED, CHECKED_COLUMNS, "c")
    return folder


def test_the_example_serves_flights(tmp_path):
    printed = run(ROOT / "examples/c/run", tmp_path)
    assert (
        run(*VALGRIND, tmp_path / "serve", input=(tmp_path / "requests.csv").read_text()) == printed
    )
    schema = expected("flights").schema
    table = pyarrow.csv.read_csv(
        io.BytesIO(printed.encode()),
        read_options=pyarrow.csv.ReadOptions(column_names=schema.names),
        convert_options=pyarrow.csv.ConvertOptions(
            column_types=schema, strings_can_be_null=True, quoted_strings_can_be_null=False
        ),
    )
    assert_answer("flights", table.to_pylist())


@pytest.mark.parametrize("extension", ["a", "so"])
def test_two_queries_and_every_status(folder, extension):
    libraries = [folder / f"lib{name}.{extension}" for name in ["checked", "zscore"]]
    source, program = Path(__file__).parent / "c/statuses.c", folder / "statuses"
    run("cc", "-std=c11", "-g", *WARNINGS, "-I", folder, source, *libraries, "-lm", "-o", program)
    run(*VALGRIND, program)


def test_the_headers_hold_every_type_in_c_and_cpp(folder):
    build(folder, "every_type", QUERY, COLUMNS, "c")
    source = "".join(
        f'#include "{name}.h"\n' for name in ["checked", "every_type", "zscore", "checked"]
    )
    for compiler, language, standard in [("cc", "c", "c11"), ("c++", "c++", "c++11")]:
        flags = [f"-std={standard}", *WARNINGS, "-fsyntax-only", "-I", folder, "-x", language]
        run(compiler, *flags, "-", input=source)
