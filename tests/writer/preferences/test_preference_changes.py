"""Setting, confirming and clearing preferences."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime

import numpy as np
import pytest
from support import files

from contextkit import writer
from contextkit.memory.loading import load_snapshot
from contextkit.support.errors import ContextKitError, RevisionConflict

NOW = datetime(2026, 3, 5, 10, tzinfo=UTC)
GUESS = {"source": "inferred", "confidence": 0.6, "actor": "system"}
RACER = """
import sys
from contextkit import RevisionConflict, writer
from contextkit.memory.loading import load_snapshot
root, name = sys.argv[1:]
for number in range(20):
    while True:
        store = load_snapshot(root).preferences.store
        try:
            revision = store.revision if store else 0
            change = writer.set_preference(root, f"qa.{name}-{number}", number, expected_revision=revision)
        except RevisionConflict:
            continue
        print(change.revision)
        break
"""


def put(site, key="qa.depth", value="deep", at=0, **options):
    return writer.set_preference(site.root, key, value, expected_revision=at, **options)


def healthy(site):
    snapshot = load_snapshot(site.root)
    assert snapshot.findings == ()
    return snapshot.preferences.store


def test_the_node_programs_history_replays_to_the_same_bytes(site, corpus):
    theirs = corpus / "every-authority/contextkit/memory/preferences"
    store = json.loads((theirs / site.store.name).read_bytes())
    lines, depth = store["preferences"]
    times = [datetime.fromisoformat(event["at"]) for event in store["audit"]]
    put(site, depth["key"], depth["value"], evidence_refs=depth["evidenceRefs"], now=times[0], **GUESS)
    put(site, lines["key"], lines["value"], at=1, now=times[1])
    writer.confirm_preference(site.root, depth["key"], expected_revision=2, now=times[2])
    for file in (site.store, site.log):
        assert file.read_bytes() == (theirs / file.name).read_bytes()


@pytest.mark.parametrize(
    ("value", "text", "mark"),
    [
        (True, "true", "4db211e5"),
        (200.0, "200", "c3e7575d"),
        (1e-7, "1e-7", "5228e5cf"),
        (1e21, "1e+21", "b6a7b1f5"),
        ("🍎", '"🍎"', "7b950757"),
    ],
)
def test_values_are_spelled_and_fingerprinted_as_in_javascript(site, value, text, mark):
    put(site, value=value)
    assert f'"value": {text},' in site.store.read_text(encoding="utf-8")
    assert healthy(site).audit[0].value_fingerprint == mark


def test_every_change_is_appended_to_the_audit_without_its_value(site):
    put(site, value="rhubarb", now=NOW, **GUESS)
    first = site.log.read_bytes()
    writer.confirm_preference(site.root, "qa.depth", expected_revision=1, actor="human")
    put(site, value="quince", at=2)
    (entry,) = healthy(site).preferences
    assert (entry.value, entry.source, entry.first_seen_at) == ("quince", "explicit", NOW)
    assert writer.reset_preferences(site.root, expected_revision=3).revision == 4
    store, log = healthy(site), site.log.read_bytes()
    assert [event.action for event in store.audit] == ["edit", "confirm", "edit", "reset"]
    assert (store.preferences, store.audit[-1].cleared_count) == ((), 1)
    assert log.startswith(first) and b"rhubarb" not in log and b"quince" not in log


@pytest.mark.parametrize("key", ["qa.depth", " qa.depth"])
def test_a_guess_never_replaces_the_owners_word(site, key):
    put(site)
    before = files(site.root)
    assert not put(site, key, "shallow", at=1, **GUESS).changed
    assert files(site.root) == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"key": "colour.theme"}, "key: should look like"),
        ({"key": "qa"}, "key: should look like"),
        ({"key": "context.token-budget"}, "contains 'token'"),
        ({"value": ""}, "value: should not be blank"),
        ({"value": "🍎" * 81}, "longer than 160"),
        ({"value": float("nan")}, "finite number"),
        ({"value": 10**30}, "finite number"),
        ({"value": {"a": 1}}, "finite number"),
        ({"value": "use SK-abc123"}, "an API key"),
        ({"value": "-----BEGIN RSA PRIVATE KEY-----"}, "a private key"),
        ({"value": "Password\u00a0= x"}, "a password or token"),
        ({"value": "ask ana@example.org"}, "an e-mail address"),
        ({"value": "123.456.789-00"}, "a CPF number"),
        ({"scope": "projcet"}, "scope: should be one of"),
        ({"confidence": 0.5}, "always 1"),
        ({"source": "inferred"}, "confidence: an inferred preference needs one"),
        ({"source": "inferred", "confidence": 0}, "confidence: should be above 0"),
        ({"evidence_refs": ["/home/ana/notes.md"]}, r"evidence_refs\[0\]"),
        ({"evidence_refs": ["a.md", "C:\\notes.md"]}, r"evidence_refs\[1\]"),
        ({"evidence_refs": ["../notes.md"]}, r"evidence_refs\[0\]"),
        ({"actor": "system"}, "system may only set an inferred"),
        ({"at": 0}, "is at revision 1, not 0"),
        ({"at": None}, "expected_revision"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(site, options, cause):
    put(site)
    before = files(site.root)
    with pytest.raises(ContextKitError, match=cause):
        put(site, **{"at": 1, **options})
    assert files(site.root) == before


def test_only_a_person_confirms_and_only_what_exists(site):
    put(site, **GUESS)
    with pytest.raises(ContextKitError, match="system may only"):
        writer.confirm_preference(site.root, "qa.depth", expected_revision=1, actor="system")
    with pytest.raises(ContextKitError, match=r"no preference 'qa\.width'"):
        writer.confirm_preference(site.root, "qa.width", expected_revision=1)
    assert healthy(site).preferences[0].source == "inferred"


@pytest.mark.sweep
def test_racing_writers_lose_nothing(site):
    racers = [
        subprocess.Popen([sys.executable, "-c", RACER, site.root, name], stdout=subprocess.PIPE)
        for name in "abcd"
    ]
    acknowledged = [int(line) for racer in racers for line in racer.communicate()[0].split()]
    store = healthy(site)
    assert sorted(acknowledged) == list(range(1, 81))
    assert (len(store.preferences), len(store.audit), len(site.log.read_bytes().splitlines())) == (80, 80, 80)


@pytest.mark.parametrize("then", ["repeat", "another change"])
def test_a_change_cut_off_between_store_and_stream_is_finished(site, then):
    put(site)
    real = os.replace

    def cut(source, target):
        if target == site.log:
            raise KeyboardInterrupt
        real(source, target)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", cut)
        put(site, value="deeper", at=1)
    with pytest.raises(RevisionConflict):
        put(site, value="a rival's", at=1)
    change = put(site, value="deeper", at=1) if then == "repeat" else put(site, "qa.width", at=2)
    assert healthy(site).revision == change.revision == (2 if then == "repeat" else 3)
    with pytest.raises(RevisionConflict):
        put(site, value="deeper", at=1)


def test_files_saved_on_windows_keep_their_unknown_keys_and_history(site):
    put(site)
    record = {"mine": 1, **dict(reversed(json.loads(site.store.read_bytes()).items()))}
    site.store.write_text(json.dumps(record, indent=4), encoding="utf-8-sig", newline="\r\n")
    site.log.write_bytes(saved := b"\xef\xbb\xbf" + site.log.read_bytes().rstrip())
    put(site, "graph.depth", at=1)
    assert [entry.key for entry in healthy(site).preferences] == ["graph.depth", "qa.depth"]
    assert list(json.loads(site.store.read_bytes())) == list(record)
    assert site.log.read_bytes().startswith(saved + b"\n{")


def test_a_stream_that_is_ahead_of_the_store_is_reported_and_kept(site):
    put(site)
    older = site.store.read_bytes()
    put(site, "qa.lost", at=1)
    site.store.write_bytes(older)
    assert "is ahead of the store" in put(site, "qa.width", at=1).warnings[0]
    assert len(site.log.read_bytes().splitlines()) == 3


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda site: site.store.write_text("{"), "owner-preferences.json:1: is not valid JSON"),
        (lambda site: site.store.unlink(), "owner-preferences.json: is missing"),
        (lambda site: site.log.write_bytes(site.log.read_bytes() + b"oops\n"), "audit.jsonl:2:"),
    ],
)
def test_a_damaged_store_is_never_shown_as_empty_or_written_over(site, damage, cause, command):
    put(site)
    damage(site)
    before = files(site.root)
    with pytest.raises(ContextKitError, match=cause):
        put(site, at=1)
    shown = command("prefs")
    assert (shown.code, shown.out) == (1, "") and cause in shown.err
    assert files(site.root) == before


def test_the_commands(site, command):
    assert command("prefs").out == "Revision 0, no preferences\n"
    assert files(site.root) == {}
    assert command("prefs", "set", "qa.code", "007", "--expect-revision", "0").out == "Revision 1\n"
    guess = ["--source", "inferred", "--confidence", "0.5", "--expect-revision", "1"]
    command("prefs", "set", "qa.rounds", "3", "--type", "number", *guess)
    assert command("prefs", "confirm", "qa.rounds", "--expect-revision", "2").code == 0
    assert command("prefs", "reset", "--expect-revision", "2").code == 3
    assert command("prefs", "set", "qa.on", "1", "--type", "boolean", "--expect-revision", "3").code == 2
    listed = json.loads(command("prefs", "--json", "--root", site.root).out)
    assert [(entry["value"], entry["source"]) for entry in listed["preferences"]] == [
        ("007", "explicit"),
        (3, "explicit"),
    ]


def test_a_refused_first_change_leaves_no_folder(site):
    with pytest.raises(RevisionConflict):
        writer.set_preference(site.root, "qa.depth", "thorough", expected_revision=3)
    assert not site.folder.exists()


def test_a_confidence_computed_with_numpy_is_stored_as_a_number(site):
    guess = GUESS | {"confidence": np.float64(0.25)}
    writer.set_preference(site.root, "qa.depth", "thorough", expected_revision=0, **guess)
    assert b'"confidence": 0.25,' in site.store.read_bytes()
