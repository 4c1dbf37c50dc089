/* A vector of LANES floats, as wide as the compiler flags allow.
 * HSCFEAT_NO_VECTORS selects the plain loops that serve compilers without vector types. */
#ifndef HSCFEAT_SIMD_H
#define HSCFEAT_SIMD_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#if defined(__GNUC__) && !defined(HSCFEAT_NO_VECTORS)
#define VECTORS 1
#define OP static inline __attribute__((always_inline))
#else
#define VECTORS 0
#define OP static inline
#endif

#ifdef LANES /* Set by hand to check a width that the CPU lacks; it runs without intrinsics. */
#elif VECTORS && defined(__AVX512F__)
#define LANES 16
#define X86(name) _mm512_##name
#elif VECTORS && defined(__AVX2__)
#define LANES 8
#define X86(name) _mm256_##name
#elif VECTORS && defined(__SSE2__)
#define LANES 4
#define X86(name) _mm_##name
#else
#define LANES 4
#endif

#ifdef X86
#include <immintrin.h>
#endif

#if VECTORS
typedef float vf __attribute__((vector_size(4 * LANES)));
typedef int32_t vi __attribute__((vector_size(4 * LANES)));
#define LANE(v) (v)[i]
#else
typedef struct { float lane[LANES]; } vf;
#define LANE(v) (v).lane[i]
#endif

#define EACH for (int i = 0; i < LANES; i++)
#define MAP(value) vf r; EACH LANE(r) = (value); return r

OP vf vf_load(const float *p) { vf r; memcpy(&r, p, sizeof r); return r; }
OP void vf_store(float *p, vf a) { memcpy(p, &a, sizeof a); }
OP vf vf_lane_numbers(void) { MAP((float)i); }

#if VECTORS
OP vf vf_set(float x) { return x - (vf){0}; }
OP vf vf_add(vf a, vf b) { return a + b; }
OP vf vf_sub(vf a, vf b) { return a - b; }
OP vf vf_mul(vf a, vf b) { return a * b; }
OP vf vf_div(vf a, vf b) { return a / b; }
OP vf vf_fma(vf a, vf b, vf c) { return a * b + c; }
OP vf vf_abs(vf a) { return (vf)((vi)a & 0x7fffffff); }
OP void vf_store_int(int32_t *p, vf a) {
    vi r = __builtin_convertvector(a, vi);
    memcpy(p, &r, sizeof r);
}
/* a > b ? x : y */
OP vf vf_if_greater(vf a, vf b, vf x, vf y) {
#if defined(X86) && LANES == 16
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_GT_OQ), y, x);
#elif defined(X86) && LANES == 8
    return _mm256_blendv_ps(y, x, (vf)(a > b));
#else
    vi mask = a > b;
    return (vf)((mask & (vi)x) | (~mask & (vi)y));
#endif
}
#else
OP vf vf_set(float x) { MAP(x); }
OP vf vf_add(vf a, vf b) { MAP(LANE(a) + LANE(b)); }
OP vf vf_sub(vf a, vf b) { MAP(LANE(a) - LANE(b)); }
OP vf vf_mul(vf a, vf b) { MAP(LANE(a) * LANE(b)); }
OP vf vf_div(vf a, vf b) { MAP(LANE(a) / LANE(b)); }
OP vf vf_fma(vf a, vf b, vf c) { MAP(LANE(a) * LANE(b) + LANE(c)); }
OP vf vf_abs(vf a) { MAP(fabsf(LANE(a))); }
OP void vf_store_int(int32_t *p, vf a) { EACH p[i] = (int32_t)LANE(a); }
OP vf vf_if_greater(vf a, vf b, vf x, vf y) { MAP(LANE(a) > LANE(b) ? LANE(x) : LANE(y)); }
#endif

#ifdef X86
OP vf vf_max(vf a, vf b) { return X86(max_ps)(a, b); }
OP vf vf_min(vf a, vf b) { return X86(min_ps)(a, b); }
OP vf vf_sqrt(vf a) { return X86(sqrt_ps)(a); }
#else
OP vf vf_max(vf a, vf b) { return vf_if_greater(a, b, a, b); }
OP vf vf_min(vf a, vf b) { return vf_if_greater(b, a, a, b); }
OP vf vf_sqrt(vf a) { MAP(sqrtf(LANE(a))); }
#endif

/* vf_pick reads p[index[i]], for indices below 2 * LANES; all of those must be readable. */
#if defined(X86) && LANES == 16
OP vf vf_load_bytes(const int8_t *p) {
    return _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)p)));
}
OP vf vf_pick(const float *p, const int32_t *index) {
    return _mm512_permutex2var_ps(vf_load(p), _mm512_loadu_si512(index), vf_load(p + 16));
}
OP float vf_sum(vf a) { return _mm512_reduce_add_ps(a); }
OP float vf_largest(vf a) { return _mm512_reduce_max_ps(a); }
#elif defined(X86) && LANES == 8
OP vf vf_load_bytes(const int8_t *p) {
    return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)p)));
}
OP vf vf_pick(const float *p, const int32_t *index) {
    __m256i at = _mm256_loadu_si256((const __m256i *)index);
    return _mm256_blendv_ps(_mm256_permutevar8x32_ps(vf_load(p), at),
                            _mm256_permutevar8x32_ps(vf_load(p + 8), at),
                            (vf)_mm256_slli_epi32(at, 28));
}
#define REDUCE(op) \
    __m128 h = op(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1)); \
    h = op(h, _mm_movehl_ps(h, h)); \
    return _mm_cvtss_f32(op(h, _mm_movehdup_ps(h)))
OP float vf_sum(vf a) { REDUCE(_mm_add_ps); }
OP float vf_largest(vf a) { REDUCE(_mm_max_ps); }
#else
OP vf vf_load_bytes(const int8_t *p) { MAP(p[i]); }
OP vf vf_pick(const float *p, const int32_t *index) { MAP(p[index[i]]); }
OP float vf_sum(vf a) { float r = 0; EACH r += LANE(a); return r; }
OP float vf_largest(vf a) { float r = -INFINITY; EACH r = LANE(a) > r ? LANE(a) : r; return r; }
#endif

/* The same register as 2 * LANES shorts. Sums wrap around. */
#define EACH_SHORT for (int i = 0; i < 2 * LANES; i++)
#define MAP_SHORTS(value) vs r; EACH_SHORT LANE(r) = (int16_t)(value); return r

#if VECTORS
typedef int16_t vs __attribute__((vector_size(4 * LANES)));
typedef uint16_t vus __attribute__((vector_size(4 * LANES)));
typedef uint32_t vu __attribute__((vector_size(4 * LANES)));
#define WORDS(a) (vu)__builtin_convertvector(a, vi)
OP vs vs_set(int16_t x) { return x + (vs){0}; }
OP vs vs_repeat(const void *p) { int32_t x; memcpy(&x, p, 4); return (vs)(x + (vi){0}); }
OP vs vs_add(vs a, vs b) { return (vs)((vus)a + (vus)b); }
OP vs vs_pack(vf a, vf b, vf c, vf d) {
    return (vs)(WORDS(a) | WORDS(b) << 8 | WORDS(c) << 16 | WORDS(d) << 24);
}
OP vf vs_even(vs a) { return __builtin_convertvector((vi)((vu)a << 16) >> 16, vf); }
OP vf vs_odd(vs a) { return __builtin_convertvector((vi)a >> 16, vf); }
#else
typedef struct { int16_t lane[2 * LANES]; } vs;
OP vs vs_set(int16_t x) { MAP_SHORTS(x); }
OP vs vs_repeat(const void *p) { int16_t x[2]; memcpy(x, p, 4); MAP_SHORTS(x[i % 2]); }
OP vs vs_add(vs a, vs b) { MAP_SHORTS(LANE(a) + LANE(b)); }
OP vs vs_pack(vf a, vf b, vf c, vf d) {
    MAP_SHORTS((int)(i % 2 ? c : a).lane[i / 2] | (int)(i % 2 ? d : b).lane[i / 2] << 8);
}
OP vf vs_even(vs a) { MAP(a.lane[2 * i]); }
OP vf vs_odd(vs a) { MAP(a.lane[2 * i + 1]); }
#endif

OP vs vs_load(const void *p) { vs r; memcpy(&r, p, sizeof r); return r; }
OP void vs_store(void *p, vs a) { memcpy(p, &a, sizeof a); }

/* vs_dot: in each short, a's two unsigned bytes times b's two signed ones. The sum must fit. */
#if defined(X86) && LANES > 4
#if LANES == 16
#define INTS __m512i
OP vs vs_if_greater(vs a, vs b, vs x, vs y) {
    return (vs)_mm512_mask_blend_epi16(_mm512_cmpgt_epi16_mask((INTS)a, (INTS)b), (INTS)y, (INTS)x);
}
#else
#define INTS __m256i
OP vs vs_if_greater(vs a, vs b, vs x, vs y) {
    return (vs)_mm256_blendv_epi8((INTS)y, (INTS)x, (INTS)(a > b));
}
#endif
OP vs vs_dot(vs a, vs b) { return (vs)X86(maddubs_epi16)((INTS)a, (INTS)b); }
OP vs vs_abs(vs a) { return (vs)X86(abs_epi16)((INTS)a); }
OP vf vs_pair_sums(vs a) { return X86(cvtepi32_ps)(X86(madd_epi16)((INTS)a, (INTS)vs_set(1))); }
#else
#if VECTORS
OP vs vs_if_greater(vs a, vs b, vs x, vs y) { return ((a > b) & x) | (~(a > b) & y); }
OP vs vs_dot(vs a, vs b) { return (a & 255) * ((vs)((vus)b << 8) >> 8) + (vs)((vus)a >> 8) * (b >> 8); }
#else
OP vs vs_if_greater(vs a, vs b, vs x, vs y) { MAP_SHORTS(LANE(a) > LANE(b) ? LANE(x) : LANE(y)); }
OP vs vs_dot(vs a, vs b) {
    MAP_SHORTS((uint8_t)LANE(a) * (int8_t)LANE(b) + (uint8_t)(LANE(a) >> 8) * (LANE(b) >> 8));
}
#endif
OP vs vs_abs(vs a) { MAP_SHORTS(LANE(a) < 0 ? -LANE(a) : LANE(a)); }
OP vf vs_pair_sums(vs a) { return vf_add(vs_even(a), vs_odd(a)); }
#endif

/* 0: baseline, 1: AVX2 with FMA, 2: AVX-512. */
OP int cpu_tier(void) {
#if defined(__GNUC__) && defined(__x86_64__)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 0;
    return 1 + (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"));
#else
    return 0;
#endif
}

#endif
