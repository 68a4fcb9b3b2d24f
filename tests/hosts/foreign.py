"""What the tests of DuckDB, SQLite, JSON, wasm and Arm share."""

import datetime as dt
import json
import pickle
import subprocess
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
from support import TOLERANCES, WORKLOADS, expected, is_close, requests, run

NAMES = sorted(it.name for it in WORKLOADS.glob("*/") if it.is_dir())
# A database's function gets one row at a time, in any order.
ROW_WISE = [name for name in NAMES if name not in {"search_rank", "flights_stream"}]

# It drops a request with no name, and has a way to each kind of trap.
CHECKED = """SELECT n * 2 AS twice, name || '!' AS shout, length(repeat(name, size)) AS long, vector
FROM __THIS__ WHERE name IS NOT NULL"""
CHECKED_COLUMNS = "n INTEGER NOT NULL, name VARCHAR, size BIGINT, vector FLOAT[2]"
AHEAD = "SELECT unnest(forecast(v, 3)) FROM __THIS__"
PRICED = "SELECT price FROM __THIS__ JOIN prices USING (item)"


class Database:
    """A connection in a process of its own."""

    def __init__(self, python, *arguments, env=None):
        command = [python, Path(__file__).with_name("worker.py"), *arguments]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()
        assert self.process.returncode == 0

    def ask(self, sql, parameters):
        pickle.dump((sql, parameters), self.process.stdin)
        self.process.stdin.flush()
        return pickle.load(self.process.stdout)

    def rows(self, sql, parameters=()):
        reply = self.ask(sql, parameters)
        assert isinstance(reply, list), reply
        return reply

    def value(self, sql, parameters=()):
        [row] = self.rows(sql, parameters)
        [value] = row.values()
        return value

    def error(self, sql, parameters=()):
        reply = self.ask(sql, parameters)
        assert isinstance(reply, str), reply
        return reply


def priced(folder, target):
    """Builds `priced` for packs, and gives each pack's path and fingerprint."""
    (folder / "priced.sql").write_text(PRICED)
    options = ["priced.sql", "--input=item VARCHAR", "--statics=prices.csv"]
    packs = []
    for price in [1.5, 2.5]:
        (folder / "prices.csv").write_text(f"item,price\ntea,{price}\n")
        run("specgen", "pack", *options, "-o", f"{price}.pack", cwd=folder)
        source = run("specgen", "emit", *options, cwd=folder)
        packs.append(
            (str(folder / f"{price}.pack"), source.split("FINGERPRINT: &str =")[1].split('"')[1])
        )
    (folder / "cut.pack").write_bytes(Path(packs[0][0]).read_bytes()[:-1])
    run("specgen", "build", *options, "--data=pack", "--target", target, "-o", ".", cwd=folder)
    return packs


def as_json(value):
    return json.dumps(value, default=str)


def request_lines(name):
    """A workload's requests, as JSON for one call on each line."""
    rows = requests(name).to_pylist()
    return "".join(f"{as_json(it)}\n" for it in (rows if name == "flights_stream" else [rows]))


def typed(value, ty):
    """The Python value for a host's, which has fewer types."""
    if value is None:
        return None
    if pa.types.is_list(ty) or pa.types.is_fixed_size_list(ty):
        items = json.loads(value) if isinstance(value, str) else value
        return [typed(item, ty.value_type) for item in items]
    if pa.types.is_decimal(ty):
        exact = Decimal(str(value))
        scaled = exact.quantize(Decimal(1).scaleb(-ty.scale))
        return scaled if scaled == exact else exact
    if pa.types.is_timestamp(ty):
        return dt.datetime.fromisoformat(value)
    if pa.types.is_boolean(ty):
        return {0: False, 1: True}[value]
    return float(value) if pa.types.is_floating(ty) else value


def assert_answer(name, rows, tolerance=None):
    """`tolerance` is for a platform with a maths library of its own."""
    answer, tolerances = expected(name), TOLERANCES.get(name, {})
    for row, wanted in zip(rows, answer.to_pylist(), strict=True):
        assert list(row) == list(wanted)
        for column in answer.schema:
            value, allowed = (
                typed(row[column.name], column.type),
                tolerances.get(column.name, tolerance),
            )
            assert is_close(value, wanted[column.name], allowed), (column.name, row, wanted)


def assert_json_answer(name, printed, tolerance=None):
    answers = [json.loads(line) for line in printed.splitlines()]
    assert_answer(name, answers if name == "flights_stream" else answers[0], tolerance)


def refusal(folder, target, sql, columns, *options):
    """The exit code and the message of a build that fails."""
    (folder / "q.sql").write_text(sql)
    command = [
        "specgen",
        "build",
        "q.sql",
        "--input",
        columns,
        "--target",
        target,
        "-o",
        ".",
        *options,
    ]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return done.returncode, done.stderr
