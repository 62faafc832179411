"""The public objects: a loaded project, one of its workflows, and several projects together."""

from contextkit.analysis.project.several import Projects, load_many
from contextkit.analysis.project.single import EXPORT_NAMES, VIEW_NAMES, Project, load
from contextkit.analysis.project.workflow import Workflow

__all__ = ["EXPORT_NAMES", "VIEW_NAMES", "Project", "Projects", "Workflow", "load", "load_many"]
