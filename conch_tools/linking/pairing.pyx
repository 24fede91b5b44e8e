# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False, cdivision=True
"""Pairs off the words of a phrase and of a name, and sums up what is left over on each side.

It is compiled because every word meets every other, and numpy would need padded cubes of mostly nothing.
"""

from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint16_t, uint64_t

import numpy as np
from rapidfuzz.distance.OSA import distance

cpdef enum:
    MAX_COMPARED = 10  # of a phrase or a name; the rest are not compared
    STEPS = 127  # the length of a word's direction, which is in whole numbers
    UNKNOWN = 1  # flags of a word
    QUALIFIER = 2
    SITE = 4
    ABNORMAL = 8

cdef float PAIRED = 0.6  # the least likeness of two words that stand for each other
cdef float RELATED = 0.4  # the least at which their letters are compared
cdef float MISSPELT = 0.95  # that of a word and its misspelling

# What one side has that the other lacks. A word's loss is 1 less its greatest likeness to a word of the other side.
cdef packed struct Rest:
    int64_t poles  # these three are of the words without a twin
    int32_t flags, count
    int32_t paired  # a bit for each word that another stands for
    float weight  # of all the words
    float total, weighted, most, heaviest  # the sum and the greatest of the losses, plain and weighted
    float of_site, of_qualifier, of_abnormal  # the greatest loss of a word with that flag
    float meant_total, meant_weighted, meant_most, meant_after_head  # the same without the qualifiers
    float of_head, head_is_alone

cdef packed struct Pair:
    Rest dropped, added  # of the phrase, and of the name
    float product  # of the weighted sums of their words' directions
    int32_t has_look_alike, has_typo

cdef Pair _BLANK
PAIR = np.asarray(<Pair[:1]> &_BLANK).dtype


def pair_off(words, const int32_t[:, ::1] phrases, const int32_t[:, ::1] names, const Py_ssize_t[::1] heads):
    """A PAIR for each phrase, with the position of its head, and the name beside it. Both are rows of `words`, or 0."""
    cdef const int16_t[:, ::1] directions = words.directions
    cdef const float[::1] weights = words.weights
    cdef const uint64_t[::1] keys = words.keys
    cdef const uint16_t[::1] flags = words.flags
    cdef const int64_t[::1] poles = words.poles
    cdef object[::1] texts = words.texts
    if not (len(phrases) == len(names) == len(heads) and phrases.shape[1] == names.shape[1] == MAX_COMPARED):
        raise ValueError("give a row of MAX_COMPARED words for each phrase and name, and a head for each phrase")
    found = np.zeros(phrases.shape[0], PAIR)
    cdef uint8_t[::1] memory = found.view(np.uint8)
    cdef Pair* pairs = <Pair*>&memory[0]
    cdef float ours[MAX_COMPARED]  # each word's greatest likeness, or 2 if it has a twin, which stands for no other
    cdef float theirs[MAX_COMPARED]
    cdef float likeness
    cdef int32_t a, b
    cdef Py_ssize_t n, i, j, our_size, their_size

    for n in range(phrases.shape[0]):
        our_size, their_size = _clear(&phrases[n, 0], ours), _clear(&names[n, 0], theirs)
        for i in range(our_size):
            for j in range(their_size):
                if phrases[n, i] and keys[phrases[n, i]] == keys[names[n, j]]:
                    ours[i] = theirs[j] = 2
        for i in range(our_size):
            for j in range(their_size):
                a, b = phrases[n, i], names[n, j]
                likeness = _cosine(&directions[a, 0], &directions[b, 0], directions.shape[1])
                pairs[n].product += likeness * weights[a] * weights[b]
                if ours[i] < 2 and theirs[j] < 2:
                    likeness = min(likeness, 1)
                    if likeness > RELATED:
                        likeness = _by_letters(&pairs[n], likeness, texts[a], texts[b], (flags[a] | flags[b]) & UNKNOWN)
                    ours[i], theirs[j] = max(ours[i], likeness), max(theirs[j], likeness)
        for i in range(our_size):
            if a := phrases[n, i]:
                _add(&pairs[n].dropped, ours[i], weights[a], flags[a], poles[a], i, heads[n])
        for j in range(their_size):
            if b := names[n, j]:
                _add(&pairs[n].added, theirs[j], weights[b], flags[b], poles[b], j, MAX_COMPARED)
    return found


cdef inline Py_ssize_t _clear(const int32_t* words, float* likeness) noexcept:
    """Set each word's likeness to 0, and count the words."""
    cdef Py_ssize_t n, size = 0
    for n in range(MAX_COMPARED):
        likeness[n], size = 0, n + 1 if words[n] else size
    return size


cdef inline float _cosine(const int16_t* ours, const int16_t* theirs, Py_ssize_t width) noexcept:
    cdef int32_t product = 0
    cdef Py_ssize_t n
    for n in range(width):
        product += ours[n] * theirs[n]
    return <float>product / (STEPS * STEPS)


cdef float _by_letters(Pair* pair, float likeness, str word, str other, bint unknown) except -1:
    """Correct the likeness of unknown words, and note whether it rests on a look-alike or on a typo.

    Subwords put `ileum` beside `ilium`, and a word without a row of its own has only subwords. So letters decide there.
    """
    cdef Py_ssize_t longest = max(len(word), len(other)), edits = distance(word, other), shared = 0
    while shared < min(len(word), len(other)) and word[shared] == other[shared]:
        shared += 1
    cdef int allowed = 2 if unknown and longest >= 10 else 1 if longest >= (5 if unknown else 8) else 0
    cdef bint misspelt = shared and edits <= allowed
    cdef bint inflected = shared >= 4 and longest - shared <= (3 if unknown else 5) and shared * 2 >= longest
    cdef bint alike = not misspelt and not inflected and (unknown or shared >= 4 or edits * 2 < longest)
    pair.has_look_alike |= alike and likeness >= PAIRED
    pair.has_typo |= misspelt
    if unknown and misspelt:
        return MISSPELT
    return likeness / 2 if unknown and alike else likeness


cdef inline void _add(
    Rest* rest, float likeness, float weight, int flags, int64_t poles, Py_ssize_t position, Py_ssize_t head
) noexcept:
    rest.weight += weight
    rest.paired |= (likeness >= PAIRED) << position
    if likeness == 2:
        return
    cdef float loss = 1 - likeness, meant = 0 if flags & QUALIFIER else loss
    rest.poles, rest.flags, rest.count = rest.poles | poles, rest.flags | flags, rest.count + 1
    rest.total, rest.weighted = rest.total + loss, rest.weighted + loss * weight
    rest.most, rest.heaviest = max(rest.most, loss), max(rest.heaviest, loss * weight)
    rest.of_site = max(rest.of_site, loss if flags & SITE else 0)
    rest.of_qualifier = max(rest.of_qualifier, loss - meant)
    rest.of_abnormal = max(rest.of_abnormal, loss if flags & ABNORMAL else 0)
    rest.meant_total, rest.meant_weighted = rest.meant_total + meant, rest.meant_weighted + meant * weight
    rest.meant_most = max(rest.meant_most, meant)
    rest.meant_after_head += meant if position > head else 0
    if position == head:
        rest.of_head, rest.head_is_alone = loss, 1
