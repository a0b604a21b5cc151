# The tagger's decoder: the path of tags with the highest score, by Viterbi's algorithm in float32.
# Among equal paths it takes the lowest last tag, then the lowest tag before that, and so on.

from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.math cimport INFINITY

from cperceptron._core.features cimport Batch
from cperceptron._core.floats cimport *

cdef enum:
    TAG_TILE = 4  # vectors that are kept in registers
    FETCH_AHEAD = 6  # tokens whose weights are on their way from memory
    RECENTRE = 32  # tokens after which the best score is set back to 0, so that long sentences stay precise
    PACE_WORK = 1 << 22  # additions between looks at the clock

cdef struct Chain:
    Py_ssize_t tags, stride  # Rows are padded to whole vectors. The tag numbered `tags` is a sentence's edge.
    float* weights  # a row for each feature; row 0 is zero
    float* leaving  # transitions, a row for each earlier tag. -inf bars one, and pads the rows.
    float* entering  # the same, a row for each later tag; and a last row of zeros, for an open end

cdef struct Tokens:
    const Py_ssize_t* starts
    const int32_t* numbers
    const float* values  # or NULL for ones
    const int32_t* rows  # of the weights, for each feature; or NULL if that is its number

cdef struct Pace:
    Py_ssize_t work
    double checked


cdef Tokens tokens_in(Batch batch) noexcept:
    cdef const float* values = <float*>batch.values.data if batch.values.size else NULL
    return Tokens(<Py_ssize_t*>batch.starts.data, <int32_t*>batch.numbers.data, values, NULL)


cdef inline int keep_pace(Pace* pace, Py_ssize_t work) except -1 nogil:
    """Let Python act on Ctrl-C after each time slice, even within a sentence."""
    pace.work += work
    if pace.work > PACE_WORK:
        pace.work = 0
        if pace.checked == 0:
            pace.checked = now()
        elif slice_is_over(pace.checked):
            with gil:
                PyErr_CheckSignals()
            pace.checked = now()
    return 0


cdef inline const float* weights_of(const Chain* chain, const Tokens* tokens, Py_ssize_t i) noexcept nogil:
    cdef Py_ssize_t number = tokens.numbers[i]
    return chain.weights + chain.stride * (tokens.rows[number] if tokens.rows else number)


cdef inline void fetch_weights(const Chain* chain, const Tokens* tokens, Py_ssize_t t) noexcept nogil:
    cdef Py_ssize_t i
    cdef size_t row
    for i in range(tokens.starts[t], tokens.starts[t + 1]):
        row = <size_t>weights_of(chain, tokens, i)
        prefetch(row)
        prefetch(row + 64)


cdef inline void emit_tile(
    const Chain* chain, const Tokens* tokens, Py_ssize_t t, Py_ssize_t tag, float* out, int tile
) noexcept nogil:
    cdef floats sums[TAG_TILE]
    cdef const float* row
    cdef Py_ssize_t i, k
    for k in range(tile):
        sums[k] = floats_of(0)
    for i in range(tokens.starts[t], tokens.starts[t + 1]):
        row = weights_of(chain, tokens, i) + tag
        if tokens.values:
            for k in range(tile):
                sums[k] = sums[k] + floats_of(tokens.values[i]) * floats_at(row + k * FLOATS)
        else:
            for k in range(tile):
                sums[k] = sums[k] + floats_at(row + k * FLOATS)
    for k in range(tile):
        floats_store(out + tag + k * FLOATS, sums[k])


cdef inline void advance_tile(const Chain* chain, Py_ssize_t tag, float* scores, int tile) noexcept nogil:
    """Add to a token's own scores the best way to reach each tag from the token before."""
    cdef floats best[TAG_TILE]
    cdef floats earlier
    cdef const float* row = chain.leaving + tag
    cdef Py_ssize_t i, k
    for k in range(tile):
        best[k] = floats_of(-INFINITY)
    for i in range(chain.tags):
        earlier = floats_of(scores[i - chain.stride])
        for k in range(tile):
            best[k] = floats_larger(best[k], earlier + floats_at(row + k * FLOATS))
        row += chain.stride
    for k in range(tile):
        floats_store(scores + tag + k * FLOATS, floats_at(scores + tag + k * FLOATS) + best[k])


cdef inline void token_tile(
    const Chain* chain, const Tokens* tokens, Py_ssize_t t, Py_ssize_t tag, float* scores, int tile
) noexcept nogil:
    if tokens:
        emit_tile(chain, tokens, t, tag, scores, tile)
    else:
        advance_tile(chain, tag, scores, tile)


cdef inline void over_tags(
    const Chain* chain, const Tokens* tokens, Py_ssize_t t, float* scores
) noexcept nogil:
    """Score token `t`, or without tokens advance to it, in tiles of constant size."""
    cdef Py_ssize_t tag = 0
    while chain.stride - tag >= TAG_TILE * FLOATS:
        token_tile(chain, tokens, t, tag, scores, TAG_TILE)
        tag += TAG_TILE * FLOATS
    if chain.stride - tag == 3 * FLOATS:
        token_tile(chain, tokens, t, tag, scores, 3)
    elif chain.stride - tag == 2 * FLOATS:
        token_tile(chain, tokens, t, tag, scores, 2)
    elif chain.stride - tag == FLOATS:
        token_tile(chain, tokens, t, tag, scores, 1)


cdef int emit(
    const Chain* shared, const Tokens* given, Py_ssize_t first, Py_ssize_t count, float* lattice, Pace* pace
) except -1 nogil:
    """Fill a row of the lattice for each token with its features' scores."""
    cdef Chain chain = shared[0]  # copies, which no store can change
    cdef Tokens tokens = given[0]
    cdef Py_ssize_t t
    cdef Py_ssize_t ahead = first
    for t in range(first, first + count):
        while chain.tags > 8 and ahead < min(t + FETCH_AHEAD, first + count):
            fetch_weights(&chain, &tokens, ahead)
            ahead += 1
        over_tags(&chain, &tokens, t, lattice + (t - first) * chain.stride)
        keep_pace(pace, (tokens.starts[t + 1] - tokens.starts[t]) * chain.stride)
    return 0


cdef inline floats best_sum(const float* scores, const float* moves, Py_ssize_t stride) noexcept nogil:
    cdef floats best = floats_at(scores) + floats_at(moves)
    cdef Py_ssize_t k
    for k in range(1, stride // FLOATS):
        best = floats_larger(best, floats_at(scores + k * FLOATS) + floats_at(moves + k * FLOATS))
    return floats_top(best)


cdef inline Py_ssize_t best_before(const Chain* chain, const float* scores, Py_ssize_t later) noexcept nogil:
    cdef const float* moves = chain.entering + later * chain.stride
    cdef floats best = best_sum(scores, moves, chain.stride)
    cdef uint64_t found, equal
    cdef Py_ssize_t block, k, tag
    for block in range(0, chain.stride, 64):  # One branch for 64 tags, since it cannot be predicted.
        found = 0
        for k in range(min(chain.stride - block, 64) // FLOATS):
            tag = block + k * FLOATS
            equal = floats_equal(floats_at(scores + tag) + floats_at(moves + tag), best)
            found |= equal << k * FLOATS
        if found:
            return min(block + lowest_bit(found), chain.tags - 1)
    return 0


cdef int best_path(
    const Chain* shared, float* lattice, Py_ssize_t count, Py_ssize_t before, bint ends,
    int32_t* path, Pace* pace
) except -1 nogil:
    """Decode tokens that `emit` has scored, which follow the tag `before`, and may end their sentence."""
    cdef Chain chain = shared[0]
    cdef const float* zeros = chain.entering + (chain.tags + 1) * chain.stride
    cdef float* scores
    cdef floats best
    cdef Py_ssize_t t, k, tag = chain.tags if ends else chain.tags + 1
    for k in range(chain.stride):
        lattice[k] += chain.leaving[before * chain.stride + k]
    for t in range(1, count):
        scores = lattice + t * chain.stride
        over_tags(&chain, NULL, t, scores)
        if t % RECENTRE == 0:
            best = best_sum(scores, zeros, chain.stride)
            for k in range(chain.stride // FLOATS):
                floats_store(scores + k * FLOATS, floats_at(scores + k * FLOATS) - best)
        keep_pace(pace, chain.tags * chain.stride)
    for t in range(count - 1, -1, -1):
        tag = best_before(&chain, lattice + t * chain.stride, tag)
        path[t] = tag
    return 0


cdef float* aligned_floats(list owners, Py_ssize_t rows, Py_ssize_t stride) except NULL:
    """Zeros that start on a cache line. Their array, of this shape, is added to `owners`."""
    cdef float[::1] memory = np.zeros(rows * stride + 16, np.float32)
    cdef Py_ssize_t skip = (-<size_t>&memory[0] % 64) // sizeof(float)
    owners.append(memory.base[skip:skip + rows * stride].reshape(rows, stride))
    return &memory[skip]


cdef class ChainWeights:
    """Zero weights for features 1 to `n_features`, and a copy of the transitions.

    Those have a row for each earlier tag and a column for each later one, and last a sentence's edge.
    """

    cdef Chain chain
    cdef list arrays
    cdef readonly Py_ssize_t n_features

    def __cinit__(self, Py_ssize_t n_features, transitions):
        cdef Py_ssize_t tags = len(transitions) - 1, stride = (tags + FLOATS - 1) // FLOATS * FLOATS
        if tags < 1 or n_features < 0:
            raise ValueError("there must be a tag")
        self.arrays, self.n_features, self.chain.tags, self.chain.stride = [], n_features, tags, stride
        self.chain.weights = aligned_floats(self.arrays, n_features + 1, stride)
        self.chain.leaving = aligned_floats(self.arrays, tags + 1, stride)
        self.chain.entering = aligned_floats(self.arrays, tags + 2, stride)
        for table, source in zip(self.arrays[1:], (transitions, transitions.T)):
            table[:tags + 1, :tags], table[:tags + 1, tags:] = source[:, :tags], -INFINITY

    @property
    def features(self):
        """A view with a row for each feature, and a column for each tag."""
        return self.arrays[0][1:, :self.chain.tags]

    @property
    def transitions(self):
        cdef Py_ssize_t tags = self.chain.tags
        table = np.zeros((tags + 1, tags + 1), np.float32)
        table[:, :tags], table[:tags, tags] = self.arrays[1][:, :tags], self.arrays[2][tags, :tags]
        return table

    def decode(self, Batch batch not None, tuple tags not None):
        """A list of the best tags for each sentence."""
        if batch.n_features > self.n_features or len(tags) != self.chain.tags:
            raise ValueError("the features or the tags do not fit the weights")
        cdef Tokens tokens = tokens_in(batch)
        cdef const Py_ssize_t* bounds = <Py_ssize_t*>batch.bounds.data
        cdef Py_ssize_t s, t, count, cells = batch.longest * self.chain.stride
        cdef Pace pace = Pace(0, 0)
        cdef char* memory = <char*>PyMem_Malloc(64 + cells * sizeof(float) + batch.n_tokens * sizeof(int32_t))
        if memory == NULL:
            raise MemoryError
        cdef float* lattice = <float*>(memory + -<size_t>memory % 64)
        cdef int32_t* path = <int32_t*>(lattice + cells)
        try:
            with nogil:
                for s in range(batch.n_sentences):
                    count = bounds[s + 1] - bounds[s]
                    if count:
                        emit(&self.chain, &tokens, bounds[s], count, lattice, &pace)
                        best_path(&self.chain, lattice, count, self.chain.tags, True, path + bounds[s], &pace)
            return [
                [tags[path[t]] for t in range(bounds[s], bounds[s + 1])] for s in range(batch.n_sentences)
            ]
        finally:
            PyMem_Free(memory)
