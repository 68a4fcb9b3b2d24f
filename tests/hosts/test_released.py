"""The first release itself saves a transform with its module, and this one serves that."""

import os
import pickle
import subprocess
import sys

import pytest
from support import ROOT, hide_cargo, macro_arguments, run
from test_saved import ANSWERS, MODULE, REQUESTS, SAVED, manifest

import specgen
from specgen import SpecializedTransform

RELEASE = "c39a088"

# It builds the module that the stored folder lacks.
SAVE = """import pathlib, pickle, sys
import specgen
assert specgen.FORMAT_VERSION == 1
transform = specgen.SpecializedTransform.load(sys.argv[1])
transform.save("saved")
pathlib.Path("saved.pickle").write_bytes(pickle.dumps(transform))
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder with that release's package."""
    found = subprocess.run(["git", "cat-file", "-e", RELEASE], cwd=ROOT, check=False)
    if found.returncode != 0:
        pytest.skip("this checkout lacks the history")
    folder = tmp_path_factory.mktemp("release")
    run("git", "archive", RELEASE, "-o", folder / "source.tar", cwd=ROOT)
    run("tar", "xf", "source.tar", cwd=folder)
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    run(*pip, "--target", folder / "site", folder / "specgen")
    return folder / "site"


# This release would refuse to build `by_id`.
@pytest.mark.parametrize("name", ["orders", "by_id"])
def test_its_folder_and_pickle_answer_as_before_without_cargo(site, name, tmp_path, monkeypatch):
    variables = os.environ | {"PYTHONPATH": str(site), "TZ": "UTC"}
    run(sys.executable, "-c", SAVE, SAVED / name, cwd=tmp_path, env=variables)
    hide_cargo(monkeypatch, tmp_path)
    folder, again = tmp_path / "saved", tmp_path / "again"
    SpecializedTransform.load(folder).save(again)
    assert (again / MODULE).read_bytes() == (folder / MODULE).read_bytes()
    unpickled = pickle.loads((tmp_path / "saved.pickle").read_bytes())
    for transform in [*map(SpecializedTransform.load, [folder, again]), unpickled]:
        assert repr(transform.infer_batch(REQUESTS)) == repr(ANSWERS[name])
        assert repr(transform.transform(REQUESTS).to_pylist()) == repr(ANSWERS[name])
        with pytest.raises(specgen.MissingColumn):
            transform.infer({})
        fingerprint = manifest(SAVED / name)["options"]["fingerprint"]
        assert f"--fingerprint={fingerprint}" in macro_arguments(transform.rust_macro(folder))
