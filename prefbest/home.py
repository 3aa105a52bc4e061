"""The data folder. Nothing is created in it until something is needed."""

import secrets
from pathlib import Path

from filelock import FileLock


def make_home(home: Path) -> None:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)


def setup_lock(home: Path) -> FileLock:
    """Keeps two commands from setting up the same folder at once."""
    make_home(home)
    return FileLock(home / "setup.lock", is_singleton=True)


def secret_key(home: Path) -> str:
    path = home / "secret-key"
    if not path.exists():
        with setup_lock(home):
            if not path.exists():
                fresh = path.with_suffix(".new")
                fresh.touch(mode=0o600)
                fresh.write_text(secrets.token_urlsafe(50))
                fresh.replace(path)
    return path.read_text().strip()
