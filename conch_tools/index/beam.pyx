# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False
"""The beam search of an HNSW graph's bottom layer (Malkov and Yashunin 2018, algorithm 2).

It is compiled because each step depends on the one before, which numpy cannot express.
"""

from libc.stdint cimport int8_t, int16_t, int32_t, uint8_t, uint32_t
from libc.string cimport memset

import numpy as np

cdef extern from *:
    void __builtin_prefetch(const void*) noexcept nogil


def search(
    const int8_t[:, ::1] vectors,
    const float[::1] scales,
    const int32_t[:, ::1] links,
    const int16_t[:, ::1] queries,
    const int32_t[:, ::1] entries,
    Py_ssize_t breadth,
):
    """For each query, the `breadth` nearest nodes that were reached, or -1, and their scaled products with it.

    Each search starts from its own row of `entries`. A node that is out of range is passed over.
    """
    all_nodes = np.full((queries.shape[0], breadth), -1, np.int32)
    all_scores = np.full((queries.shape[0], breadth), -np.inf, np.float32)
    cdef int32_t[:, ::1] beams = all_nodes
    cdef float[:, ::1] scores = all_scores
    cdef uint8_t[::1] marks = np.empty(vectors.shape[0] // 4 + 1, np.uint8)  # two bits a node: seen, and followed
    cdef int32_t[::1] fresh = np.empty(max(links.shape[1], entries.shape[1]), np.int32)
    cdef Py_ssize_t size = vectors.shape[0], width = vectors.shape[1], q, place, n, count, listed, line
    cdef const int32_t* neighbours
    cdef int32_t node
    cdef float score

    for q in range(queries.shape[0]):
        memset(&marks[0], 0, marks.shape[0])
        neighbours, listed, place = &entries[q, 0], entries.shape[1], 0
        while True:
            count = 0
            for n in range(listed):
                node = fresh[count] = neighbours[n]
                if <uint32_t>node < size:
                    count += _mark(&marks[0], node, 1)
            for n in range(count):
                __builtin_prefetch(&scales[fresh[n]])
                for line in range((width + 63) >> 6):  # each of the vector's cache lines
                    __builtin_prefetch(&vectors[fresh[n], line << 6])
            for n in range(count):
                node = fresh[n]
                score = _product(&vectors[node, 0], &queries[q, 0], width) * scales[node]
                if score > scores[q, breadth - 1]:
                    place = min(place, _insert(&beams[q, 0], &scores[q, 0], breadth, node, score))
                    __builtin_prefetch(&links[node, 0])
                    __builtin_prefetch(&links[node, links.shape[1] - 1])
            while place < breadth and beams[q, place] >= 0 and not _mark(&marks[0], beams[q, place], 2):
                place += 1
            if place == breadth or beams[q, place] < 0:
                break
            neighbours, listed = &links[beams[q, place], 0], links.shape[1]
    return all_nodes, all_scores


def products(const int8_t[:, ::1] vectors, const int16_t[:, ::1] queries, const Py_ssize_t[:, ::1] pairs):
    """The product of a query and a node's vector, for each row of `pairs`, which has their numbers."""
    found = np.empty(pairs.shape[0], np.float32)
    cdef float[::1] product = found
    cdef Py_ssize_t n
    for n in range(pairs.shape[0]):
        if not (0 <= pairs[n, 0] < queries.shape[0] and 0 <= pairs[n, 1] < vectors.shape[0]):
            raise IndexError("no such query or node")
        product[n] = _product(&vectors[pairs[n, 1], 0], &queries[pairs[n, 0], 0], vectors.shape[1])
    return found


cdef inline bint _mark(uint8_t* marks, int32_t node, int bit) noexcept:
    """Set one of a node's two bits, and say whether it was clear."""
    cdef uint8_t before = marks[node >> 2]
    marks[node >> 2] |= bit << (node & 3) * 2
    return marks[node >> 2] != before


cdef inline float _product(const int8_t* vector, const int16_t* query, Py_ssize_t width) noexcept:
    cdef int32_t total = 0
    cdef Py_ssize_t n
    for n in range(width):
        total += <int16_t>vector[n] * query[n]
    return <float>total


cdef inline Py_ssize_t _insert(int32_t* nodes, float* scores, Py_ssize_t breadth, int32_t node, float score) noexcept:
    """Put a node into a beam, which has the greatest score first, and push the last one out. Gives its place."""
    cdef Py_ssize_t place = breadth - 1
    while place and scores[place - 1] < score:
        nodes[place], scores[place] = nodes[place - 1], scores[place - 1]
        place -= 1
    nodes[place], scores[place] = node, score
    return place
