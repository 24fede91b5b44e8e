"""The graph's search against exhaustive search, and the graph that ships."""

import numpy as np
import pytest

from conch_tools import data
from conch_tools.index.graph import Graph
from conch_tools.index.graph_build import build_graph, empty_graph
from conch_tools.index.shipped_graph import read_shipped_graph, save_shipped_graph
from conch_tools.storage import model_file
from conch_tools.storage.matrices import unit
from conch_tools.storage.packed import key_hash
from conch_tools.text.words import words
from recipes.graph import mutual_edges

BEFORE = "mild severe left right recurrent worsening acute chronic early suspected".split()


def agreement(graph, queries):
    """The share whose nearest node is found, of the queries that have one near enough to link to."""
    (_, found), (_, best) = graph.nearest(queries, 1), graph.nearest(queries, 1, exhaustive=True)
    return (found > best - 1e-5)[best >= 0.75].mean()


@pytest.fixture(scope="module")
def points():
    return unit(np.random.default_rng(0).normal(size=(4200, 16)))


@pytest.fixture(scope="module")
def arrays(points):
    return build_graph([points[:3000]], 3000, empty_graph(16), jobs=1)


def test_the_bundled_graph_finds_the_nearest_name_of_reworded_phrases(bundled):
    concepts = map(bundled.concept, range(0, len(bundled), 67))
    names = [words(concept.name) for concept in concepts if concept.label == "problem"]
    queries = bundled.vectors.means([[BEFORE[number % len(BEFORE)], *name] for number, name in enumerate(names)])
    assert len(queries) > 400
    assert agreement(bundled.graph, queries) >= 0.98


def test_the_shipped_graph_fits_the_bundled_names_and_vectors(bundled):
    """If this fails, every first use takes minutes. Run `python -m recipes.graph`."""
    stored = model_file.load(data.GRAPH, model_file.Kind("graph", 1, ""))
    assert stored.settings["vectors"] == bundled.vectors.fingerprint
    assert bundled.settings["counts"]["graph nodes that came linked"] > 0.99 * bundled.graph.size


def test_a_query_gets_the_same_answer_in_any_batch(points, arrays):
    graph, queries = Graph(arrays), points[4000:]
    nodes, cosines = graph.nearest(queries, 3)
    alone = [graph.nearest(query[None], 3) for query in queries[::10]]
    assert np.array_equal(np.concatenate([own[0] for own in alone]), nodes[::10])
    assert np.array_equal(np.concatenate([own[1] for own in alone]), cosines[::10])
    assert np.allclose(cosines, np.einsum("qkd,qd->qk", points[nodes], queries), atol=0.01)
    assert all(len(set(row)) == 3 for row in nodes.tolist())


def test_nodes_added_to_a_linked_graph_are_found(points, arrays):
    graph = Graph(build_graph([points[3000:4000]], 1000, arrays, jobs=1))
    assert np.array_equal(graph.nearest(points[2900:3100], 1)[0][:, 0], np.arange(2900, 3100))
    assert agreement(graph, points[4000:]) >= 0.98


def test_a_search_that_reaches_too_few_nodes_reads_them_all(points, arrays):
    unlinked = Graph(arrays | {"links": np.arange(3000, dtype=np.int32)[:, None]})
    unlinked._entries, unlinked._entry_columns = unlinked._entries[:3], unlinked._entry_columns[:, :3]
    assert np.array_equal(unlinked.nearest(points[:5], 10)[0], unlinked.nearest(points[:5], 10, exhaustive=True)[0])


def test_a_shipped_graph_serves_only_its_own_vectors_and_bags(tmp_path, points, arrays):
    path, bags = tmp_path / "own.graph", np.sort(np.array([key_hash(str(n)) for n in range(3002)], np.uint64))
    nodes = np.array([*range(3000), -1])
    edges = mutual_edges(points[:3000], arrays["links"])
    save_shipped_graph(path, "ours", np.delete(bags, 7), nodes, edges)
    shipped = read_shipped_graph(path, "ours", bags)
    assert np.flatnonzero(~shipped.has_bag).tolist() == [7]
    assert np.array_equal(shipped.nodes, nodes)
    pairs = {(node, other) for node, row in enumerate(shipped.links.tolist()) for other in row if other != node}
    assert pairs == {*map(tuple, edges.tolist()), *map(tuple, edges[:, ::-1].tolist())}
    assert agreement(Graph(arrays | {"links": shipped.links}), points[4000:]) >= 0.98
    assert read_shipped_graph(path, "theirs", bags) is None
    assert read_shipped_graph(path, "ours", np.delete(bags, 8)) is None


def test_a_hint_leads_a_search_where_no_link_does(points, arrays):
    pairs = np.arange(3000, dtype=np.int32)[:, None] ^ 1  # each node has one neighbour, and is that one's
    graph, hints = Graph(arrays | {"links": pairs}), np.array([[-1, 100], [2998, -1]])
    assert graph.nearest(points[[101, 2999]], 1, hints=hints)[0].tolist() == [[101], [2999]]
    assert graph.nearest(points[[101, 2999]], 1)[0].tolist() != [[101], [2999]]
