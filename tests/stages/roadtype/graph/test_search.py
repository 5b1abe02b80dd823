import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra

from osmq.stages.roadtype.graph.search import compute_cut_off_lengths, count_shortest_paths

NODE_COUNT = 7
SHAPE = (NODE_COUNT, NODE_COUNT)
node_indices = st.integers(0, NODE_COUNT - 1)
edge_lists = st.lists(st.tuples(node_indices, node_indices), min_size=1, max_size=10).map(np.array)


@given(edge_lists)
def test_compute_cut_off_lengths_equals_edge_removal(edges):
    nodes, lengths = edges.ravel(), np.arange(1.0, len(edges) + 1)
    order = np.argsort(nodes, kind="stable")
    node_offsets = np.concatenate([[0], np.cumsum(np.bincount(nodes))])

    actual = compute_cut_off_lengths(node_offsets, order // 2, nodes[order ^ 1], lengths)

    for edge, (source, target) in enumerate(edges):
        mask = np.arange(len(edges)) != edge
        _, components = connected_components(sparse.csr_array((lengths[mask], edges[mask].T), SHAPE), directed=False)
        smaller = min(lengths[mask & (components[edges[:, 0]] == components[end])].sum() for end in (source, target))
        assert actual[edge] == pytest.approx(0 if components[source] == components[target] else smaller + lengths[edge])


@given(edge_lists)
def test_count_shortest_paths_equals_dijkstra(edges):
    graph = sparse.csr_array((2.0 ** np.arange(len(edges)), edges.T), SHAPE)
    expected = np.zeros(NODE_COUNT)
    for parents in dijkstra(graph, return_predecessors=True)[1]:
        for node in range(NODE_COUNT):
            while parents[node] >= 0:
                expected[node] += 1
                node = parents[node]

    csr_arrays = graph.indptr.astype(np.int64), graph.indices.astype(np.int64), graph.data

    assert count_shortest_paths(*csr_arrays, np.arange(NODE_COUNT), NODE_COUNT).tolist() == expected.tolist()
