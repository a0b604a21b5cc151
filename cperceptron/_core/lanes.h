/* What Cython cannot say: a vector of doubles as wide as this build's registers, and prefetch.
   lanes.pxd describes each operation. */
#include <string.h>

#if defined(__GNUC__) && !defined(CPERCEPTRON_SCALAR)

/* The kernels pass tile sizes as arguments, which become constants only when inlined. */
#undef CYTHON_INLINE
#define CYTHON_INLINE inline __attribute__((always_inline))
#define prefetch(address) __builtin_prefetch((const void *)(address))
#define lowest_bit __builtin_ctzll

#ifdef __AVX2__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define LANES 8
#define EACH(f) {f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)}
#define load_first64(p, n) _mm512_maskz_loadu_pd((1 << (n)) - 1, p)
#define load_first32(p, n) _mm512_cvtps_pd(_mm256_maskz_loadu_ps((1 << (n)) - 1, p))
#define load32(p) _mm512_cvtps_pd(_mm256_loadu_ps(p))
#define multiply_add _mm512_fmadd_pd
#define bits_at_least(a, b) _mm512_cmp_pd_mask(a, b, _CMP_GE_OQ)
#define larger _mm512_max_pd
#define smaller _mm512_min_pd
#define total _mm512_reduce_add_pd
#define top _mm512_reduce_max_pd
#elif defined(__AVX2__)
#define LANES 4
#define EACH(f) {f(0), f(1), f(2), f(3)}
#define load_first64(p, n) _mm256_maskload_pd(p, (__m256i)((__v4di){0, 1, 2, 3} < (long long)(n)))
#define load_first32(p, n) _mm256_cvtps_pd(_mm_maskload_ps(p, (__m128i)((__v4si){0, 1, 2, 3} < (int)(n))))
#define load32(p) _mm256_cvtps_pd(_mm_loadu_ps(p))
#define multiply_add _mm256_fmadd_pd
#define bits_at_least(a, b) _mm256_movemask_pd((lanes)((a) >= (b)))
#define larger _mm256_max_pd
#define smaller _mm256_min_pd
#define FOLD(name, op) static inline double name(__m256d v) { \
    __m128d half = op(_mm256_castpd256_pd128(v), _mm256_extractf128_pd(v, 1)); \
    return op(half, _mm_unpackhi_pd(half, half))[0]; }
FOLD(total, _mm_add_pd)
FOLD(top, _mm_max_pd)
#else
#define LANES 2
#define EACH(f) {f(0), f(1)}
#define load_first64(p, n) ((lanes){(p)[0], 0})
#define load_first32 load_first64
#define load32(p) ((lanes){(p)[0], (p)[1]})
#define multiply_add(a, b, c) ((a) * (b) + (c))
#define bits_at_least(a, b) (((a)[0] >= (b)[0]) | ((a)[1] >= (b)[1]) << 1)
#define larger(a, b) where_less(a, b, b, a)
#define smaller(a, b) where_less(a, b, a, b)
#define total(v) ((v)[0] + (v)[1])
#define top(v) ((v)[0] < (v)[1] ? (v)[1] : (v)[0])
#endif

typedef double lanes __attribute__((vector_size(8 * LANES)));
typedef long long lane_bits __attribute__((vector_size(8 * LANES)));
#define PICK(mask, yes, no) (((yes) & (mask)) | ((no) & ~(mask)))
static inline lanes where_less(lanes a, lanes b, lanes yes, lanes no) {
    return (lanes)PICK((lane_bits)(a < b), (lane_bits)yes, (lane_bits)no);
}

static inline lanes absolute(lanes v) { return (lanes)((lane_bits)v & 0x7FFFFFFFFFFFFFFF); }
static inline lanes where_zero(lanes v, lanes other) { return (lanes)((lane_bits)v | ((v == 0) & (lane_bits)other)); }

typedef double pair __attribute__((vector_size(16)));
typedef long long pair_bits __attribute__((vector_size(16)));
#define pair_of(a, b) ((pair){a, b})
#define part(p, k) (p)[k]
#define pair_where(mask, yes, no) ((pair)PICK((pair_bits)(mask), (pair_bits)(yes), (pair_bits)(no)))

/* An empty asm pins a value to a vector register, where GCC would reload it or move it to a mask. */
#ifdef __AVX2__
#define PIN(v) __asm__("" : "+x"(v))
#define LESS _mm_cmplt_pd
#else
#define LESS(a, b) ((pair)((a) < (b)))
#define PIN(v)
#endif
static inline lanes in_register(lanes v) { PIN(v); return v; }
static inline pair pair_less(pair a, pair b) { pair mask = LESS(a, b); PIN(mask); return mask; }

#else /* No vector types, as under MSVC: one lane. */

#define LANES 1
#define EACH(f) {f(0)}
typedef double lanes;
typedef double pair; /* never used, but its kernel must compile */
#define pair_of(a, b) 0.0
#define part(p, k) (p)
#define pair_less(a, b) 0.0
#define pair_where(mask, yes, no) (no)
#define prefetch(address) ((void)0)
static inline int lowest_bit(unsigned long long bits) { int k = 0; while (!(bits >> k & 1)) k++; return k; }
#define in_register(v) (v)
#define multiply_add(a, b, c) ((a) * (b) + (c))
#define bits_at_least(a, b) ((a) >= (b))
#define load_first64(p, n) 0.0
#define load_first32 load_first64
#define load32(p) ((double)*(p))
#define where_less(a, b, yes, no) ((a) < (b) ? (yes) : (no))
#define absolute(v) ((v) < 0 ? -(v) : (v))
#define where_zero(v, other) ((v) == 0 ? (other) : (v))
#define larger(a, b) where_less(a, b, b, a)
#define smaller(a, b) where_less(a, b, a, b)
#define total(v) (v)
#define top(v) (v)

#endif

/* A compiler may branch on a comparison, which a weight near its threshold would mispredict. */
#if LANES > 2
#define clamp(v, limit) _mm_max_sd(_mm_min_sd(_mm_set1_pd(v), _mm_set1_pd(limit)), _mm_set1_pd(-(limit)))[0]
#else
#define clamp(v, limit) ((v) > (limit) ? (limit) : (v) < -(limit) ? -(limit) : (v))
#endif

#define SAME(k) x
#define NUMBER(k) k
#define OF_ROW(k) rows[k][j]
static inline lanes splat(double x) { lanes v = EACH(SAME); return v; }
static inline lanes lane_numbers(void) { lanes v = EACH(NUMBER); return v; }
static inline lanes column64(const double **rows, Py_ssize_t j) { lanes v = EACH(OF_ROW); return v; }
static inline lanes column32(const float **rows, Py_ssize_t j) { lanes v = EACH(OF_ROW); return v; }
static inline lanes load64(const double *p) { lanes v; memcpy(&v, p, sizeof v); return v; }
static inline void store(double *p, lanes v) { memcpy(p, &v, sizeof v); }
