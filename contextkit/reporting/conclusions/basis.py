"""What a report's figures were made from, and what they leave out."""

from contextkit.analysis.project import Project
from contextkit.reporting.display import blocks
from contextkit.reporting.display.blocks import Section
from contextkit.support.text import plural

_CAUSES = {
    "status_disagrees": "the last event disagrees with the status",
    "clock_skew": "the task ends before it starts",
}


def basis(project: Project) -> Section:
    """The time zone, the tasks that figures of time leave out, and what a view of the past cannot tell.

    Args:
        project: A project, or a part of one.

    Returns:
        A list for the end of a report.

    Example:
        >>> print(conclusions.basis(project))
        - Times are in UTC, and weeks start on Monday...
    """
    unused = project.left_out()
    notes = [f"Times are in {project.timezone}, and weeks start on Monday."]
    if silent := unused["done_without_events"]:
        notes.append(f"Left out of times and QA figures: {plural(silent, 'done task')} without any event.")
    for name, cause in _CAUSES.items():
        if keys := [key.partition(":")[::2] for key in unused[name]]:
            notes.append(f"Left out of times, because {cause}: " + blocks.marks(keys, with_scope=True) + ".")
    if project.selection.since:
        notes.append(
            "Tasks that were open in the period count with their whole history, earlier rejections too."
        )
    return Section(blocks.bullets([*notes, *project.not_known]))
