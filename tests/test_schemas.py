import json

import jsonschema
import pytest
from schema_files import schema_files
from support import TOP

FILES = {
    "tasks": "tasks.json",
    "workflow": "workflow.json",
    "workflow-state": "workflow-state.json",
    "context-manifest": "context-manifest.json",
    "business": "business.json",
    "operation": "operation.json",
    "owner-preferences": "owner-preferences.json",
    "run-state": "runs/*/state.json",
    "claim": ".workspace/*.json",
}


def validator(name):
    return jsonschema.Draft202012Validator(json.loads(schema_files()[f"{name}.schema.json"]))


def test_the_schemas_are_current():
    stored = {path.name: path.read_text("utf-8") for path in (TOP / "schemas").iterdir()}
    assert stored == schema_files(), "run: python tests/refresh.py"


@pytest.mark.parametrize("source", ["small_original", "corpus"])
def test_real_files_fit_their_schemas_and_an_empty_object_does_not(request, source):
    root = request.getfixturevalue(source) / ("every-authority" if source == "corpus" else "")
    for name, pattern in FILES.items():
        found = [json.loads(path.read_bytes()) for path in root.rglob(pattern)]
        assert found and not validator(name).is_valid({})
        for content in found:
            validator(name).validate(content)
