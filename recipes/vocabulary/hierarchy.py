"""Make the merged is-a links a directed acyclic graph over the concepts that remain."""

from recipes.vocabulary.concept import Vocabulary


def prune(vocabulary: Vocabulary) -> None:
    """Drop concepts without a name, handing their parents to their children, and links that dangle or close a cycle."""
    visiting: set[str] = set()
    done: set[str] = set()

    def visit(concept_id: str) -> None:
        visiting.add(concept_id)
        concept = vocabulary[concept_id]
        parents = set()
        for parent_id in sorted(concept.parents):
            if parent_id in vocabulary and parent_id not in visiting:
                if parent_id not in done:
                    visit(parent_id)
                parent = vocabulary[parent_id]
                parents |= {parent_id} if parent.names else parent.parents
        concept.parents = parents
        visiting.remove(concept_id)
        done.add(concept_id)

    for concept_id in sorted(vocabulary):
        if concept_id not in done:
            visit(concept_id)
    for concept in list(vocabulary.values()):
        if not concept.names:
            del vocabulary[concept.id]
