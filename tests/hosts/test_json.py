"""JSON in and out of a C library, here and on Arm."""

import json
import subprocess
from pathlib import Path

import foreign
import pytest
from support import build, run, workload_arguments
from test_c import VALGRIND, WARNINGS
from test_values import COLUMNS, TYPES

ARM = "aarch64-unknown-linux-gnu"
# Each type's JSON, in both directions.
VALUES = {
    "flag": "true",
    "tiny": "-128",
    "unsigned": "18446744073709551615",
    "huge": "-99999999999999999999999999999999999999",
    "uhuge": "340282366920938463463374607431768211455",
    "single": '"-Infinity"',
    "double": "-0.0",
    "price": "-0.50",
    "wide": "12345678.000000000000000000000000000001",
    'a "b" */ é': '"größe\\u0000🐧\\"["',
    "size": '"large"',
    "blob": '"AP8="',
    "id": '"f81d4fae-7dec-11d0-a765-00a0c91e6bf6"',
    "day": '"0044-03-15 (BC)"',
    "clock": '"24:00:00"',
    "moment": '"1969-12-31T23:59:59.5"',
    "seconds": '"-infinity"',
    "nanos": '"2024-02-29T12:00:00.000000001"',
    "span": '"1 month 3 days -04:05:06.7"',
    "words": '[["a",null],null,[]]',
    "vector": '[1.5,"NaN"]',
    "points": '[{"x":1,"class":["c"]},null]',
    "counts": '{"a":1,"b":null}',
    "document": '"[1, 2.50]"',
    "zoned": '"2024-02-29T12:00:00Z"',
}


def request(**changes):
    members = (
        f"{json.dumps(key, ensure_ascii=False)}:{it}"
        for key, it in (VALUES | changes).items()
        if it
    )
    return f"{{{','.join(members)}}}"


def link(folder, compiler, *flags):
    source = Path(__file__).parent / "c/lines.c"
    run(
        compiler,
        "-std=c11",
        *WARNINGS,
        *flags,
        "-I",
        folder,
        source,
        folder / "libquery.a",
        "-lm",
        "-o",
        folder / "lines",
    )
    return folder / "lines"


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("json")
    build(folder, "query", "FROM __THIS__", COLUMNS, "c")
    program = link(folder, "cc")

    def answers(*lines):
        given = "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")
        # The rows' layouts are worked out once, and kept.
        command = [*VALGRIND, "--errors-for-leak-kinds=definite,indirect,possible", program]
        done = subprocess.run(command, input=given, capture_output=True, check=True)
        return done.stdout.decode().splitlines()

    return answers


def test_every_type_comes_back(answers):
    assert list(VALUES) == list(TYPES)
    nulls = request(**dict.fromkeys(VALUES, "null"))
    lines = [request(), nulls, f"[{request()},{nulls}]", "[]"]
    assert answers(*lines) == lines


def test_other_spellings_mean_the_same(answers):
    others = {
        "tiny": "-1.28e2",
        "price": '"-0.5"',
        "zoned": '"2024-02-29 13:00:00+01:00"',
        "double": "-0",
    }
    assert answers(request(**others, counts='[["a",1],["b",null]]', unknown="[1]")) == [request()]


def test_an_error_says_where_and_why(answers):
    cases = {
        "{": "5 -1 : the text is not JSON",
        "5": "5 0 : cannot take a value of type number",
        request(size='"\udcff"'): "4 -1 : the text is not UTF-8",
        f"[{request()},{request(tiny='')}]": "5 1 tiny: it is missing",
        request(tiny='1,"tiny":2'): "5 0 tiny: the object has it twice",
        request(tiny="1.5"): "5 0 tiny: cannot take a value of type number",
        request(double='"1.5"'): "5 0 double: cannot take a value of type string",
        request(double="1e999"): "5 0 double: the value is out of range",
        request(price="0.001"): "5 0 price: the value is finer than the type can hold",
        request(blob='"?"'): "5 0 blob: the text is not base64",
        request(vector="[1]"): "5 0 vector: the list has another length",
        request(counts="[[null,1]]"): "5 0 counts: field `key`: it is NOT NULL, but has no value",
    }
    assert answers(*cases) == list(cases.values())


@pytest.mark.parametrize("name", foreign.NAMES)
def test_a_workload_on_arm(tmp_path, name):
    run(
        "specgen",
        "build",
        *workload_arguments(name),
        "--name=query",
        "--target=c",
        "--rust-target",
        ARM,
        "-o",
        tmp_path,
    )
    program = link(
        tmp_path, "aarch64-linux-gnu-gcc", *(["-DSTREAM"] if name == "flights_stream" else [])
    )
    foreign.assert_json_answer(
        name, run("qemu-aarch64", program, input=foreign.request_lines(name))
    )


def test_a_platform_that_cannot_be_built_for_says_why(tmp_path):
    def refusal(target, triple):
        return foreign.refusal(
            tmp_path, target, "FROM __THIS__", "n INTEGER", "--rust-target", triple
        )

    code, message = refusal("c", "s390x-unknown-linux-gnu")
    assert (code, "no Rust target for a processor that specgen knows" in message) == (2, True)
    code, message = refusal("c", "riscv64gc-unknown-linux-gnu")
    assert (code, "rustup target add riscv64gc-unknown-linux-gnu" in message) == (4, True)
