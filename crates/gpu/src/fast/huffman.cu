// Huffman coding. Pieces start on a byte, so a warp packs one and a thread unpacks one.
//
// An entry of a stream's `words` holds a symbol's word above LENGTH_BITS bits of its length.

constexpr u32 LENGTH_MASK = (1 << LENGTH_BITS) - 1;
constexpr u32 SYMBOLS_PER_LANE = PIECE / WARP;
constexpr u32 PIECE_WORDS = PIECE * LONGEST_WORD / 32;

struct LaneSymbols {
    Vector halves[2];
    u32 count;

    // Calls `visit` with the entry of each symbol.
    template <class Visit>
    DEVICE void each(const u32 *words, Visit visit) const {
#pragma unroll
        for (u32 i = 0; i < SYMBOLS_PER_LANE; i++)
            if (i < count) visit(words[byte_of(halves[i / 16], i % 16)]);
    }

    DEVICE u32 bits(const u32 *words) const {
        u32 sum = 0;
        each(words, [&](u32 entry) { sum += entry & LENGTH_MASK; });
        return sum;
    }
};

DEVICE LaneSymbols load_symbols(const HuffmanStream &task, u32 piece) {
    u32 first = piece * PIECE + lane() * SYMBOLS_PER_LANE;
    if (first >= task.count) return {};
    const Vector *from = (const Vector *)(task.symbols + first);
    return {{from[0], from[1]}, task.count - first};
}

DEVICE const u32 *share_words(const HuffmanStream &task) {
    __shared__ u32 words[ALPHABET];
    words[threadIdx.x] = task.words[threadIdx.x];
    __syncthreads();
    return words;
}

// Writes each piece's size where its offset will be.
KERNEL(measure, HuffmanStream) {
    const u32 *words = share_words(task);
    u32 piece = block * WARPS + warp();
    if (piece * PIECE >= task.count) return;
    u32 bits = warp_sum(load_symbols(task, piece).bits(words));
    if (lane() == 0) task.offsets[piece] = div_ceil(bits, 8);
}

// Each lane packs its symbols at its own bit offset in shared memory, and all write the piece out.
KERNEL(pack, HuffmanStream) {
    __shared__ u32 pieces[WARPS][PIECE_WORDS + 1];
    const u32 *words = share_words(task);
    u32 piece = block * WARPS + warp(), *packed = pieces[warp()];
    if (piece * PIECE >= task.count) return;
    LaneSymbols symbols = load_symbols(task, piece);
    Prefix bits = warp_prefix(symbols.bits(words));
    for (u32 i = lane(); i <= bits.total / 32; i += WARP) packed[i] = 0;
    __syncwarp();
    u32 at = bits.before / 32, held = bits.before % 32;
    u64 buffer = 0;
    symbols.each(words, [&](u32 entry) {
        buffer |= u64(entry >> LENGTH_BITS) << held;
        held += entry & LENGTH_MASK;
        if (held < 32) return;
        atomicOr(&packed[at++], u32(buffer));
        buffer >>= 32;
        held -= 32;
    });
    if (buffer) atomicOr(&packed[at], u32(buffer));
    __syncwarp();
    u8 *out = task.bytes + task.offsets[piece];
    for (u32 i = lane(); i < div_ceil(bits.total, 8); i += WARP) out[i] = ((const u8 *)packed)[i];
}

// The table that maps the next LONGEST_WORD bits to a symbol and its length. The code is complete,
// so the words fill it.
DEVICE const u16 *share_lookup(const HuffmanStream &task) {
    __shared__ u16 lookup[1 << LONGEST_WORD];
    const u32 *words = share_words(task);
    for (u32 symbol = warp(); symbol < ALPHABET; symbol += WARPS) {
        if (words[symbol] == UNUSED_SYMBOL) continue;
        u32 word = words[symbol] >> LENGTH_BITS, length = words[symbol] & LENGTH_MASK;
        for (u32 i = word | lane() << length; i < 1 << LONGEST_WORD; i += WARP << length)
            lookup[i] = symbol << LENGTH_BITS | length;
    }
    __syncthreads();
    return lookup;
}

// A damaged piece may read OVERREAD bytes past its stream, which the host leaves room for.
KERNEL(unpack, HuffmanStream) {
    const u16 *lookup = share_lookup(task);
    u32 piece = block * THREADS + threadIdx.x;
    if (piece * PIECE >= task.count) return;
    u32 count = min(task.count - piece * PIECE, PIECE), start = task.offsets[piece];
    const u32 *next = (const u32 *)task.bytes + start / 4;
    u64 buffer = *next++ >> start % 4 * 8;
    u32 held = 32 - start % 4 * 8, ahead = *next++, used = 0;
    Vector *out = (Vector *)(task.symbols + piece * PIECE);
    for (u32 done = 0; done < count; done += sizeof(Vector)) {
        Vector symbols = {};
#pragma unroll
        for (u32 i = 0; i < sizeof(Vector); i++) {
            static_assert(2 * LONGEST_WORD <= 32, "one load must last for two words");
            if (i % 2 == 0 && held <= 32) {
                buffer |= u64(ahead) << held;
                held += 32;
                ahead = *next++;
            }
            u32 entry = lookup[buffer & (1 << LONGEST_WORD) - 1], length = entry & LENGTH_MASK;
            symbols.words[i / 4] |= entry >> LENGTH_BITS << i % 4 * 8;
            buffer >>= length;
            held -= length;
            if (done + i < count) used += length;
        }
        *out++ = symbols;
    }
    if (div_ceil(used, 8) != task.offsets[piece + 1] - start) atomicOr(task.fault, 1u);
}
