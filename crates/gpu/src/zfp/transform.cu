// ZFP's transform of a block of integers, which one thread holds in its registers. Every loop is
// unrolled, since an index that is not a constant would move the block to memory.
//
// The integers are unsigned so that sums may wrap. Only halving looks at the sign.

DEVICE u32 halve(u32 n) { return i32(n) >> 1; }
DEVICE u64 halve(u64 n) { return i64(n) >> 1; }

// Decorrelates four values by lifting. But for rounding, it multiplies them by
//
//            ( 4  4  4  4)
//     1/16 * ( 5  1 -1 -5)
//            (-4  4  4 -4)
//            (-2  6 -6  2)
template <class Word>
DEVICE void lift(Word &x, Word &y, Word &z, Word &w) {
    // Each pair becomes its mean and half its difference: the outer, the inner, then their results.
    auto butterfly = [](Word &mean, Word &difference) {
        mean = halve(mean + difference);
        difference -= mean;
    };
    butterfly(x, w);
    butterfly(z, y);
    butterfly(x, z);
    butterfly(w, y);
    // Two shears turn the odd pair into a slope and a cubic.
    w += halve(y);
    y -= halve(w);
}

template <class Word>
DEVICE void unlift(Word &x, Word &y, Word &z, Word &w) {
    auto butterfly = [](Word &mean, Word &difference) {
        difference += mean;
        mean = 2 * mean - difference;
    };
    y += halve(w);
    w -= halve(y);
    butterfly(w, y);
    butterfly(x, z);
    butterfly(z, y);
    butterfly(x, w);
}

// Calls `step` on each line of the block whose cells lie `STRIDE` apart, if it has such an axis.
template <u32 STRIDE, class Word, u32 N, class Step>
DEVICE void each_line(Word (&block)[N], Step step) {
    if constexpr (STRIDE < N) {
#pragma unroll
        for (u32 line = 0; line < N / SIDE; line++) {
            u32 i = line / STRIDE * STRIDE * SIDE + line % STRIDE;
            step(block[i], block[i + STRIDE], block[i + 2 * STRIDE], block[i + 3 * STRIDE]);
        }
    }
}

// The cell of the coefficient that is coded `i`-th. ZFP orders them by the sum of their
// frequencies, so that those which tend to be large come first.
template <u32 N>
DEVICE u32 cell_of_coefficient(u32 i) {
    constexpr u8 SQUARE[16] = {0, 1, 4, 5, 2, 8, 6, 9, 3, 12, 10, 7, 13, 11, 14, 15};
    constexpr u8 CUBE[64] = {0,  1,  4,  16, 20, 17, 5,  2,  8,  32, 21, 6,  18, 24, 9,  33,
                             36, 3,  12, 48, 22, 25, 37, 40, 34, 10, 7,  19, 28, 13, 49, 52,
                             41, 38, 26, 23, 29, 53, 11, 35, 44, 14, 50, 56, 42, 27, 39, 45,
                             30, 54, 57, 60, 51, 15, 43, 46, 58, 61, 55, 31, 62, 59, 47, 63};
    return N == 64 ? CUBE[i] : N == 16 ? SQUARE[i] : i;
}

// In base -2 a small number of either sign starts with zeros, so signs need no coding. These are
// the digits of negative weight.
constexpr u64 NEGATIVE_DIGITS = 0xaaaaaaaaaaaaaaaa;

// Uses up `block`.
template <class Word, u32 N>
DEVICE void to_coefficients(Word (&block)[N], Word (&coefficients)[N]) {
    auto step = [](Word &x, Word &y, Word &z, Word &w) { lift(x, y, z, w); };
    each_line<1>(block, step);
    each_line<SIDE>(block, step);
    each_line<SIDE * SIDE>(block, step);
#pragma unroll
    for (u32 i = 0; i < N; i++)
        coefficients[i] = (block[cell_of_coefficient<N>(i)] + NEGATIVE_DIGITS) ^ NEGATIVE_DIGITS;
}

template <class Word, u32 N>
DEVICE void from_coefficients(const Word (&coefficients)[N], Word (&block)[N]) {
#pragma unroll
    for (u32 i = 0; i < N; i++)
        block[cell_of_coefficient<N>(i)] = (coefficients[i] ^ NEGATIVE_DIGITS) - NEGATIVE_DIGITS;
    auto step = [](Word &x, Word &y, Word &z, Word &w) { unlift(x, y, z, w); };
    each_line<SIDE * SIDE>(block, step);
    each_line<SIDE>(block, step);
    each_line<1>(block, step);
}
