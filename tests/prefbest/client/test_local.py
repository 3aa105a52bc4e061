"""`prefbest.local` with real processes. `test_install.py` compares it with `prefbest.connect`."""

import asyncio
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import prefbest
from tests.support.client import lowest_id, material

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def children(of=None):
    return [p for p in psutil.Process(of).children() if "prefbest.client.child" in p.cmdline()]


@pytest.fixture
def folder(tmp_path, migrated_home):
    return shutil.copytree(migrated_home, tmp_path / "folder")


def test_two_folders_in_an_event_loop_outlive_interruptions_and_leave_no_process(
    folder, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "judging.py").write_text("raise SystemExit('The child took a file of the user.')")
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "another_project.settings")
    monkeypatch.setenv("DATABASE_URL", f"sqlite:///{tmp_path}/another-project.sqlite3")
    monkeypatch.setenv("PREFBEST_URL", "https://judging.invalid")

    async def notebook():
        one, new = prefbest.local(folder), prefbest.local("new/folder")
        study = one.create("study", **material())
        assert new.campaigns() == []
        assert len(children()) == 2
        del new
        [child] = children()

        with ThreadPoolExecutor(4) as threads:
            calls = [study.requests, study.settings] * 4
            assert list(threads.map(lambda call: call(), calls)) == [call() for call in calls]

        child.suspend()
        previous = signal.signal(signal.SIGALRM, lambda *_: (child.resume(), interrupt()))
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        with pytest.raises(KeyboardInterrupt):
            study.settings()
        signal.signal(signal.SIGALRM, previous)
        assert study.judge(lowest_id, assessor="ada") == 9
        one.close()
        with pytest.raises(prefbest.Error, match="has been closed"):
            study.status()

    def interrupt():
        raise KeyboardInterrupt

    asyncio.run(notebook())
    assert children() == []
    assert (tmp_path / "new/folder/prefbest.sqlite3").exists()
    assert not (tmp_path / "another-project.sqlite3").exists()


def test_the_child_ends_when_the_program_is_killed(folder):
    code = "import prefbest, sys; site = prefbest.local(sys.argv[1]); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, folder], **pipes) as program:
        program.stdout.readline()
        assert len(children(program.pid)) == 1
        program.kill()
        # The child shares this pipe, so reading ends only when the child has ended too.
        assert program.stderr.read() == b""


@pytest.mark.slow
def test_a_folder_that_cannot_be_used_is_named(write):
    file = write("This is not a folder.")
    with pytest.raises(prefbest.Error, match=f"{file} cannot be used"):
        prefbest.local(file)
    assert children() == []


def test_the_import_loads_nothing_and_a_module_that_hides_ours_is_named(write, tmp_path):
    write("", "evaluation.py")
    code = "import sys, prefbest; print({'prefbest.client', 'evaluation'} & {*sys.modules})"
    command = [sys.executable, "-c", f"{code}; prefbest.connect"]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ended.stdout == "set()\n"
    assert "evaluation.py hides prefbest's own package evaluation" in ended.stderr
