"""What was saved earlier, or elsewhere, still serves. Only its owner can read it."""

import datetime as dt
import hashlib
import json
import os
import pickle
import re
import runpy
import shutil
import sys

import pytest
from sklearn.base import clone
from support import ROOT, hide_cargo

from specgen import BuildError, SpecializedTransform, _compiler

# The first release wrote these, and gave the answers.
SAVED = ROOT / "tests/data/saved"
ANSWERS = json.loads((SAVED / "answers.json").read_text())
REQUESTS = [it | {"placed": dt.datetime.fromisoformat(it["placed"])} for it in ANSWERS["requests"]]
MODULE = "module/query.abi3.so"


def manifest(folder):
    return json.loads((folder / "specgen.json").read_text())


def unpickled(name):
    return pickle.loads((SAVED / f"{name}.pickle").read_bytes())


def assert_as_before(transform):
    assert repr(transform.infer_batch(REQUESTS)) == repr(ANSWERS["orders"])
    assert transform.module_.FINGERPRINT == manifest(SAVED / "orders")["options"]["fingerprint"]


@pytest.fixture
def saved(tmp_path):
    """With a module for this machine."""
    SpecializedTransform.load(SAVED / "orders").save(tmp_path / "saved")
    return tmp_path / "saved"


@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo"])
def test_the_first_releases_folder_and_pickle_answer_as_before(zone, monkeypatch, tmp_path):
    monkeypatch.setenv("TZ", zone)
    for transform in [SpecializedTransform.load(SAVED / "orders"), unpickled("orders")]:
        assert "late.txt" in repr(transform)
        assert clone(transform).get_params()["time_zone"] is None
        assert_as_before(transform)
        assert "time_zone" not in transform.rust_macro("saved")
        transform.save(tmp_path)
        assert manifest(tmp_path)["options"] == manifest(SAVED / "orders")["options"]
        assert_as_before(pickle.loads(pickle.dumps(transform)))


def test_the_first_releases_pickle_transforms_without_cargo(monkeypatch, tmp_path):
    hide_cargo(monkeypatch, tmp_path)
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    rows = [it | {"placed": it["placed"].astimezone(dt.timezone.utc)} for it in REQUESTS]
    assert repr(unpickled("orders").transform(rows).to_pylist()) == repr(ANSWERS["orders"])
    with pytest.raises(BuildError, match="release of specgen that saved it"):
        unpickled("by_id").transform(rows)


def test_version_2_answers_as_before():
    requests = runpy.run_path(SAVED / "write_2.py")["TRAIN"].drop(columns="name")
    wanted = json.loads((SAVED / "visits.json").read_text())
    for transform in [SpecializedTransform.load(SAVED / "visits"), unpickled("visits")]:
        assert transform.transform(requests).to_dict("records") == wanted
        assert transform.infer_batch(requests.itertuples()) == wanted
        assert transform.module_.FINGERPRINT == manifest(SAVED / "visits")["options"]["fingerprint"]


def test_a_save_that_is_now_refused_opens_and_says_what_to_do(tmp_path):
    advice = "(?s)cannot be built again: .*release of specgen that saved it.*`fit`.*train.parquet"
    with pytest.warns(RuntimeWarning, match=advice):
        loaded = SpecializedTransform.load(SAVED / "by_id")
    for transform in [loaded, unpickled("by_id")]:
        with pytest.raises(BuildError, match=advice):
            transform.infer(REQUESTS[0])
        transform.save(tmp_path)
        assert (tmp_path / "query.sql").read_text() == transform.sql
        transform.set_params(sql="SELECT amount AS total FROM __THIS__")
        assert transform.fit(tmp_path / "train.parquet").infer(REQUESTS[0]) == {"total": 12.5}


def test_a_rebuild_that_would_have_another_fingerprint_is_refused(tmp_path):
    folder = shutil.copytree(SAVED / "orders", tmp_path / "saved")
    changed = manifest(folder)
    changed["options"]["fingerprint"] = "0" * 64
    (folder / "specgen.json").write_text(json.dumps(changed))
    with pytest.warns(RuntimeWarning), pytest.raises(BuildError, match="(?s)not 0{64}.*`fit`"):
        SpecializedTransform.load(folder).infer(REQUESTS[0])


@pytest.mark.skipif(sys.platform != "linux", reason="it is about glibc")
def test_a_module_for_a_newer_linux_is_built_again(saved, monkeypatch):
    library, count = re.subn(rb"GLIBC_2\.(\d\d)\0", rb"GLIBC_9.\1\0", (saved / MODULE).read_bytes())
    assert count
    (saved / MODULE).write_bytes(library)
    changed = manifest(saved)
    changed["files"][MODULE] = hashlib.sha256(library).hexdigest()
    (saved / "specgen.json").write_text(json.dumps(changed))

    with monkeypatch.context() as without_rust:
        hide_cargo(without_rust, saved.parent)
        with pytest.raises(BuildError, match="(?s)does not load here.*GLIBC_9.*install Rust"):
            SpecializedTransform.load(saved)
    served = SpecializedTransform.load(saved)
    assert_as_before(served)
    served.save(saved)
    assert b"GLIBC_9." not in (saved / MODULE).read_bytes()


def open_to_others(folder):
    return {path.name for path in [folder, *folder.rglob("*")] if path.stat().st_mode & 0o077}


def test_only_the_owner_can_read_the_rows(tmp_path, monkeypatch, request):
    mask = os.umask(0)
    request.addfinalizer(lambda: os.umask(mask))
    seen, run = [], _compiler.run

    def watched(arguments, folder, *more):
        seen.append((folder, open_to_others(folder)))
        return run(arguments, folder, *more)

    monkeypatch.setattr(_compiler, "run", watched)
    transform = SpecializedTransform.load(SAVED / "orders")
    assert [(folder.exists(), names) for folder, names in seen] == [(False, set())]
    transform.save(tmp_path / "new")
    assert open_to_others(tmp_path / "new") == set()
    (tmp_path / "made").mkdir()
    transform.save(tmp_path / "made")
    assert open_to_others(tmp_path / "made") == {"made"}


def test_a_later_save_keeps_the_access_that_was_given(saved):
    saved.chmod(0o750)
    (saved / "query.sql").chmod(0o640)
    SpecializedTransform.load(saved).save(saved)
    assert open_to_others(saved) == {"saved", "query.sql"}
    assert saved.stat().st_mode & 0o777 == 0o750
