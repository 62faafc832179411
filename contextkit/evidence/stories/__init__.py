"""One task from its creation on: what was asked, each move, and what its evidence says. No pandas."""

from contextkit.evidence.stories.cycles import Cycle, cycles_of
from contextkit.evidence.stories.story import Story, Wording, tell, tell_briefly

__all__ = ["Cycle", "Story", "Wording", "cycles_of", "tell", "tell_briefly"]
