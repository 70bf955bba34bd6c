// From a box's values to ZFP's blocks and back. Neighbouring threads take blocks that lie side
// by side along x, so a warp reads and writes whole rows.
//
// A block's values share the exponent of the largest, and become integers with two bits to spare
// for the transform. The stored exponent is the largest value's biased one, plus 1.

struct Single {
    using Real = float;
    using Word = u32;
    using Integer = i32;
    static constexpr u32 EXPONENT_BITS = 8, FRACTION_BITS = 23;
    static DEVICE float real(u32 bits) { return __uint_as_float(bits); }
};

struct Double {
    using Real = double;
    using Word = u64;
    using Integer = i64;
    static constexpr u32 EXPONENT_BITS = 11, FRACTION_BITS = 52;
    static DEVICE double real(u64 bits) { return __longlong_as_double(bits); }
};

// The bits of an integer below the two spare ones. It is also the least stored exponent of a block
// that is not tiny.
template <class Format>
constexpr u32 INTEGER_BITS = Format::EXPONENT_BITS + Format::FRACTION_BITS - 1;
// The biased exponent of NaN and the infinities, which is one more than twice the bias.
template <class Format>
constexpr u32 TOP_EXPONENT = (1 << Format::EXPONENT_BITS) - 1;

// The power of two with this biased exponent. For 0 it is the largest subnormal one.
template <class Format>
DEVICE typename Format::Real power_of_two(u32 biased) {
    using Word = typename Format::Word;
    return Format::real(Word(biased ? 2 * biased : 1) << (Format::FRACTION_BITS - 1));
}

// Where one block's values and bits lie.
struct Place {
    u8 *box_values;
    // In values, along ZFP's axes.
    u64 offset, strides[3];
    // The cells from the block's first to the end of the box, along each axis.
    u32 rest[3];
    u32 dimensions, bits;
    u64 *word;
    u32 first_bit;
};

DEVICE Place place_of(const Coding &task, u32 number) {
    const Blocks *all = task.blocks;
    u32 which = last_at_most(number, task.cells.box_count, [=](u32 i) { return all[i].first; });
    const Blocks &blocks = all[which];
    const Box &box = task.cells.boxes[which];
    number -= blocks.first;
    u64 bit = u64(number) * blocks.bits;
    Place place = {box.values, 0, {}, {}, blocks.dimensions, blocks.bits,
                   task.words + blocks.first_word + bit / 64, u32(bit % 64)};
#pragma unroll
    for (u32 i = 0; i < 3; i++) {
        u32 across = div_ceil(blocks.sides[i], SIDE), start = number % across * SIDE;
        u32 axis = blocks.axes[i];
        number /= across;
        place.strides[i] = axis == 0 ? 1 : axis == 1 ? box.row_stride : box.plane_stride;
        place.offset += start * place.strides[i];
        place.rest[i] = blocks.sides[i] - start;
    }
    return place;
}

// A line that the box cuts short is padded as (a, a, a, a), (a, b, b, a) or (a, b, c, a).
DEVICE u32 padded(u32 i, u32 rest) { return i < rest ? i : i == 2 && rest == 2; }

DEVICE u64 offset_in(const Place &place, u32 x, u32 y, u32 z) {
    return place.offset + x * place.strides[0] + y * place.strides[1] + z * place.strides[2];
}

template <class Format, u32 N>
DEVICE void encode_block(const Coding &task, const Place &place, Surveyor &surveyor) {
    using Word = typename Format::Word;
    Word block[N], largest = 0;
#pragma unroll
    for (u32 i = 0; i < N; i++) {
        u64 offset = offset_in(place, padded(i % SIDE, place.rest[0]),
                               padded(i / SIDE % SIDE, place.rest[1]),
                               padded(i / SIDE / SIDE, place.rest[2]));
        block[i] = ((const Word *)place.box_values)[offset];
    }
#pragma unroll
    for (u32 i = 0; i < N; i++) {
        surveyor.see(block[i], Format::real(block[i]));
        // Without the sign, bits order as magnitudes do.
        largest = max(largest, Word(block[i] << 1));
    }
    // A block of zeros is all zero bits.
    if (largest == 0) return;
    u32 exponent = (largest >> (Format::FRACTION_BITS + 1)) + 1;
    if (exponent < INTEGER_BITS<Format> || exponent > TOP_EXPONENT<Format>) {
        atomicOr(&task.findings->exceptions, 1u);
        return;
    }
    auto scale = power_of_two<Format>(INTEGER_BITS<Format> + TOP_EXPONENT<Format> - 1 - exponent);
#pragma unroll
    for (u32 i = 0; i < N; i++) block[i] = typename Format::Integer(scale * Format::real(block[i]));
    Word coefficients[N];
    to_coefficients(block, coefficients);
    BitWriter out = {place.word, 0, place.first_bit, place.bits};
    out.put(2 * exponent + 1, Format::EXPONENT_BITS + 1);
    write_coefficients(out, coefficients);
    out.flush();
}

template <class Format, u32 N>
DEVICE void decode_block(const Coding &task, const Place &place) {
    using Real = typename Format::Real;
    typename Format::Word coefficients[N] = {}, block[N];
    BitReader in = {place.word, place.first_bit, place.bits};
    Real scale = 0;
    if (in.take(1)) {
        u32 exponent = in.take(Format::EXPONENT_BITS);
        // No encoder of ours writes a tiny block, so that is left to the CPU.
        if (exponent < INTEGER_BITS<Format>) atomicOr(task.fault, 1u);
        else scale = power_of_two<Format>(exponent - INTEGER_BITS<Format>);
        read_coefficients(in, coefficients);
    }
    from_coefficients(coefficients, block);
    Real low = task.low, high = task.high;
#pragma unroll
    for (u32 i = 0; i < N; i++) {
        u32 x = i % SIDE, y = i / SIDE % SIDE, z = i / SIDE / SIDE;
        if (x >= place.rest[0] || y >= place.rest[1] || z >= place.rest[2]) continue;
        Real value = scale * Real(typename Format::Integer(block[i]));
        ((Real *)place.box_values)[offset_in(place, x, y, z)] = hold(value, low, high);
    }
}

template <class Format>
DEVICE void encode(const Coding &task, u32 number) {
    Surveyor surveyor = start_survey(task.cells);
    if (number < task.block_count) {
        Place place = place_of(task, number);
        if (place.dimensions == 3) encode_block<Format, 64>(task, place, surveyor);
        else if (place.dimensions == 2) encode_block<Format, 16>(task, place, surveyor);
        else encode_block<Format, 4>(task, place, surveyor);
    }
    surveyor.report(&task.findings->survey);
}

template <class Format>
DEVICE void decode(const Coding &task, u32 number) {
    if (number >= task.block_count) return;
    Place place = place_of(task, number);
    if (place.dimensions == 3) decode_block<Format, 64>(task, place);
    else if (place.dimensions == 2) decode_block<Format, 16>(task, place);
    else decode_block<Format, 4>(task, place);
}

LARGE_KERNEL(encode_f32, Coding) { encode<Single>(task, block * THREADS + threadIdx.x); }
LARGE_KERNEL(encode_f64, Coding) { encode<Double>(task, block * THREADS + threadIdx.x); }
LARGE_KERNEL(decode_f32, Coding) { decode<Single>(task, block * THREADS + threadIdx.x); }
LARGE_KERNEL(decode_f64, Coding) { decode<Double>(task, block * THREADS + threadIdx.x); }

// Writes the exact values over the restored ones, which have no gaps. One warp does a run.
KERNEL(patch, Coding) {
    u32 number = block * WARPS + warp();
    if (number >= task.run_count) return;
    ExactRun run = task.runs[number];
    for (u32 i = run.first + lane(); i < run.end; i += WARP)
        store_bits(task.cells, task.cells.boxes[0].values, i, run.bits);
}
