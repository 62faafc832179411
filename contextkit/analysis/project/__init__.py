"""The public objects: a loaded project, one of its workflows, and several projects together."""

from contextkit.analysis.project.multi_repo import Projects, load_many
from contextkit.analysis.project.single import Project, Workflow, load, narrowed, open_project

__all__ = ["Project", "Projects", "Workflow", "load", "load_many", "narrowed", "open_project"]
