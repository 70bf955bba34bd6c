// ZFP's embedded coding of a block's coefficients, a bit plane at a time from the highest, until
// the block's bits run out.
//
// A coefficient is significant once it, or one after it, has had a bit set. The bits of those are
// stored as they are. For the rest, a group test says whether any is set, and if so the distance to
// the first follows in unary; then the test is repeated.

// Planes are formed this many at a time, so that a low rate does not pay for them all.
constexpr u32 PLANES = 16;

DEVICE u64 low_bits(u64 bits, u32 count) { return count < 64 ? bits & (1ull << count) - 1 : bits; }
DEVICE u64 drop_bits(u64 bits, u32 count) { return count < 64 ? bits >> count : 0; }
// It is 2^32 - 1 if no bit is set.
DEVICE u32 trailing_zeros(u64 bits) { return __ffsll(bits) - 1; }

// Writes a block into words that start as zeros, and drops whatever exceeds its bits.
struct BitWriter {
    u64 *word, buffer;
    u32 held, left;

    DEVICE void put(u64 bits, u32 count) {
        count = min(count, left);
        left -= count;
        bits = low_bits(bits, count);
        buffer |= bits << held;
        if (held + count >= 64) {
            flush();
            word++;
            buffer = drop_bits(bits, 64 - held);
        }
        held = (held + count) % 64;
    }

    // The first and the last word may be shared with other blocks.
    DEVICE void flush() const {
        if (buffer) atomicOr(word, buffer);
    }
};

struct BitReader {
    const u64 *words;
    u32 at, left;

    DEVICE u64 peek() const {
        return words[at / 64] >> at % 64 | words[at / 64 + 1] << 1 << (63 - at % 64);
    }

    DEVICE void skip(u32 count) {
        at += count;
        left -= count;
    }

    // Bits beyond the block's are zeros.
    DEVICE u64 take(u32 count) {
        count = min(count, left);
        u64 bits = low_bits(peek(), count);
        skip(count);
        return bits;
    }
};

template <u32 N>
DEVICE void write_plane(BitWriter &out, u64 plane, u32 &significant) {
    out.put(plane, significant);
    plane = drop_bits(plane, significant);
    while (out.left && significant < N) {
        if (plane == 0) return out.put(0, 1);
        u32 zeros = trailing_zeros(plane);
        significant += zeros + 1;
        // The one that ends the zeros goes without saying at the last coefficient.
        out.put(1 | 2ull << zeros, zeros + (significant < N ? 2 : 1));
        plane = drop_bits(plane, zeros + 1);
    }
}

template <u32 N>
DEVICE u64 read_plane(BitReader &in, u32 &significant) {
    u64 plane = in.take(significant);
    while (in.left && significant < N) {
        u64 ahead = in.peek();
        in.skip(1);
        if (!(ahead & 1)) break;
        // Where the block's bits end among the zeros, libzfp sets the next coefficient's bit.
        u32 most = min(in.left, N - 1 - significant), zeros = min(trailing_zeros(ahead >> 1), most);
        in.skip(zeros + (zeros < most));
        plane |= 1ull << (significant + zeros);
        significant += zeros + 1;
    }
    return plane;
}

// Transposes the 16 by 16 bits in the low halves of the rows, and those in the high halves, by
// swapping ever smaller squares across the diagonal.
DEVICE void transpose(u32 (&rows)[PLANES]) {
#pragma unroll
    for (u32 round = 0; round < 4; round++) {
        u32 side = PLANES / 2 >> round, mask = 0xffffffff / ((1 << side) + 1);
#pragma unroll
        for (u32 i = 0; i < PLANES; i++) {
            if (i & side) continue;
            u32 changed = (rows[i] >> side ^ rows[i | side]) & mask;
            rows[i | side] ^= changed;
            rows[i] ^= changed << side;
        }
    }
}

// The bits of 32 coefficients in one of this thread's planes. A loop cannot index registers, so
// they lie in shared memory, where no other thread touches them.
DEVICE u32 &plane_bits(u32 plane, u32 half) {
    __shared__ u32 planes[PLANES][2][THREADS];
    return planes[plane][half][threadIdx.x];
}

template <class Word, u32 N>
DEVICE void write_coefficients(BitWriter &out, const Word (&coefficients)[N]) {
    u32 significant = 0;
#pragma unroll 1
    for (i32 lowest = 8 * sizeof(Word) - PLANES; lowest >= 0 && out.left; lowest -= PLANES) {
#pragma unroll
        for (u32 first = 0; first < N; first += 32) {
            u32 rows[PLANES] = {};
#pragma unroll
            for (u32 i = 0; i < (N < 32 ? N : 32); i++) {
                u32 bits = u16(coefficients[first + i] >> lowest);
                rows[i % PLANES] |= bits << i / PLANES * PLANES;
            }
            transpose(rows);
#pragma unroll
            for (u32 i = 0; i < PLANES; i++) plane_bits(i, first / 32) = rows[i];
        }
#pragma unroll 1
        for (i32 plane = PLANES - 1; plane >= 0 && out.left; plane--) {
            u64 high = N > 32 ? plane_bits(plane, 1) : 0;
            write_plane<N>(out, high << 32 | plane_bits(plane, 0), significant);
        }
    }
}

// The coefficients start as zeros.
template <class Word, u32 N>
DEVICE void read_coefficients(BitReader &in, Word (&coefficients)[N]) {
    u32 significant = 0;
#pragma unroll 1
    for (i32 lowest = 8 * sizeof(Word) - PLANES; lowest >= 0 && in.left; lowest -= PLANES) {
#pragma unroll 1
        for (i32 plane = PLANES - 1; plane >= 0; plane--) {
            u64 bits = in.left ? read_plane<N>(in, significant) : 0;
            plane_bits(plane, 0) = bits;
            if (N > 32) plane_bits(plane, 1) = bits >> 32;
        }
#pragma unroll
        for (u32 first = 0; first < N; first += 32) {
            u32 rows[PLANES];
#pragma unroll
            for (u32 i = 0; i < PLANES; i++) rows[i] = plane_bits(i, first / 32);
            transpose(rows);
#pragma unroll
            for (u32 i = 0; i < (N < 32 ? N : 32); i++) {
                Word bits = u16(rows[i % PLANES] >> i / PLANES * PLANES);
                coefficients[first + i] |= bits << lowest;
            }
        }
    }
}
