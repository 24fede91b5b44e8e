"""The nearest concepts of spans, however far: for `--all`, for a tagger's spans, and to fill `--top`."""

from collections.abc import Sequence

from conch_tools.index.file import Index
from conch_tools.linking.filters import ConceptFilter
from conch_tools.linking.interpretation import Interpreter, Key
from conch_tools.linking.links import Link, exact_links, one_per_concept, vector_link
from conch_tools.linking.readings import Question, Sense
from conch_tools.linking.spelling import contradicts

FIRST_NODES, MOST_NODES = 16, 4096
CONTRADICTION = 0.1  # taken from the similarity of a name that has another number, or the opposite word


def nearest_senses(
    keys: Sequence[Key], interpreter: Interpreter, index: Index, wanted: ConceptFilter, count: int
) -> dict[Key, Sense]:
    """For each phrase with words, links to at least `count` allowed concepts, if the search reaches so many."""
    questions = {key: found for key in keys if (found := interpreter.question(key))}
    links = {key: _exact(question, wanted) for key, question in questions.items()}
    pending, nodes = [key for key in questions if len(links[key]) < count], max(FIRST_NODES, 2 * count)
    while pending:
        for key, neighbours in zip(
            pending, interpreter.neighbours({key: questions[key] for key in pending}, nodes, -1), strict=True
        ):
            phrase = questions[key].phrase
            core = phrase.words[phrase.core :]
            near = [
                neighbour._replace(similarity=neighbour.similarity - CONTRADICTION * contradicts(core, neighbour.words))
                for neighbour in neighbours
                if wanted.allows(neighbour.name.concept)
            ]
            near.sort(key=lambda neighbour: -neighbour.similarity)
            close = [vector_link(neighbour, phrase.core, len(phrase.words)) for neighbour in near]
            links[key] = one_per_concept([*_exact(questions[key], wanted), *close])
        pending = [key for key in pending if len(links[key]) < count and nodes < min(index.graph.size, MOST_NODES)]
        nodes *= 4
    return {
        key: Sense(links[key][0].label if links[key] else None, links[key], phrase, 0, len(phrase.words))
        for key, (phrase, _, _) in questions.items()
    }


def _exact(question: Question, wanted: ConceptFilter) -> Sequence[Link]:
    links = exact_links(question.phrase, question.term) if question.term and question.is_answered else []
    return [link for link in links if wanted.allows(link.name.concept)]
