"""The wasm module in Node, in Chromium and in wasmtime."""

import html
import os
import re
import shutil
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import foreign
import pytest
from support import ROOT, build, build_workload, load, run
from test_values import COLUMNS

SCRIPTS = Path(__file__).parent / "wasm"
# Its maths library is not the platform's.
TOLERANCE = 1e-14
# It calls each function of the maths library that Rust lacks.
COUNTED = """SELECT count(*) OVER (ORDER BY t ROWS 9 PRECEDING) AS n,
acosh(x + 1) + asinh(x) + atanh(x) + cbrt(x) + gamma(x + 1) + lgamma(x + 1) AS y FROM __THIS__"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wasm")
    build_workload("flights", "wasm", folder)
    return folder


@pytest.mark.parametrize("name", foreign.NAMES)
def test_a_workload_in_node(folder, name):
    build_workload(name, "wasm", folder)
    lines = run(
        "node", SCRIPTS / "lines.mjs", folder / f"{name}.mjs", input=foreign.request_lines(name)
    ).splitlines()
    for answers in [lines[::2], lines[1::2]]:
        foreign.assert_json_answer(name, "\n".join(answers), TOLERANCE)


def test_the_marshaller(tmp_path):
    stream = [tmp_path, "counted", COUNTED, "t INTEGER, x DOUBLE"]
    build(*stream, "python", "--stream=t")
    module = load(tmp_path, "counted")
    state = module.State()
    module.infer_batch([{"t": 2, "x": 0}, {"t": 3, "x": 0}], state)
    (tmp_path / "python.state").write_bytes(state.save())
    build(*stream, "wasm", "--stream=t")
    every_type = 'SELECT *, (tiny, size) AS pair, flag AS "__proto__" FROM __THIS__'
    build(tmp_path, "every_type", every_type, COLUMNS, "wasm")
    build(tmp_path, "checked", foreign.CHECKED, foreign.CHECKED_COLUMNS, "wasm")
    fingerprint = foreign.priced(tmp_path, "wasm")[0][1]
    run("node", SCRIPTS / "checks.mjs", cwd=tmp_path, env=os.environ | {"FINGERPRINT": fingerprint})


def test_the_package_installs_with_its_types(tmp_path):
    (tmp_path / "out").mkdir()
    build(tmp_path / "out", "checked", foreign.CHECKED, foreign.CHECKED_COLUMNS, "wasm")
    (tmp_path / "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--no-audit", "--install-links", "./out", "typescript@5", cwd=tmp_path)
    shutil.copy(SCRIPTS / "typed.ts", tmp_path)
    run(
        "npx",
        "tsc",
        "--strict",
        "--module",
        "nodenext",
        "--target",
        "es2022",
        "typed.ts",
        cwd=tmp_path,
    )
    run("node", "typed.js", cwd=tmp_path)
    code, message = foreign.refusal(tmp_path, "wasm", "FROM __THIS__", "n INTEGER")
    assert (code, "one that specgen did not write" in message) == (2, True)


def test_flights_in_chromium(folder, tmp_path):
    page = """<pre></pre><script type="module">
import { load } from "./flights.mjs";
const rows = (await load()).inferBatch(await (await fetch("requests.json")).json());
const mark = (_, it) => (Object.is(it, -0) ? "-0.0" : typeof it === "bigint" ? Number(it) : it);
document.querySelector("pre").textContent = JSON.stringify(rows, mark);
await fetch("done");
</script><img src="wait">"""
    (folder / "index.html").write_text(page)
    (folder / "requests.json").write_text(foreign.request_lines("flights"))
    done = threading.Event()

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            # The page is not loaded, and so not printed, until its image has come.
            if self.path == "/done":
                done.set()
            elif self.path == "/wait":
                done.wait(60)
            super().do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        flags = [
            "headless",
            "disable-gpu",
            "disable-quic",
            "no-first-run",
            "disable-background-networking",
            "disable-component-update",
            "disable-sync",
            "dump-dom",
        ]
        flags += [f"user-data-dir={tmp_path}"] + (["no-sandbox"] if os.geteuid() == 0 else [])
        dom = run(
            "chromium",
            *(f"--{flag}" for flag in flags),
            f"http://127.0.0.1:{server.server_port}/",
            timeout=120,
        )
        server.shutdown()
    foreign.assert_json_answer(
        "flights", html.unescape(re.search("<pre>(.*)</pre>", dom)[1]), TOLERANCE
    )


def test_flights_in_wasmtime(folder):
    script = ROOT / "examples/wasm/host.py"
    printed = run(
        sys.executable, script, folder / "flights.wasm", input=foreign.request_lines("flights")
    )
    foreign.assert_json_answer("flights", printed, TOLERANCE)
