"""A request, read once for all the steps of intake."""

from contextkit.agents.intake.clauses import read_clauses
from contextkit.agents.intake.orders import Form
from contextkit.agents.intake.phrases import find
from contextkit.agents.intake.text import cited_ids, read_words, topic_words


class ParsedText:
    """The words, clauses, cited ids and subject of a text."""

    def __init__(self, text: str) -> None:
        self.words = read_words(text)
        self.clauses = read_clauses(self.words)
        self.ids = cited_ids(text)
        self.decision_ids = [id for id in self.ids if id.startswith("ADR-")]
        self.topic = topic_words(text)

    def orders(self, name: str) -> bool:
        """Tell whether a phrase of a list occurs in an order, and so not in a question or a negation."""
        return any(find(clause.words, name) for clause in self.clauses if clause.form is Form.CHANGE)

    def shares_subject(self, title: str) -> bool:
        """Tell whether the request holds at least half of the subject words of a title, and two or all."""
        stems = topic_words(title)
        shared = len(stems & self.topic)
        return shared > 0 and shared >= max(len(stems) / 2, min(len(stems), 2))
