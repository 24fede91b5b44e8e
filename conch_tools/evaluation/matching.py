"""One-to-one matching of gold mentions with found ones."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from conch_tools.formats.mentions import Mention

Agreement = Callable[[Mention, Mention], bool]  # of a gold mention and a found one
Pairs = dict[int, int]  # from the index of a gold mention to that of a found one


def match_exact(gold: Sequence[Mention], found: Sequence[Mention], agree: Agreement) -> Pairs:
    """As many pairs as possible that agree and have the same start and end."""
    at: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    for index, mention in enumerate(found):
        at[mention.start, mention.end].append(index)
    return _maximum_matching(
        [[index for index in at[mention.start, mention.end] if agree(mention, found[index])] for mention in gold]
    )


def match_overlap(gold: Sequence[Mention], found: Sequence[Mention], agree: Agreement) -> Pairs:
    """As many pairs as possible that agree and share a character."""
    partners = zip(gold, overlaps(gold, found), strict=True)
    return _maximum_matching([[index for index in own if agree(mention, found[index])] for mention, own in partners])


def overlaps(gold: Sequence[Mention], found: Sequence[Mention]) -> list[list[int]]:
    """For each gold mention, the found ones that share a character with it. Time follows the number of overlaps."""
    sides = gold, found
    starts = sorted((mention.start, side, index) for side in (0, 1) for index, mention in enumerate(sides[side]))
    unclosed: list[list[int]] = [[], []]
    partners: list[list[int]] = [[] for _ in gold]
    for start, side, index in starts:
        other = 1 - side
        unclosed[other] = [rival for rival in unclosed[other] if sides[other][rival].end > start]
        for rival in unclosed[other]:
            gold_index, found_index = (rival, index) if side else (index, rival)
            partners[gold_index].append(found_index)
        unclosed[side].append(index)
    return partners


def _maximum_matching(partners: Sequence[Sequence[int]]) -> Pairs:
    """Kuhn's algorithm, breadth first, over each gold mention's possible partners."""
    pairs: Pairs = {}
    owners: dict[int, int] = {}
    dead_ends: set[int] = set()  # what a failed search reached can never lead to a free partner
    for root in range(len(partners)):
        reached_from: dict[int, int] = {}
        free = None
        queue = [root]
        for seeker in queue:
            fresh = [index for index in partners[seeker] if index not in reached_from and index not in dead_ends]
            reached_from.update(dict.fromkeys(fresh, seeker))
            free = next((index for index in fresh if index not in owners), None)
            if free is not None:
                break
            queue.extend(owners[index] for index in fresh)
        else:
            dead_ends.update(reached_from)
        while free is not None:
            seeker = reached_from[free]
            released = pairs.get(seeker)
            pairs[seeker], owners[free] = free, seeker
            free = released
    return pairs
