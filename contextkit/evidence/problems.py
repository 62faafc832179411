"""One thing that is wrong: what a verdict, the gate and a sign-off all list."""

from dataclasses import KW_ONLY, dataclass
from datetime import datetime

from contextkit.memory.models.records import Waiver


@dataclass(frozen=True, slots=True)
class Problem:
    """One thing that is wrong, whether it stands in the way of a closeout, fails the gate or only warns.

    Attributes:
        rule: What kind of problem it is, such as ``broken-evidence``.
        detail: What is wrong.
        advice: What to do about it.
        command: A command that does it. Words in capitals, such as FILE and NAME, are yours to fill in.
        alternatives: Other ways out, each as advice and a command.
        scope: The id of the workflow or batch, or None for the project.
        task_id: The task, or None for the scope itself.
        cycle: The task's QA cycle. For a workflow's QA, one more than all the rejections of its tasks.
        subject: The reference or blocker at fault, or an empty text.
        faults: What is wrong with the subject, where that can be several things: ``missing``, ``failed``, or
            ``failed: NAME`` for each test. An old problem or a waiver covers only the faults that it had.
        since: The earliest time at which a failing run can have started, if its file tells.
        path: The file to look at, from the project's root.
        line: The line to look at. The gate fills it in for JSON and for annotations.
        key: The JSON key whose line stands for a problem that has no task.
        check: The name of the gate's check that it fails.
        waiver: The waiver that accepts it, if any.
    """

    rule: str
    detail: str
    advice: str = ""
    command: str = ""
    _: KW_ONLY
    alternatives: tuple[tuple[str, str], ...] = ()
    scope: str | None = None
    task_id: str | None = None
    cycle: int | None = None
    subject: str = ""
    faults: tuple[str, ...] = ()
    since: datetime | None = None
    path: str | None = None
    line: int | None = None
    key: str | None = None
    check: str = ""
    waiver: Waiver | None = None

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.rule, self.task_id, self.detail)))

    @property
    def reason(self) -> str:
        """The rule, under the name that it has in a verdict and in the tables."""
        return self.rule

    @property
    def place(self) -> str:
        """The scope and the task."""
        return " ".join(filter(None, (self.scope, self.task_id)))

    @property
    def headline(self) -> str:
        """The rule, the scope, the task and what is wrong, for a list that spans scopes."""
        return ": ".join(filter(None, (self.rule, self.place, self.detail)))

    @property
    def remedy(self) -> str:
        """The advice and the command, as one line."""
        return ": ".join(filter(None, (self.advice, self.command)))

    def to_json(self) -> dict[str, object]:
        """The problem as `contextkit check --json` lists it."""
        named = {"rule": self.rule, "scope": self.scope, "task": self.task_id}
        rest = ("cycle", "detail", "advice", "command", "path", "line")
        waiver = {"waiver": self.waiver.model_dump(mode="json")} if self.waiver else {}
        return named | {name: getattr(self, name) or None for name in rest} | waiver
