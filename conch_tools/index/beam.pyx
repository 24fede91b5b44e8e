# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False
"""The beam search of an HNSW graph's bottom layer (Malkov and Yashunin 2018, algorithm 2).

It is compiled because each step depends on the one before, which numpy cannot express.
"""

from libc.stdint cimport int8_t, int16_t, int32_t, uint32_t

import numpy as np

cdef extern from *:
    void __builtin_prefetch(const void*) noexcept nogil


def search(
    const int8_t[:, ::1] vectors,
    const float[::1] scales,
    const int32_t[:, ::1] links,
    const int16_t[:, ::1] queries,
    const int32_t[::1] entries,
    const float[:, ::1] entry_products,
    Py_ssize_t breadth,
):
    """For each query, the `breadth` nearest nodes that were reached, or -1, and their scaled products with it.

    The search starts from the nearest of the `entries`, whose products with each query are given.
    """
    all_nodes = np.full((queries.shape[0], breadth), -1, np.int32)
    all_scores = np.full((queries.shape[0], breadth), -np.inf, np.float32)
    cdef int32_t[:, ::1] beams = all_nodes
    cdef float[:, ::1] scores = all_scores
    cdef uint32_t[::1] state = np.zeros(vectors.shape[0], np.uint32)  # 2q + 1 once query q has seen it, then 2q + 2
    cdef int32_t[::1] fresh = np.empty(links.shape[1], np.int32)
    cdef Py_ssize_t size = vectors.shape[0], width = vectors.shape[1], q, place, n, count, line
    cdef int32_t node, neighbour
    cdef uint32_t seen
    cdef float score

    for q in range(queries.shape[0]):
        seen = 2 * q + 1
        for n in range(entries.shape[0]):
            node = entries[n]
            if _insert(&beams[q, 0], &scores[q, 0], breadth, node, entry_products[q, n] * scales[node]) < breadth:
                state[node] = seen
        place = 0
        while place < breadth and beams[q, place] >= 0:
            node = beams[q, place]
            place += 1
            if state[node] > seen:
                continue
            state[node] = seen + 1
            count = 0
            for n in range(links.shape[1]):
                neighbour = links[node, n]
                if 0 <= neighbour < size and state[neighbour] < seen:
                    state[neighbour] = seen
                    fresh[count] = neighbour
                    count += 1
                    __builtin_prefetch(&scales[neighbour])
                    for line in range((width + 63) >> 6):  # of the cache
                        __builtin_prefetch(&vectors[neighbour, line << 6])
            for n in range(count):
                node = fresh[n]
                score = _product(&vectors[node, 0], &queries[q, 0], width) * scales[node]
                place = min(place, _insert(&beams[q, 0], &scores[q, 0], breadth, node, score))
    return all_nodes, all_scores


cdef inline float _product(const int8_t* vector, const int16_t* query, Py_ssize_t width) noexcept:
    cdef int32_t total = 0
    cdef Py_ssize_t n
    for n in range(width):
        total += <int16_t>vector[n] * query[n]
    return <float>total


cdef inline Py_ssize_t _insert(int32_t* nodes, float* scores, Py_ssize_t breadth, int32_t node, float score) noexcept:
    """Put a node into a beam, which has the greatest score first. Gives its place, or `breadth` if it has none."""
    cdef Py_ssize_t place = breadth - 1
    if score <= scores[place]:
        return breadth
    while place and scores[place - 1] < score:
        nodes[place], scores[place] = nodes[place - 1], scores[place - 1]
        place -= 1
    nodes[place], scores[place] = node, score
    return place
