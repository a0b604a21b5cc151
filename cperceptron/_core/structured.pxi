# The averaged structured perceptron (Collins, 2002), with a margin. For each piece of a sentence:
#
#     path = the best tags, when each right tag's score is lowered by its cost
#     if path != gold:  weights += features(gold) - features(path)
#
# The mean of the weights over all visits is weights - sums / visits, where `sums` holds each update times
# the number of visits before it.

cdef class ChainRun:
    """Trains from zero, and from `transitions` that are 0, or -inf where barred. It belongs to one thread.

    Piece p has the tokens from cuts[p] to cuts[p + 1]. `opens` says which cuts lie between sentences.
    A feature gets a row of weights at its first update, so that those in use lie close together.
    """

    cdef ChainWeights last
    cdef Batch batch
    cdef Tokens tokens
    cdef const int32_t[::1] gold
    cdef const Py_ssize_t[::1] cuts
    cdef const unsigned char[::1] opens
    cdef int32_t[::1] rows, numbers, path  # each feature's row, and each row's feature
    cdef double[:, ::1] sums, transition_sums
    cdef list arrays
    cdef float* lattice
    cdef const float[::1] costs
    cdef Py_ssize_t n_rows
    cdef readonly int64_t visits

    def __init__(self, Batch batch not None, gold, cuts, opens, transitions, costs):
        cdef Py_ssize_t tags = len(transitions) - 1, longest = np.diff(cuts).max()
        if not len(gold) == batch.n_tokens == cuts[len(cuts) - 1] or len(opens) != len(cuts):
            raise ValueError("the tags or the pieces do not fit the tokens")
        self.batch, self.gold, self.cuts, self.opens, self.costs = batch, gold, cuts, opens, costs
        self.last, self.arrays = ChainWeights(batch.n_features, transitions), []
        self.rows, self.numbers = np.zeros((2, batch.n_features + 1), np.int32)
        self.sums = np.zeros((batch.n_features + 1, tags))
        self.transition_sums = np.zeros((tags + 1, tags + 1))
        self.lattice = aligned_floats(self.arrays, longest, self.last.chain.stride)
        self.path = np.empty(longest, np.int32)
        self.tokens = tokens_in(batch)
        self.tokens.rows = &self.rows[0]

    def visit(self, const uint32_t[::1] order not None, int32_t[::1] mistakes not None):
        """Train on these pieces, and set each one's entry in `mistakes` to its number of wrong tags."""
        cdef Pace pace = Pace(0, 0)
        cdef Py_ssize_t i
        with nogil:
            for i in range(order.shape[0]):
                if i + 1 < order.shape[0]:
                    self.fetch(order[i + 1])
                mistakes[order[i]] = self.learn(order[i], &pace)
                self.visits += 1

    def mean(self, int64_t visits, const float[::1] scales not None):
        """The features that have weights, and their mean over so many visits, each divided by its scale."""
        cdef const Chain* last = &self.last.chain
        cdef ChainWeights mean = ChainWeights(
            self.n_rows, self.last.transitions - np.asarray(self.transition_sums) / visits
        )
        cdef double share = 1.0 / visits, factor
        cdef Py_ssize_t row, k
        cdef Pace pace = Pace(0, 0)
        with nogil:
            for row in range(1, self.n_rows + 1):
                factor = 1.0 / scales[self.numbers[row]]
                for k in range(last.tags):
                    mean.chain.weights[row * last.stride + k] = <float>(
                        (last.weights[row * last.stride + k] - self.sums[row, k] * share) * factor
                    )
                keep_pace(&pace, 8 * last.tags)
        return np.array(self.numbers[1:self.n_rows + 1]), mean

    cdef inline void fetch(self, Py_ssize_t piece) noexcept nogil:
        cdef Py_ssize_t first = self.tokens.starts[self.cuts[piece]], line
        prefetch(<size_t>&self.gold[self.cuts[piece]])
        for line in range(8):
            prefetch(<size_t>(self.tokens.numbers + first) + 64 * line)

    cdef Py_ssize_t learn(self, Py_ssize_t piece, Pace* pace) except -1 nogil:
        cdef const Chain* chain = &self.last.chain
        cdef Py_ssize_t t, first = self.cuts[piece], count = self.cuts[piece + 1] - first, wrong = 0
        cdef const int32_t* gold = &self.gold[first]
        cdef int32_t* path = &self.path[0]
        cdef Py_ssize_t right_before = chain.tags if self.opens[piece] else self.gold[first - 1]
        cdef Py_ssize_t found_before = right_before
        emit(chain, &self.tokens, first, count, self.lattice, pace)
        for t in range(count):
            self.lattice[t * chain.stride + gold[t]] -= self.costs[gold[t]]
        best_path(chain, self.lattice, count, right_before, self.opens[piece + 1], path, pace)
        for t in range(count):
            if path[t] != gold[t]:
                wrong += 1
                self.move_features(first + t, gold[t], path[t])
            if path[t] != gold[t] or found_before != right_before:
                self.move_transition(right_before, gold[t], 1)
                self.move_transition(found_before, path[t], -1)
            right_before, found_before = gold[t], path[t]
        if self.opens[piece + 1] and found_before != right_before:
            self.move_transition(right_before, chain.tags, 1)
            self.move_transition(found_before, chain.tags, -1)
        return wrong

    cdef inline void move_features(self, Py_ssize_t t, Py_ssize_t right, Py_ssize_t wrong) noexcept nogil:
        cdef const Chain* chain = &self.last.chain
        cdef Py_ssize_t i, row
        cdef int32_t number
        cdef float value
        cdef double visits = self.visits
        for i in range(self.tokens.starts[t], self.tokens.starts[t + 1]):
            number, value = self.tokens.numbers[i], self.tokens.values[i] if self.tokens.values else 1
            if self.rows[number] == 0:
                self.n_rows += 1
                self.rows[number], self.numbers[self.n_rows] = self.n_rows, number
            row = self.rows[number]
            chain.weights[row * chain.stride + right] += value
            chain.weights[row * chain.stride + wrong] -= value
            self.sums[row, right] += visits * value
            self.sums[row, wrong] -= visits * value

    cdef inline void move_transition(self, Py_ssize_t earlier, Py_ssize_t later, float step) noexcept nogil:
        cdef const Chain* chain = &self.last.chain
        if later < chain.tags:
            chain.leaving[earlier * chain.stride + later] += step
        if earlier < chain.tags:
            chain.entering[later * chain.stride + earlier] += step
        self.transition_sums[earlier, later] += <double>self.visits * step
