# The scaler makes an update ignore each column's units and origin. With a centre m and a scale s for each
# column, it is the usual update on z = (x - m) / s, written in the units of x:
#
#     w += step * (x - m) / s²        b += step * (norm / 4 - sum(m * (x - m) / s²))
#
# where norm is the mean of |z|². Scores are not touched. The statistics come from a thinning sample of the
# rows that cause updates, so they depend on the sequence of visits alone, and not on epochs or batches.
# docs/arithmetic.md gives the reason for each choice.

from libc.math cimport NAN, copysign, floor, frexp, isfinite, ldexp, sqrt

cdef double LIMIT = 8  # scales from the centre, beyond which a value is an outlier
cdef double TRUSTED_COUNT = 16  # sampled values, after which one outlier no longer changes a scale
cdef double INTERCEPT_SHARE = 0.25
cdef double LEAST_VARIANCE = 1e-300
cdef double LARGEST_MOVE = 1e160  # of a weight in a step of 1, as follows from the least variance

cdef struct Column:
    double number, centre, inverse_scale
    double floor  # of the variance, which outliers set
    double trusted  # 1 if the scale comes from enough values that varied
    double outliers, last_outlier  # how many came in quick succession, and at which update the last did
    double count, mean, squares  # of the sampled values that are not zero, by Welford's method

cdef struct Sampling:
    double updates, sampled, next_sample, next_refresh
    double common  # the variance of a column that is mostly zero, unless its own is very different
    double norm
    double gain  # multiplies the step
    double visit_weight  # in the average
    double given  # 0, or if training began from given weights, the size of step that suits them

cdef struct Scaling:
    bint scales  # or else it only estimates the norm
    bint intercept
    bint fixed  # in a shard of Dask: it samples no more rows and shrinks no weights
    Sampling sampling
    # What follows from that.
    double intercept_step, common_inverse
    double unit  # what a step of 1 moves a typical row's score by
    double grid  # adding and subtracting it rounds the terms of the intercept's step so that they sum exactly
    # Only the columns that have had a value in the sample, in that order.
    Column* columns
    Py_ssize_t features, n_columns, n_centred
    int32_t* centred  # the numbers of the columns whose centre is not zero
    double* centred_at  # and those centres, followed by zeros
    # By column number, with 0 for "none yet".
    int32_t* places  # in `columns`, from 1
    int32_t* ranks  # in `centred`, from 1
    double* centres
    double* inverse_scales
    uint32_t* unusual  # a bit that is set unless the column has no centre and the common scale
    # Scratch for the direction of an update. `list_values` gives the order of a sparse row's.
    double* moves
    int32_t* moved
    double* moved_inverses
    int32_t* row_ranks
    size_t ahead  # a dense row to prefetch meanwhile, or memory would sit idle

# What an update on one row adds to a class, for a step of 1.
cdef struct Direction:
    Py_ssize_t size  # of the scaler's `moves`
    double gain, bias
    double extent  # bounds the bias and each value
    double reach  # bounds what it adds to the terms of any score


cdef inline double inverse_root(double variance) noexcept nogil:
    return 1 / sqrt(max(variance, LEAST_VARIANCE))


cdef inline double mean_square(const Column* column) noexcept nogil:
    return column.mean * column.mean + column.squares / max(column.count, 1)


cdef inline int exponent(double value) noexcept nogil:
    cdef int power
    frexp(value, &power)
    return power


cdef inline double inverse_scale(const Scaling* s, Py_ssize_t j) noexcept nogil:
    return or_else(s.inverse_scales + j, s.common_inverse)


cdef inline Py_ssize_t unless_usual(const Scaling* s, size_t j) noexcept nogil:
    """j, or for a usual column -1, where `ranks` and `inverse_scales` hold 0. That saves a cache miss."""
    return j | (<Py_ssize_t>(s.unusual[j // 32] >> j % 32 & 1) - 1)


cdef inline void mark_unusual(Scaling* s, const Column* column, bint unusual) noexcept nogil:
    cdef size_t j = <size_t>column.number
    s.unusual[j // 32] = s.unusual[j // 32] & ~(1U << j % 32) | <uint32_t>unusual << j % 32


cdef inline Sparse64x32 centres_as_row(const Scaling* s) noexcept nogil:
    return Sparse64x32(s.centred_at, s.centred, s.n_centred)


cdef inline Column* find_column(Scaling* s, Py_ssize_t j) noexcept nogil:
    cdef Py_ssize_t place = s.places[j]
    if place == 0:
        place = s.n_columns = min(s.n_columns + 1, s.features)  # within bounds even if two threads race
        s.columns[place - 1] = Column(j, 0, s.common_inverse, 0, 0, 0, 0, 0, 0, 0)
        s.places[j] = place
    return s.columns + place - 1


cdef void sample(Scaling* s, Row row) noexcept nogil:
    cdef Column* seen
    cdef Py_ssize_t k
    cdef double value, change
    s.sampling.sampled += 1
    for k in range(row.size):
        value = row.values[k]
        if value:
            seen = find_column(s, column(row, k))
            if seen.trusted and fabs((value - seen.centre) * seen.inverse_scale) > LIMIT:
                value = seen.centre + copysign(LIMIT, value - seen.centre) / seen.inverse_scale
            change = value - seen.mean
            seen.count += 1
            seen.mean += change / seen.count
            seen.squares += change * (value - seen.mean)


cdef void set_scale(
    Scaling* s, Column* column, double centre, double variance, const Running* weights
) noexcept nogil:
    cdef Py_ssize_t j = <Py_ssize_t>column.number
    cdef double growth = variance * column.inverse_scale * column.inverse_scale
    if weights and growth > 4 and not (s.sampling.given and s.sampling.updates < 4096):
        scale_feature(weights, j, 4 / growth, column.centre)  # It was learned in steps that were too large.
    if weights and weights.penalty.l1 > 0 and centre != column.centre:
        move_centre(weights, j, column.inverse_scale, column.centre - centre)
    column.centre = centre
    column.inverse_scale = s.inverse_scales[j] = inverse_root(variance)
    if not isfinite(variance):  # `is_finite` reports the overflow.
        column.inverse_scale = s.inverse_scales[j] = s.sampling.gain = NAN
    if centre or s.centres[j]:  # Most pages of a wide array stay untouched.
        s.centres[j] = centre


cdef void refresh(Scaling* s, const Running* weights) noexcept nogil:
    """Turn the sample into centres and scales."""
    cdef Sampling* sampling = &s.sampling
    cdef Column* column
    cdef double exponents = 0, count = 0, norm = 0, share, own, centre, spread, variance, least
    cdef Py_ssize_t k
    sampling.next_refresh = sampling.sampled + floor(sampling.sampled / 2)
    for k in range(s.n_columns):  # a geometric mean, from exponents because a logarithm differs by platform
        column = s.columns + k
        if 4 * column.count <= sampling.sampled:
            exponents += column.count * (exponent(mean_square(column)) - 1)
            count += column.count
    sampling.common = ldexp(1, <int>floor(exponents / count + 0.5)) if count else 0

    for k in range(s.n_columns):
        column = s.columns + k
        share, own = column.count / sampling.sampled, mean_square(column)
        centre, spread = 0, share * own
        if share <= 0.25:
            variance = sampling.common if own == 0 or own / 16 <= sampling.common <= own * 16 else own
        else:
            if s.scales and s.intercept:
                centre = share * column.mean
                spread = column.squares / sampling.sampled + centre * column.mean * (1 - share)
            least = centre * 2.0 ** -40  # Below that, a score could not tell the values apart.
            variance = max(spread, least * least)
        if s.scales:
            column.trusted = column.count >= TRUSTED_COUNT and spread > 0
            set_scale(s, column, centre, max(variance, column.floor), weights)
            spread = spread * column.inverse_scale * column.inverse_scale
        norm += spread
    sampling.norm = 1 if norm == 0 or s.scales and norm < 1 else norm
    derive(s)


cdef void set_pace(Scaling* s) noexcept nogil:
    """Steps are small while the scales are rough, then large, and fall to 1. Early visits count less."""
    cdef double updates = s.sampling.updates, width = s.n_columns  # More columns take longer to learn.
    cdef double pace = max(64 / sqrt(64 + updates), min(sqrt(128 * width / max(updates, 1)), 2), 1)
    pace *= min(updates / 32, 1)
    if s.sampling.given:  # Given weights wait for the scales, and then move in small steps.
        pace = s.sampling.given * (updates > 32)
    if s.scales:
        s.sampling.gain = pace / (s.sampling.norm + s.intercept_step)
        s.sampling.visit_weight = min(updates / max(32 * width, 512), 1)
        if s.fixed or s.sampling.given:
            s.sampling.visit_weight = 1


cdef void derive(Scaling* s) noexcept nogil:
    cdef Column* column
    cdef Py_ssize_t k, n_centred = 0
    s.intercept_step = INTERCEPT_SHARE * s.sampling.norm * s.intercept
    s.unit = (s.sampling.given or 1) if s.scales else s.sampling.norm + s.intercept_step
    s.common_inverse = inverse_root(s.sampling.common)
    for k in range(s.n_centred):
        s.ranks[s.centred[k]], s.centred_at[k] = 0, 0
    for k in range(s.n_columns):
        column = s.columns + k
        mark_unusual(s, column, column.centre != 0 or column.inverse_scale != s.common_inverse)
        if column.centre:
            s.centred[n_centred], s.centred_at[n_centred] = <int32_t>column.number, column.centre
            n_centred += 1
            s.ranks[<Py_ssize_t>column.number] = n_centred
    s.n_centred = n_centred
    choose_grid(s)


cdef void choose_grid(Scaling* s) noexcept nogil:
    cdef const Column* column
    cdef double bound = 0
    cdef Py_ssize_t k
    for k in range(s.n_centred):
        column = find_column(s, s.centred[k])
        if column.squares or column.floor or column.count < s.sampling.sampled:  # it has varied
            bound += fabs(column.centre) * column.inverse_scale
    s.grid = ldexp(1.5, exponent(bound * LIMIT) + 2)


cdef inline Py_ssize_t list_values(const Scaling* s, Row row) noexcept nogil:
    """Put the value of each centred column in `moves`, then the row's other values. Returns their count."""
    cdef Py_ssize_t k, at, uncentred, size = s.n_centred
    for k in range(size):
        s.moved[k], s.moves[k] = s.centred[k], 0
    if size == 0:
        for k in range(row.size):
            s.moved[k], s.moves[k] = column(row, k), row.values[k]
        return row.size
    for k in range(row.size):  # In a loop of their own, the cache misses overlap.
        s.row_ranks[k] = s.ranks[unless_usual(s, column(row, k))]
    for k in range(row.size):
        at = s.row_ranks[k] - 1
        uncentred = at >> 31  # all ones or none, since a branch would be mispredicted
        at += (size + 1) & uncentred
        s.moved[at], s.moves[at] = column(row, k), row.values[k]
        size -= uncentred
    return size


cdef bint widen(Scaling* s, Row row, const Running* weights) noexcept nogil:
    """Widen a scale that is not yet trusted, or that meets three outliers in quick succession.

    Any other outlier is only clipped, so that one bad cell does no harm. Returns whether a scale changed.
    """
    cdef Column* far
    cdef Py_ssize_t k
    cdef bint changed = False
    for k in range(list_values(s, row)):
        s.moves[k] -= s.centred_at[k]
        if fabs(s.moves[k] * inverse_scale(s, s.moved[k])) > LIMIT:
            far = find_column(s, s.moved[k])
            far.outliers = 1 + far.outliers * (s.sampling.updates - far.last_outlier <= 16)
            far.last_outlier = s.sampling.updates
            if not far.trusted or far.outliers >= 3:
                far.floor, changed = s.moves[k] * s.moves[k] / 16, True
                set_scale(s, far, far.centre, far.floor, weights)
                mark_unusual(s, far, True)
    if changed:
        choose_grid(s)
    return changed


cdef inline bint scale_values(
    Scaling* s, DenseRow row, const double* centres, const double* inverse_scales, const double* sizes,
    Direction* found,
) noexcept nogil:
    cdef lanes grids = splat(s.grid), common = splat(s.common_inverse), zeros = splat(0)
    cdef lanes shifts = zeros, farthest = zeros, reaches = zeros, centre, inverses, z, moves
    cdef double* target = s.moves
    cdef size_t ahead = s.ahead
    cdef Py_ssize_t k = 0
    while k < row.size:
        if sizes:  # so X is dense
            prefetch(ahead + k * sizeof(row.values[0]))
        centre, inverses = load64(centres + k), where_zero(load64(inverse_scales + k), common)
        z = (load_at(row, k) - centre) * inverses
        moves = larger(smaller(z, splat(LIMIT)), splat(-LIMIT)) * inverses
        store(target + k, moves)
        farthest = larger(farthest, absolute(z))
        shifts += centre * moves + grids - grids
        if sizes:
            reaches = multiply_add(absolute(moves), load64(sizes + k), reaches)
        k += LANES
    found.size, found.bias = row.size, s.intercept_step - total(shifts)
    found.reach = total(reaches) + fabs(found.bias)
    return not top(farthest) > LIMIT


cdef inline bint find_direction(Scaling* s, Row row, const double* sizes, Direction* found) noexcept nogil:
    """Fill `moves`, and return whether no value had to be clipped. `sizes` bounds each column of dense X."""
    cdef Py_ssize_t k, size
    if Row in DenseRow:
        return scale_values(s, row, s.centres, s.inverse_scales, sizes, found)
    else:
        size = list_values(s, row)
        for k in range(size):
            s.moved_inverses[k] = s.inverse_scales[unless_usual(s, s.moved[k])]
        return scale_values(s, Dense64(s.moves, size), s.centred_at, s.moved_inverses, NULL, found)


cdef inline bint direct(
    Scaling* s, Row row, const double* sizes, Running weights, Direction* found
) noexcept nogil:
    """Find the direction of an update on this row. Returns whether that may have changed the weights."""
    cdef Sampling* sampling = &s.sampling
    cdef bint changed = False
    sampling.updates += 1
    if sampling.updates > sampling.next_sample and not s.fixed:
        sampling.next_sample = sampling.updates + floor(sampling.updates / 128)
        sample(s, row)
        if sampling.sampled > sampling.next_refresh:
            refresh(s, &weights)
            changed = s.scales
        set_pace(s)
    found.bias = s.intercept_step
    if s.scales and not find_direction(s, row, sizes, found):
        changed |= widen(s, row, NULL if s.fixed else &weights)
        find_direction(s, row, sizes, found)
    found.gain = sampling.gain
    found.extent = LARGEST_MOVE if s.scales else max(found.extent, found.bias)
    return changed


cdef Fault sample_span(Scaling* s, const Span* span, Row* kind) noexcept nogil:
    cdef Py_ssize_t position
    cdef Row row
    for position in range(span.start, span.stop):
        fetch(span, position, &row)
        sample(s, row)
        if s.sampling.sampled > s.sampling.next_refresh:  # so that outliers can be told
            refresh(s, NULL)
    return NO_FAULT


@cython.final
cdef class Scaler:
    """A scaler that has seen nothing, or one with the `sampling` and the `columns` of another."""

    cdef Scaling scaling
    cdef object memory

    def __cinit__(self, Py_ssize_t features, bint scales, bint intercept, dict sampling=None, columns=None):
        cdef Scaling* s = &self.scaling
        cdef Py_ssize_t room = padded(features + 1)  # Each array ends in a zero, at the next one's index -1.
        if not 0 < features < INT32_MAX:
            raise ValueError(f"cannot scale {features} features")
        self.memory = np.zeros(room * (12 + sizeof(Column) // sizeof(double)) + PAD)
        s.centres = aligned(address(self.memory))
        s.inverse_scales, s.moves = s.centres + room, s.centres + 2 * room
        # What lists a row has twice the room, in case the row repeats a column.
        s.moved_inverses, s.centred_at = s.moves + 2 * room, s.moves + 4 * room
        s.places = <int32_t*>(s.centred_at + 2 * room)
        s.ranks, s.centred, s.unusual = s.places + room, s.places + 2 * room, <uint32_t*>(s.places + 3 * room)
        s.moved, s.row_ranks = s.places + 4 * room, s.places + 6 * room
        s.columns = <Column*>(s.places + 8 * room)
        s.features, s.scales, s.intercept = features, scales, intercept
        s.sampling = Sampling(
            updates=0, sampled=0, next_sample=0, next_refresh=0, common=0, norm=1, gain=1, visit_weight=1,
            given=0,
        )
        if sampling is not None:
            s.sampling = sampling
            self.add_columns(columns)
        derive(s)

    cdef int add_columns(self, const double[:, ::1] columns) except -1:
        cdef Scaling* s = &self.scaling
        cdef Py_ssize_t k, j
        if columns is None or columns.shape[1] != sizeof(Column) // sizeof(double):
            raise ValueError("the scaler's columns have the wrong shape")
        for k in range(columns.shape[0]):
            j = <Py_ssize_t>columns[k, 0] if 0 <= columns[k, 0] < s.features else -1
            if j < 0 or s.places[j]:
                raise ValueError("the scaler has a column twice, or one that does not exist")
            find_column(s, j)[0] = (<const Column*>&columns[k, 0])[0]
            s.centres[j], s.inverse_scales[j] = s.columns[k].centre, s.columns[k].inverse_scale
        return 0

    @property
    def scales(self):
        return self.scaling.scales

    @property
    def intercept(self):
        return self.scaling.intercept

    @property
    def sampling(self):
        return self.scaling.sampling

    @property
    def columns(self):
        """A view with a row for each column that has been seen."""
        cdef Py_ssize_t start = <char*>self.scaling.columns - <char*>address(self.memory)
        shape = self.scaling.n_columns, sizeof(Column) // sizeof(double)
        return np.ndarray(shape, np.float64, self.memory, start)

    @property
    def numbers(self):
        return self.columns[:, 0].astype(np.int64)

    def __reduce__(self):
        return rebuilt, ("Scaler", self.scaling.features, self.scales, self.intercept, *self.saved())

    cdef tuple saved(self):
        return self.sampling, self.columns

    def copy(self):
        return Scaler(self.scaling.features, self.scales, self.intercept, *self.saved())

    def expect_weights(self, double step):
        """Prepare to train on from given weights, in steps of this size."""
        self.scaling.sampling.given = step
        derive(&self.scaling)

    def renumbered(self, numbers, Py_ssize_t features):
        """A copy with that many features, and these numbers for its `columns`."""
        columns = self.columns.copy()
        columns[:, 0] = numbers
        return Scaler(features, self.scales, self.intercept, self.sampling, columns)

    def centres(self):
        """The numbers of the centred columns, and their centres."""
        centres = self.columns[:, 1]
        return self.numbers[centres != 0], centres[centres != 0]

    def moments(self):
        """For each of `numbers`: the share of the sample that is not zero, its mean and its variance."""
        cdef const Column* first = self.scaling.columns
        cdef Py_ssize_t at = &first.count - &first.number
        counts, means, squares = self.columns[:, at:at + 3].T
        shares = counts / self.scaling.sampling.sampled
        variances = squares / self.scaling.sampling.sampled + shares * (1 - shares) * means * means
        return shares, shares * means, variances

    def inverse_scales(self, columns=None):
        cdef Py_ssize_t start = <char*>self.scaling.inverse_scales - <char*>address(self.memory)
        found = np.ndarray(self.scaling.features, np.float64, self.memory, start)
        found = found if columns is None else found[columns]
        return np.where(found == 0, self.scaling.common_inverse, found)

    cdef bint is_finite(self) noexcept:
        return isfinite(self.scaling.sampling.gain) and isfinite(self.scaling.sampling.norm)

    def merge(self, Scaler other not None):
        """Take in the sample of another scaler, by Chan's formula."""
        cdef Scaling* s = &self.scaling
        cdef Column* ours
        cdef Column theirs
        cdef double change, share
        if other.scaling.features != s.features:
            raise ValueError("the scalers differ in their number of features")
        s.sampling.sampled += other.scaling.sampling.sampled
        for theirs in other.scaling.columns[:other.scaling.n_columns]:
            ours = find_column(s, <Py_ssize_t>theirs.number)
            change, share = theirs.mean - ours.mean, theirs.count / max(ours.count + theirs.count, 1)
            ours.squares += theirs.squares + change * change * ours.count * share
            ours.mean += change * share
            ours.count += theirs.count

    def conclude(self, double updates, bint fixed=False):
        """Turn what was sampled outside training into scales, with the pace that follows so many updates."""
        cdef Scaling* s = &self.scaling
        s.sampling.updates, s.fixed = updates, fixed
        refresh(s, NULL)
        set_pace(s)
