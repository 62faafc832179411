"""Makes projects of any size: ``python benchmarks/generate.py FOLDER COPIES`` repeats the sample."""

import argparse
import shutil
from pathlib import Path

from contextkit.memory.loading import load_snapshot
from contextkit.testing import sample


def generate(seed_project: Path, root: Path, copies: int) -> Path:
    """A writable copy of ``seed_project`` in which each workflow stands ``copies`` times, under new ids."""
    shutil.copytree(seed_project, root, copy_function=shutil.copyfile, ignore=shutil.ignore_patterns(".git"))
    for folder in (root, *filter(Path.is_dir, root.rglob("*"))):
        folder.chmod(0o755)
    packages = [scope for scope in load_snapshot(root).scopes if scope.kind == "workflow"]
    highest = max(int(scope.id.removeprefix("WF-")) for scope in packages)
    for scope in packages:
        folder = Path(scope.place.folder)
        files = {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        for copy in range(1, copies):
            new_id = f"WF-{int(scope.id.removeprefix('WF-')) + copy * highest:04}"
            for name, content in files.items():
                target = folder.with_name(folder.name.replace(scope.id, new_id)) / name
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content.replace(scope.id.encode(), new_id.encode()))
    return root


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("copies", type=int)
    asked = parser.parse_args()
    generate(sample.ensure(asked.folder.with_name("sample")), asked.folder, asked.copies)
