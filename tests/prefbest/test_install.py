"""The package works away from its source, with only the dependencies that it declares."""

import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import httpx

import prefbest
from tests.support.both_ways import check_same_results
from tests.support.site import Site, need, wait_until

ROOT = Path(__file__).parents[2]
UV = (sys.executable, "-m", "uv")


def run(*command, cwd=None):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def share_compiled_code(venv):
    """Spare the new environment from compiling. Python and Numba ignore any stale file."""
    ours = Path(sysconfig.get_path("purelib"))
    [theirs] = venv.glob("lib/*/site-packages")
    half_written = shutil.ignore_patterns("*.pyc.*", "*.tmp.*")
    for top, folders in ((ours, "**/__pycache__"), (ROOT, "bandits/**/__pycache__")):
        for folder in top.glob(folders):
            if (copy := theirs / folder.relative_to(top)).parent.is_dir():
                shutil.copytree(folder, copy, ignore=half_written, dirs_exist_ok=True)


def check_demo(folder, program, *, wait_for_report):
    folder.mkdir()
    with (
        Site(folder, [program]) as site,
        httpx.Client(trust_env=False, follow_redirects=True) as web,
    ):
        site.serve("demo", "--no-browser", "--processes", "1")
        welcome = web.get(site.printed_link("demo")).text
        report = site.url + re.search(r'"(/campaigns/\d+/report/)"', welcome)[1]
        if wait_for_report:  # which needs Numba, SciPy and Matplotlib
            wait_until(lambda: "data-refresh" not in web.get(report).text, 240, pause=1)
            assert "bm25" in web.get(report).text
        runs = web.get(report).text
        judging = web.post(site.printed_link("judge")).text
        assert 'data-side="left"' in judging
        assets = set(re.findall(r'"(/static/[^"]+)"', runs + judging))
        assert len(assets) >= 7
        assert {web.get(site.url + asset).status_code for asset in assets} == {200}
        assert (site.stop(), site.errors) == (0, "")


def check_client(folder, venv):
    """One program gives the same results through a server and in a data folder."""
    folder.mkdir()
    with Site(folder, [venv / "bin/prefbest"]) as site:
        site.env.pop("PYTHONPATH", None)
        site.serve("serve", "--processes", "1")
        check_same_results(site, venv / "bin/python", folder / "new-folder")
        with prefbest.local(site.home) as beside:
            assert [each.name for each in beside.campaigns()] == ["study", "versions"]
            link = beside.campaign("study").invite("bo")["bo"]
        assert link.startswith(f"{site.url}/judge/")
        assert httpx.get(link, trust_env=False).status_code == 200
        assert site.errors == ""


def test_the_demo_and_the_client_work_from_a_wheel_and_the_demo_from_a_git_url(tmp_path):
    source, venv = tmp_path / "source", tmp_path / "venv"
    leftovers = shutil.ignore_patterns(".*", "__pycache__", "prefbest-data", "dist")
    shutil.copytree(ROOT, source, ignore=leftovers)
    run(*UV, "build", "--python", sys.executable, "--out-dir", tmp_path / "dist", source)
    run(*UV, "venv", "--python", sys.executable, venv)

    # uv links the dependencies from its cache, where pip would spend a minute unpacking them.
    run(*UV, "pip", "install", "--python", venv, *(tmp_path / "dist").glob("*.whl"))
    share_compiled_code(venv)
    check_demo(tmp_path / "from-wheel", venv / "bin/prefbest", wait_for_report=True)
    check_client(tmp_path / "client", venv)

    need("git")
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    run("git", *identity, "commit", "--no-gpg-sign", "-m", "Snapshot", cwd=source)
    pip = (sys.executable, "-m", "pip", "--python", venv)
    run(*pip, "uninstall", "--yes", "prefbest")
    run(*pip, "install", f"git+{source.as_uri()}")
    shutil.rmtree(source)
    check_demo(tmp_path / "from-git", venv / "bin/prefbest", wait_for_report=False)
