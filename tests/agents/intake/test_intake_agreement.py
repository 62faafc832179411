"""Agreement with model-labelled requests. Run with ``-s`` to see the figures.

``fresh-requests.jsonl`` was written after the rules were finished. Never tune on it.
"""

import json
from pathlib import Path

from contextkit import intake


def check_agreement(file, root):
    (root / "contextkit/memory").mkdir(parents=True)
    results = {}
    for line in file.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        found = intake(row["text"], root).to_dict()
        right = {key: found[key] == row[key] for key in ("interaction", "nature", "executionMode")}
        measures = {"interaction": right["interaction"], "all three": all(right.values())}
        measures[f"interaction, {row['lang']}"] = right["interaction"]
        if row["interaction"] == "mutation":
            measures |= {"nature": right["nature"], "shape": right["executionMode"]}
        else:
            measures["false mutation"] = found["interaction"] == "mutation"
        for name, value in measures.items():
            results.setdefault(name, []).append(value)
    share = {name: sum(values) / len(values) for name, values in results.items()}
    for name, values in sorted(results.items()):
        print(f"\n{file.name}: {name}: {sum(values)}/{len(values)} ({share[name]:.1%})", end="")
    assert share["interaction"] >= 0.80
    assert share["all three"] >= 0.65
    assert share["false mutation"] <= 0.04


def test_agreement_on_requests_that_were_not_tuned_on(tmp_path):
    check_agreement(Path(__file__).with_name("fresh-requests.jsonl"), tmp_path)


def test_agreement_on_the_development_set(corpus, tmp_path):
    check_agreement(corpus / "intake-dev.jsonl", tmp_path)
