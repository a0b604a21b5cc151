/* A vector of floats, for the tagger. floats.pxd describes each operation. Tags are few, so 512 bits would
   mostly hold padding. */
#include <string.h>

#if defined(__GNUC__) && !defined(CPERCEPTRON_SCALAR)

#ifdef __AVX2__
#include <immintrin.h>
#define FLOATS 8
typedef __m256 floats;
#define floats_of _mm256_set1_ps
#define floats_larger _mm256_max_ps
#define floats_equal(a, b) _mm256_movemask_ps((floats)((a) == (b)))
static inline floats floats_top(floats v) {
    v = floats_larger(v, _mm256_permute2f128_ps(v, v, 1));
    v = floats_larger(v, _mm256_permute_ps(v, 0x4E));
    return floats_larger(v, _mm256_permute_ps(v, 0xB1));
}
#else
#define FLOATS 4
typedef float floats __attribute__((vector_size(16)));
typedef int float_bits __attribute__((vector_size(16)));
static inline floats floats_of(float x) { return (floats){x, x, x, x}; }
#ifdef __SSE__
#include <xmmintrin.h>
#define floats_larger _mm_max_ps
#define floats_equal(a, b) _mm_movemask_ps((floats)((a) == (b)))
#else
static inline floats floats_larger(floats a, floats b) {
    float_bits first = a > b;
    return (floats)(((float_bits)a & first) | ((float_bits)b & ~first));
}
static inline unsigned floats_equal(floats a, floats b) {
    float_bits bits = (a == b) & (float_bits){1, 2, 4, 8};
    return bits[0] | bits[1] | bits[2] | bits[3];
}
#endif
static inline floats floats_top(floats v) {
    v = floats_larger(v, (floats){v[2], v[3], v[0], v[1]});
    return floats_larger(v, (floats){v[1], v[0], v[3], v[2]});
}
#endif

#else /* No vector types, as under MSVC: one lane. */

#define FLOATS 1
typedef float floats;
#define floats_of(x) (x)
static inline floats floats_larger(floats a, floats b) { return a > b ? a : b; }
#define floats_equal(a, b) ((a) == (b))
#define floats_top(v) (v)

#endif

static inline floats floats_at(const float *p) { floats v; memcpy(&v, p, sizeof v); return v; }
static inline void floats_store(float *p, floats v) { memcpy(p, &v, sizeof v); }
