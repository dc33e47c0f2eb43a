"""What the shelf costs and saves, in estimated tokens."""

from __future__ import annotations

from memvault.core.text.tokens import count_tokens
from memvault.records import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.features.shelf.episodes import Episode


class Stats(Result):
    episodes: int
    index_tokens: int
    digest_tokens: int
    standing_tokens: int  # The index and every digest.
    shelved_tokens: int  # What the topics cost while they were in context.
    ratio: float  # Shelved to standing; 0 for an empty shelf.
    recall_tokens: int  # The index and one whole episode of mean size.
    read_all_tokens: int
    estimate: str = "Tokens are estimates: characters / 4, a CJK character counting as one."


def measure(episodes: list[Episode], index: str) -> Stats:
    index_tokens = count_tokens(index) if episodes else 0
    digests = sum(count_tokens(episode.digest) for episode in episodes)
    standing, shelved = index_tokens + digests, sum(episode.approx_tokens for episode in episodes)
    everything = sum(episode.tokens for episode in episodes)
    one_recall = index_tokens + everything // max(1, len(episodes))
    ratio = round(shelved / standing, 2) if standing else 0.0
    return Stats(len(episodes), index_tokens, digests, standing, shelved, ratio, one_recall, everything)
