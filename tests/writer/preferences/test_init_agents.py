"""``init --agents`` adds a block and a hook, keeps all else, and can be undone."""

import json
import sys

import pytest
from support import files, put

from contextkit import writer
from contextkit.support.errors import ContextKitError

GUIDANCE = "contextkit/memory/preferences/personalization.md"
HOSTS = (".claude/settings.json", ".codex/hooks.json")
NODE = {"type": "command", "command": "node contextkit/runtime/hooks/governance-completion.mjs"}
SETTINGS = {"model": "ação", "hooks": {"Stop": [{"hooks": [NODE]}], "PreToolUse": []}, "env": {"A": 1.0}}


@pytest.fixture
def root(tmp_path):
    writer.init_project(tmp_path)
    return tmp_path


def commands(file):
    groups = json.loads(file.read_bytes())["hooks"]["Stop"]
    return [hook["command"] for group in groups for hook in group["hooks"]]


@pytest.mark.parametrize("settings", [SETTINGS, {"permissions": {"allow": ["Bash(ls)"]}}])
@pytest.mark.parametrize(("indent", "newline", "mark"), [(2, "\n", ""), ("\t", "\r\n", "\ufeff")])
def test_it_is_added_once_and_undone_to_the_byte(root, command, settings, indent, newline, mark):
    texts = dict.fromkeys(HOSTS, json.dumps(settings, indent=indent, ensure_ascii=False) + "\n")
    for name, text in (texts | {GUIDANCE: "# Ours\n\nBe brief.\n"}).items():
        put(root, name, "").write_bytes((mark + text.replace("\n", newline)).encode())
    before = files(root)
    call = command("init", "--agents", "--root", root, "--json")
    assert json.loads(call.out)["updated"] == [GUIDANCE, *HOSTS]
    assert "contextkit prove TASK" in (root / GUIDANCE).read_text("utf-8")
    for name in HOSTS:
        *others, ours = commands(root / name)
        assert others == [NODE["command"]] * ("hooks" in settings) and "contextkit check --hook" in ours
    assert not writer.init_project(root, agents=True).changed and not writer.init_project(root).changed
    assert command("init", "--no-agents", "--root", root).code == 0
    assert files(root) == before and not writer.init_project(root, agents=False).changed


def test_a_new_project_gets_the_block_and_is_told_that_it_has_no_hook(tmp_path):
    (warning,) = writer.init_project(tmp_path, agents=True).warnings
    assert "no Stop hook was added" in warning and not (tmp_path / ".claude").exists()
    assert "contextkit prove" in (tmp_path / GUIDANCE).read_text()


def test_an_edited_hook_stays_until_it_is_forced_and_leaves_its_group_alone(root):
    edited = {"type": "command", "command": "poetry run contextkit check --hook --strict"}
    file = put(root, HOSTS[0], json.dumps({"hooks": {"Stop": [{"hooks": [edited, NODE]}]}}))
    assert HOSTS[0] not in writer.init_project(root, agents=True).written
    writer.init_project(root, agents=True, force=True)
    assert (
        commands(file)[0] == NODE["command"] and "poetry" not in file.read_text() and len(commands(file)) == 2
    )


@pytest.mark.parametrize(
    ("place", "named"), [("tools/my env", "'tools/my env/bin'"), ("../away", ".venv/bin")]
)
def test_no_path_of_the_machine_is_written(root, monkeypatch, place, named):
    monkeypatch.setattr(sys, "prefix", str(root / place))
    file = put(root, HOSTS[0], "{}")
    writer.init_project(root, agents=True)
    assert f"PATH={named}:" in commands(file)[0]
    assert str(root.parent) not in file.read_text() + (root / GUIDANCE).read_text()


@pytest.mark.parametrize("text", ["{,}", "[]", '{"hooks": []}', '{"hooks": {"Stop": [{"hooks": [1]}]}}'])
def test_bad_settings_are_named_and_nothing_is_written(root, text):
    put(root, HOSTS[1], text)
    before = files(root)
    with pytest.raises(ContextKitError, match=HOSTS[1]):
        writer.init_project(root, agents=True)
    assert files(root) == before
