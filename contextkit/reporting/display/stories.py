"""A task's story on a page, with its evidence and the content of its report files."""

import os
import re
from base64 import b64encode
from collections.abc import Mapping, Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from contextkit.evidence import Judge
from contextkit.evidence.proof.rule_catalog import TEST_REASONS
from contextkit.evidence.references import Reference
from contextkit.evidence.stories import Story, Wording
from contextkit.memory.loading import Scope
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.runs import EVIDENCE
from contextkit.reporting.display import blocks
from contextkit.reporting.display.blocks import Block
from contextkit.support.text import as_text, name_some, plural, truncate

LONGEST_FILE, LARGEST_PICTURE, PAGE_ROOM = 100_000, 500_000, 4_000_000
_MOST_FAILING, _LONGEST_LINE, _MOST_QUOTED = 50, 500, 700_000
_PICTURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif"}
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]{0,20}m")
_STORY = Markup('<details class="ck-story" id="{}"><summary><b>{}</b> {}{}</summary><div>{}</div></details>')
# One long link definition, used many times, would make a page grow with the square of the file.
_MARKDOWN = MarkdownIt("js-default", {"maxNesting": 20}).disable("reference")
_PAGE_FULL = "Not shown, because the page is full. Open the file itself."
_PAGE_FULL_OF_QUOTES = "Not shown, because the page is full. contextkit task show prints it."


class PageWording(Wording):
    """One scope's stories as HTML. Only its own reports and attachments are embedded, up to `PAGE_ROOM`.

    ``shared`` says how many tasks cite each result file.
    """

    def __init__(
        self, judge: Judge, scope: Scope, timezone: str, shared: Mapping[str | None, int] | None = None
    ) -> None:
        super().__init__(timezone)
        self._judge, self._scope, self._shared = judge, scope, shared or {}
        self._folders = tuple(os.path.join(scope.place.folder, name, "") for name in ("reports", EVIDENCE))
        self._rendered: dict[str, Markup] = {}
        self._room, self._quoted = PAGE_ROOM, 0

    def story(self, story: Story) -> Block:
        """A story that is folded to one line, at an address of its own."""
        # Whatever users wrote has been through `text`, so each line is HTML.
        body = Markup("<p><b>{}.</b></p>").format(story.stuck) if story.stuck else Markup()
        body += blocks.paragraph(Markup(" ".join(self.facts(story)))).html
        for heading, lines in self.sections(story):
            if lines or heading == "Acceptance criteria":
                body += blocks.heading(heading, 4).html
                body += Markup(f"<ul>{blocks.entries(map(Markup, lines or ['None are recorded']))}</ul>")
        standing = [doubt.rule for doubt in story.doubts if not doubt.waiver]
        flag = "stuck" if story.stuck else doubt_label(standing)
        title, chips = truncate(story.title, 200), blocks.chips(story.status, story.grade, flag)
        html = _STORY.format(blocks.anchor(story.id), story.id, title, chips, body)
        state = ", ".join(filter(None, [story.status, flag, plural(len(story.moves), "move")]))
        return Block(html, f"{story.id} {story.title}: {state}")

    def text(self, words: str) -> str:
        """Escaped, as a plain ``str`` that escapes nothing which is added to it."""
        return str(blocks.text(words))

    def task(self, scope: str, task_id: str) -> str:
        """A link to its story."""
        return blocks.mark(scope, task_id)

    def quotation(self, lines: str, language: str = "text") -> str:
        """A block, while the page has room for those."""
        if self._quoted > _MOST_QUOTED:
            return str(blocks.note(_PAGE_FULL_OF_QUOTES).html)
        lines = "\n".join(truncate(line, _LONGEST_LINE) for line in lines.splitlines())
        html = blocks.diff(lines).html if language == "diff" else Markup("<pre>\n{}</pre>").format(lines)
        self._quoted += len(html)
        return str(html)

    def reference(self, reference: Reference) -> Markup:
        """A reference, its kind, what was read, and its failing tests or its content."""
        standing = "old" if reference.old else None if reference.counts else "not counted"
        tasks = self._shared.get(reference.file, 1)
        cause = (reference.cause or "").removeprefix(f"{os.path.basename(reference.file or '')}: ")
        said = "; ".join(filter(None, (cause, f"shared by {tasks:,} tasks" if tasks > 1 else "")))
        html = blocks.linkify(reference.ref) + blocks.chips(reference.kind, standing)
        html += blocks.lines([said] if said else [])
        if not (reference.outcome and reference.is_runner_file):
            return html + self._folded(reference.file)
        if any(name not in (reference.cause or "") for name in reference.outcome.failing):
            html += blocks.lines([f"Failing: {name_some(reference.outcome.failing, _MOST_FAILING)}"])
        return html

    def report(self, ref: str, is_missing: bool) -> Markup:
        """A report reference, with its file's content folded under it."""
        shown = (
            blocks.chips("missing") if is_missing else self._folded(self._judge.report_file(self._scope, ref))
        )
        return blocks.text(ref) + shown

    def content(self, file: str | None) -> Markup:
        """What a report or an attachment holds. Any other file gives nothing."""
        if not (file and file.startswith(self._folders) and os.path.isfile(file)):
            return Markup()
        if self._room <= 0:
            return blocks.note(_PAGE_FULL).html
        if file not in self._rendered:
            self._rendered[file] = self._render(file)
        self._room -= len(self._rendered[file])
        return self._rendered[file]

    def _folded(self, file: str | None) -> Markup:
        content = self.content(file)
        folded = Markup('<details class="ck-file"><summary>Show {}</summary>{}</details>')
        return folded.format(os.path.basename(file or ""), content) if content else Markup()

    def _render(self, file: str) -> Markup:
        try:
            data = self._judge.files.read(file)
        except InvalidAuthority as problem:
            return blocks.note(f"Not shown: {problem.findings[0].message}.").html
        kind = next((kind for start, kind in _PICTURES.items() if data.startswith(start)), None)
        if kind and len(data) <= LARGEST_PICTURE:
            picture = Markup('<img alt="{}" src="data:image/{};base64,{}">')
            return picture.format(os.path.basename(file), kind, b64encode(data).decode())
        if kind or b"\0" in data[:8000]:
            return blocks.note(f"Not shown: {plural(len(data), 'byte')} that are not text.").html
        text = as_text(data)
        if not text.strip():
            return blocks.note("The file is blank.").html
        if is_markdown := file.lower().endswith((".md", ".markdown")):
            html = Markup('<div class="ck-markdown">{}</div>').format(markdown_to_html(text[:LONGEST_FILE]))
        else:  # A log closes with its summary.
            html = Markup("<pre>\n{}</pre>").format(_COLOUR_CODE.sub("", text[-LONGEST_FILE:]))
        cut = f"The {'first' if is_markdown else 'last'} {LONGEST_FILE:,} of {len(text):,} characters."
        return html + blocks.note(cut).html if len(text) > LONGEST_FILE else html


def doubt_label(rules: Sequence[str]) -> str | None:
    """What to call a task, given the reasons and then the doubts that its tests raise."""
    return next((rule if rule in TEST_REASONS else "in doubt" for rule in rules), None)


def markdown_to_html(source: str) -> Markup:
    """HTML in the source stays text. Only ``http(s)`` addresses are links; a picture is its description."""
    tokens = _MARKDOWN.parse(source)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):  # Below the page's own headings.
            token.tag = "h5" if token.tag == "h1" else "h6"
        _sanitise_links(token.children or ())
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def _sanitise_links(tokens: Sequence[Token]) -> None:
    tag = "a"
    for token in tokens:
        if token.type == "image":
            token.type, token.content = "text", f"[picture: {token.content or token.attrs['src']}]"
        elif token.type == "link_open":
            address = str(token.attrs["href"])
            token.attrs = {"href": address, "rel": "noreferrer noopener"}
            if not blocks.WEB_ADDRESS.fullmatch(address):
                token.tag, token.attrs = "span", {"title": address}
            tag = token.tag
        elif token.type == "link_close":
            token.tag = tag
