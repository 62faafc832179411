"""A request, read once for all the steps of intake."""

from dataclasses import dataclass

from contextkit.classification.clauses import Clause, read_clauses
from contextkit.classification.orders import Form
from contextkit.classification.phrases import Words
from contextkit.classification.text import cited_ids, read_words, topic_words
from contextkit.classification.vocabulary import phrases


@dataclass(frozen=True)
class ParsedText:
    """The words, clauses, cited ids and subject of a text."""

    words: Words
    clauses: list[Clause]
    ids: list[str]
    topic: frozenset[str]

    @classmethod
    def read(cls, text: str) -> "ParsedText":
        """Take a text apart."""
        words = read_words(text)
        return cls(words, read_clauses(words), cited_ids(text), topic_words(text))

    def orders(self, name: str) -> bool:
        """Tell whether a phrase of a list occurs in an order, and so not in a question or a negation."""
        return any(phrases(name).first(clause.words) for clause in self.clauses if clause.form is Form.CHANGE)

    def shares_subject(self, title: str) -> bool:
        """Tell whether the request holds at least half of the subject words of a title, and two or all."""
        stems = topic_words(title)
        shared = len(stems & self.topic)
        return shared > 0 and shared >= max(len(stems) / 2, min(len(stems), 2))
