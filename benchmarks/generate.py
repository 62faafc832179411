"""Makes a project of any size from the seeded sample: ``python benchmarks/generate.py FOLDER COPIES``."""

import shutil
import sys
from pathlib import Path

from contextkit import sample
from contextkit.loading import load_snapshot


def generate(seed_project: Path, root: Path, copies: int) -> Path:
    """A copy of ``seed_project`` in which each workflow stands ``copies`` times, under new ids."""
    shutil.copytree(seed_project, root)
    packages = [scope for scope in load_snapshot(root).scopes if scope.kind == "workflow"]
    for place, scope in enumerate(packages, 1):
        folder = Path(scope.place.folder)
        files = {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        for number in range(place + len(packages), copies * len(packages) + 1, len(packages)):
            new_id = f"WF-{number:04}"
            for name, content in files.items():
                target = folder.with_name(folder.name.replace(scope.id, new_id)) / name
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content.replace(scope.id.encode(), new_id.encode()))
    return root


if __name__ == "__main__":
    destination = Path(sys.argv[1])
    generate(sample.ensure(destination.with_name("sample")), destination, int(sys.argv[2]))
