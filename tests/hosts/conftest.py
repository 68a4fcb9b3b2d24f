import functools

import pytest

pytest.register_assert_rewrite("support", "foreign")

import support


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The folder that the modules of the workloads are built in."""
    return tmp_path_factory.mktemp("modules")


@pytest.fixture(scope="session")
def workload(built):
    """Gives a workload's module."""

    @functools.cache
    def module(name):
        support.build_workload(name, "python", built)
        return support.load(built, name)

    return module
