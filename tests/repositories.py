"""Real git repositories for tests, untouched by the settings of whoever runs them."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_EDITOR": "true",
    **{f"GIT_{role}_NAME": "lead" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "lead@example.invalid" for role in ("AUTHOR", "COMMITTER")},
}


@dataclass
class Git:
    """Calls git in a folder: ``git("switch", "-c", "work")``."""

    folder: Path

    @classmethod
    def init(cls, folder):
        """A new repository on the branch ``main``, with no commit."""
        folder.mkdir(parents=True, exist_ok=True)
        git = cls(folder)
        git("init", "-q", "-b", "main")
        git("config", "gc.auto", "0")
        return git

    def __call__(self, *arguments, check=True, at=None):
        dates = {f"GIT_{role}_DATE": at.isoformat() for role in ("AUTHOR", "COMMITTER")} if at else {}
        done = subprocess.run(
            ["git", *map(str, arguments)],
            cwd=self.folder,
            env={k: v for k, v in os.environ.items() if not k.startswith("GIT_")} | SETTINGS | dates,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0 or not check, done.stdout + done.stderr
        return done.stdout.strip()

    def commit(self, message="Work", at=None):
        """Commit everything, and return the commit's id."""
        self("add", "-A")
        self("commit", "-q", "--allow-empty", "-m", message, at=at)
        return self("rev-parse", "HEAD")

    def clone(self, target, *options):
        self("clone", "-q", *options, self.folder.as_uri(), target)
        return Git(target)
