import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support import run_program


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium that resolves no host name."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not installed")
    options = ["--disable-gpu", "--disable-background-networking"]
    options += ["--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1"]
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=options)


@pytest.fixture(scope="session")
def run():
    """Runs the command line in a process of its own, and expects it to succeed."""

    def call(*arguments):
        done = run_program(*arguments)
        assert done.returncode == 0, done.stderr

    return call


@pytest.fixture(scope="session")
def demo(run, tmp_path_factory):
    """The folder that ``contextkit demo`` makes. Tests only read it."""
    run("demo", "--out", out := tmp_path_factory.mktemp("demo"))
    return out


@pytest.fixture(scope="session")
def small_pages(run, small_original, tmp_path_factory):
    """Every report on the small project, made on two kernels. Tests only read it, or copy it."""
    out = tmp_path_factory.mktemp("pages") / "out"
    run("report", "-p", "now=2026-02-01", "--jobs", "2", "--root", small_original, "--out", out)
    return out


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"
