"""What each platform installs. `make lock` checks that the package index has a wheel for each."""

import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from packaging.requirements import Requirement

from evaluation import InputError, read_votes
from evaluation.formats.tables import arrow
from judging.crowd.platforms.errors import NoAccessError
from judging.crowd.platforms.mturk import api

ROOT = Path(__file__).parents[2]
DECLARED = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
LOCK = (ROOT / "requirements.lock").read_text()
LOCKED = [line for line in LOCK.splitlines() if not line.startswith("#")]
INTEL_MAC, LINUX_ARM, LINUX = ("darwin", "x86_64"), ("linux", "aarch64"), ("linux", "x86_64")


def needed(lines, system, machine):
    """Return the versions that are allowed on a platform, by library."""
    platform = {"sys_platform": system, "platform_machine": machine}
    platform |= {"python_version": "3.11", "python_full_version": "3.11.9"}
    requirements = map(Requirement, lines)
    return {
        r.name: r.specifier for r in requirements if not r.marker or r.marker.evaluate(platform)
    }


@pytest.mark.parametrize(
    "platform", [INTEL_MAC, LINUX_ARM, LINUX, ("darwin", "arm64"), ("win32", "AMD64")], ids="-".join
)
def test_the_lock_pins_every_dependency_to_an_allowed_version(platform):
    locked = needed(LOCKED, *platform)
    for name, allowed in needed(DECLARED, *platform).items():
        [pin] = locked.get(name) or pytest.fail(f"{name} is not locked. Run: make lock UPGRADE=")
        assert (pin.operator, pin.version in allowed) == ("==", True), name
    assert "://" not in LOCK


def test_no_platform_is_given_a_library_that_it_would_have_to_build():
    assert "0.63" not in needed(DECLARED, *INTEL_MAC)["numba"]
    assert "0.63" in needed(DECLARED, *LINUX)["numba"]
    assert "pytrec-eval-terrier" not in needed(LOCKED, *LINUX_ARM)
    assert "ir-measures" in needed(DECLARED, *LINUX)


def test_without_boto3_mechanical_turk_says_what_to_install(monkeypatch):
    assert "boto3" not in needed(LOCKED, *LINUX)
    monkeypatch.setattr(api, "find_spec", lambda name: None)
    with pytest.raises(NoAccessError, match="pip install boto3"):
        api.MTurkApi("http://127.0.0.1:0").call("get_account_balance")


@pytest.mark.parametrize("is_large", [False, True])
def test_without_pyarrow_a_parquet_file_says_what_to_install(tmp_path, monkeypatch, is_large):
    assert "pyarrow" not in needed(DECLARED, *LINUX)
    assert "pyarrow" in needed(LOCKED, *LINUX)  # so the Docker image reads Parquet
    pd.DataFrame([{"left": "a", "right": "b", "winner": "a"}]).to_parquet(tmp_path / "votes")
    monkeypatch.setitem(sys.modules, "pyarrow", None)  # so that importing it fails
    if is_large:
        monkeypatch.setattr(arrow, "SMALLEST_BYTES", 1)
    with pytest.raises(InputError, match=r"votes: a Parquet file needs .* pip install pyarrow$"):
        read_votes(tmp_path / "votes")
