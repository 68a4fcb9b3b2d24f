"""A wheel's version and tag tell pip the truth."""

import importlib.metadata
import re
import sys

import pytest
from packaging.utils import parse_wheel_filename
from support import build, run

# Text in a module is no need of its own.
QUERY = "SELECT x + {} AS y, 'GLIBC_2.99' AS note FROM __THIS__"

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it is about glibc")


def wheel(folder, day):
    folder.mkdir(exist_ok=True)
    build(folder, "daily", QUERY.format(day), "x INTEGER", "python")
    (made,) = folder.glob("*.whl")
    return made


def test_the_last_build_is_the_upgrade_even_if_it_goes_back(tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--upgrade"]
    links = []
    for at, day in enumerate([1, 2, 1, 2]):
        links.append(f"--find-links={wheel(tmp_path / str(at), day).parent}")
        run(*pip, *links, f"--target={tmp_path / 'site'}", "daily")
        ask = "import daily; print(daily.infer({'x': 0})['y'])"
        assert run(sys.executable, "-c", ask, cwd=tmp_path / "site") == f"{day}\n"


@pytest.mark.parametrize("earlier", ["0+hffffffffffff", "1.9000000000000000+hffffffffffff"])
def test_it_is_above_an_old_wheel_and_one_from_a_fast_clock(tmp_path, earlier):
    made = wheel(tmp_path, 1)
    old = made.rename(tmp_path / re.sub("-[^-]+-", f"-{earlier}-", made.name, count=1))
    assert parse_wheel_filename(wheel(tmp_path, 1).name)[1] > parse_wheel_filename(old.name)[1]


@on_linux
def test_the_tag_names_the_glibc_that_the_module_needs(tmp_path):
    (tmp_path / f"daily-0+h0-cp310-abi3-linux_{run('uname', '-m').strip()}.whl").touch()
    made = wheel(tmp_path, 1)
    needs = run("readelf", "--version-info", tmp_path / "daily.abi3.so")
    minor = max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", needs)))
    assert f"-manylinux_2_{minor}_" in made.name


@on_linux
def test_the_packages_own_tag_names_a_glibc():
    assert "Tag: py3-none-manylinux_2_" in importlib.metadata.distribution("specgen").read_text(
        "WHEEL"
    )
