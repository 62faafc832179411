"""``init`` adds what is absent and leaves the user's text alone."""

import json
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from support import files

from contextkit import writer
from contextkit.memory.loading import load_snapshot
from contextkit.support.errors import ContextKitError
from contextkit.writer.rules.host_files import END, START, with_block

BLOCK = with_block(b"", "", force=False).rstrip()
OLD = START + b"\nOut of date\n" + END
TEXT = st.lists(st.sampled_from([b"\n", b"\r\n", b"\xef\xbb\xbf", b"p\xe3o", b"<!-- x -->", b" "])).map(
    b"".join
)


def test_an_empty_folder_becomes_a_valid_project(bare, command):
    seeded = json.loads(command("init", "--json").out)
    assert sorted(map(Path, seeded["created"])) == sorted(files(bare.root)) and len(files(bare.root)) == 4
    snapshot = load_snapshot(bare.root)
    assert (snapshot.findings, snapshot.preferences.store.revision) == ((), 0)
    before = {path: path.stat().st_mtime_ns for path in bare.root.rglob("*.*")}
    assert command("init").out == "Nothing was changed.\n"
    assert {path: path.stat().st_mtime_ns for path in bare.root.rglob("*.*")} == before


def test_the_seeded_store_is_the_node_programs(bare, corpus):
    writer.init_project(bare.root / "new")
    name = bare.store.relative_to(bare.root)
    assert (bare.root / "new" / name).read_bytes() == (corpus / "fresh-install" / name).read_bytes()


def test_the_nearest_project_is_seeded_from_a_subfolder(site, monkeypatch):
    (site.root / "src").mkdir()
    monkeypatch.chdir(site.root / "src")
    writer.init_project()
    assert site.guidance.exists() and list((site.root / "src").iterdir()) == []


def test_force_leaves_the_users_text_byte_for_byte(bare, command):
    writer.init_project(bare.root)
    bare.guidance.write_bytes(b"\xef\xbb\xbfMeu jeito\r\n")
    bare.store.write_bytes(b"{ not even JSON")
    (bare.root / "contextkit/memory/roadmap.md").write_bytes(b"Mine")
    (bare.root / "CLAUDE.md").write_bytes(b"Before " + OLD + b" after")
    before = files(bare.root)
    assert command("init", "--force").out == "updated  CLAUDE.md\n"
    assert files(bare.root) == before | {Path("CLAUDE.md"): b"Before " + BLOCK + b" after"}


def test_each_host_file_points_to_both_sources_and_copies_neither(site):
    site.folder.mkdir()
    site.guidance.write_text("Speak of rhubarb")
    writer.set_preference(site.root, "qa.depth", "quince", expected_revision=0)
    for name in ("AGENTS.md", "INSTRUCTIONS.md", "GEMINI.md"):
        (site.root / name).write_bytes(b"Mine\n")
    assert writer.init_project(site.root).written[-2:] == ("AGENTS.md", "INSTRUCTIONS.md")
    text = (site.root / "AGENTS.md").read_text()
    assert all(file.relative_to(site.root).as_posix() in text for file in (site.guidance, site.store))
    assert "rhubarb" not in text and "quince" not in text
    assert not (site.root / "CLAUDE.md").exists()


@pytest.mark.parametrize(
    ("text", "gap"),
    [
        (b"", b""),
        (b"\xef\xbb\xbf", b""),
        (b"A", b"\n\n"),
        (b"A\n", b"\n"),
        (b"A\n\n", b""),
        (b"A\r\n", b"\r\n"),
    ],
)
def test_a_new_block_follows_one_empty_line_in_the_files_own_line_ends(text, gap):
    block = (BLOCK + b"\n").replace(b"\n", b"\r\n" if b"\r" in text else b"\n")
    assert with_block(text, "CLAUDE.md", force=False) == text + gap + block


@seed(5)
@settings(max_examples=200, deadline=None, database=None)
@given(TEXT, TEXT, st.booleans())
def test_any_text_around_the_block_is_kept(before, after, force):
    result = with_block(before + OLD + after, "CLAUDE.md", force=force)
    assert (result.partition(START)[0], result.partition(END)[2]) == (before, after)
    assert b"Out of date" not in result and with_block(result, "CLAUDE.md", force=False) == result


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"A\n" + START + b"\nMine", "AGENTS.md:2: unbalanced"),
        (b"Mine\n\n" + END, "AGENTS.md:3: unbalanced"),
        (END + START, "AGENTS.md:1: unbalanced"),
        (START + b"\nMine\n" + OLD, "AGENTS.md:1: unbalanced"),
        (OLD + b"\nMine\n" + END, "AGENTS.md:5: unbalanced"),
        ("Mine".encode("utf-16"), "AGENTS.md: is not UTF-8"),
    ],
)
def test_unbalanced_markers_are_refused_and_nothing_is_written(bare, text, cause, force):
    (bare.root / "CLAUDE.md").write_bytes(b"Fine")
    (bare.root / "AGENTS.md").write_bytes(text)
    with pytest.raises(ContextKitError, match=cause):
        writer.init_project(bare.root, force=force)
    assert {path.name: path.read_bytes() for path in bare.root.iterdir()} == {
        "CLAUDE.md": b"Fine",
        "AGENTS.md": text,
    }


def test_a_second_block_is_reported_and_only_force_drops_it():
    text = OLD + b"\nMine\n" + OLD + b"\nAlso mine"
    with pytest.raises(ContextKitError, match=r"CLAUDE\.md:5: is a second block"):
        with_block(text, "CLAUDE.md", force=False)
    assert with_block(text, "CLAUDE.md", force=True) == BLOCK + b"\nMine\n\nAlso mine"


def test_the_node_programs_block_stays_unless_forced(corpus):
    theirs = (corpus / "every-authority/CLAUDE.md").read_bytes()
    for saved in (theirs, theirs.replace(b"\n", b"\r\n")):
        assert with_block(saved, "CLAUDE.md", force=False) == saved
    assert BLOCK in with_block(theirs, "CLAUDE.md", force=True)


def test_links_stay_links_and_none_is_followed_out_of_the_project(bare, tmp_path):
    (outside := tmp_path / "shared.md").write_text("Everyone's")
    (bare.root / "AGENTS.md").write_text("Mine")
    (bare.root / "CLAUDE.md").symlink_to("AGENTS.md")
    (bare.root / "INSTRUCTIONS.md").symlink_to(outside)
    seeded = writer.init_project(bare.root)
    assert (bare.root / "CLAUDE.md").is_symlink() and (bare.root / "CLAUDE.md").read_bytes().count(START) == 1
    assert outside.read_text() == "Everyone's" and "INSTRUCTIONS.md" in seeded.warnings[0]


def test_a_lost_store_is_not_hidden_behind_an_empty_one(site):
    writer.set_preference(site.root, "qa.depth", "deep", expected_revision=0)
    site.store.unlink()
    assert "a store that is missing" in writer.init_project(site.root, force=True).warnings[0]
    assert not site.store.exists()
