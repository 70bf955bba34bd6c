// The rANS stream of a piece, which is the work of one thread block. For each group all threads
// gather the priors, sixteen of them for each tile. Then the first warp codes the rows. Its upper
// lanes have nothing to code, which leaves their states as they are.

constexpr u32 TOTAL = 1 << PROBABILITY_BITS;
constexpr i32 FIELD = (1 << FIELD_BITS) - 1;
static_assert(THREADS == GROUP * GROUP, "each tile of a group has sixteen threads");

// A group, by place and tile. The spare column spreads a tile's places over the banks.
struct Stage {
    i32 codes[BAND][GROUP + 1];
    // Negative where the cell is not coded.
    f32 priors[BAND][GROUP + 1];
};

DEVICE u32 slot() { return threadIdx.x / GROUP; }
DEVICE u32 place_in(u32 row) { return row * GROUP + threadIdx.x % GROUP; }

DEVICE i32 *tile_codes(const Piece &task, u32 own, u32 band) {
    return task.codes + Spot{own, band * BAND}.offset(task.dims);
}

// The class gives the mean of a tile's priors, and the block's finished bands how they are spread.
DEVICE void stage_priors(const Piece &task, const Group &group, Stage &stage) {
    u32 own = group.blocks[slot()], activity[BAND / GROUP] = {}, sum = 0;
    u64 cells = 0;
    f32 mean_size = FIRST_MEAN;
    if (own != NO_BLOCK) {
        cells = own < task.block_count ? task.blocks[own].coded[group.band]
                                       : task.blocks[own - task.block_count].cells[group.band];
        const u8 *classes = task.classes + own * MAX_BANDS;
        mean_size *= f32(1u << 2 * (classes[group.band] - 1));
        for (u32 band = 0; band < group.band; band++) {
            if (classes[band] == 0) continue;
#pragma unroll
            for (u32 row = 0; row < BAND / GROUP; row++)
                activity[row] += size_of(tile_codes(task, own, band)[place_in(row)]);
        }
    }
#pragma unroll
    for (u32 row = 0; row < BAND / GROUP; row++) {
        activity[row] = cells >> place_in(row) & 1 ? min(activity[row], u32(MAX_ACTIVITY)) : 0;
        sum += activity[row];
    }
    for (u32 bit = GROUP / 2; bit; bit /= 2) sum += __shfl_xor_sync(ALL_LANES, sum, bit);
    f32 mean = f32(sum) / f32(max(count_of(cells), 1u)), least = QUIET + DOUBT * mean;
    f32 scale = mean_size / (mean + least);
#pragma unroll
    for (u32 row = 0; row < BAND / GROUP; row++) {
        f32 prior = (f32(activity[row]) + least) * scale;
        stage.priors[place_in(row)][slot()] = cells >> place_in(row) & 1 ? prior : -prior;
    }
}

// The low `shift` bits of a code are raw, and the rest is a token of `context`.
struct Distribution {
    u32 context, shift;

    DEVICE u32 centre() const { return 1u << shift >> 1; }
};

// The distribution of this lane's code at the first of a visit's places.
DEVICE Distribution distribution_at(const Stage &stage, u32 visit) {
    if (lane() >= GROUP) return {};
    f32 prior = stage.priors[visit & 0xff][lane()], near = 0;
    if (!(prior > 0)) return {};
    for (u32 axis = 1; axis <= 3; axis++) {
        u32 before = visit >> 8 * axis & 0xff;
        f32 its_prior = stage.priors[before % BAND][lane()];
        bool has_code = before < BAND && its_prior > 0;
        near += magnitude(has_code ? f32(stage.codes[before][lane()]) : its_prior);
    }
    // The bits of a float stand in for its logarithm, as in the kernels' `Distribution::for_size`.
    i32 bits = min(i32(__float_as_uint(prior * 0.5f + near * (0.5f / 3.0f))), (145 << 23) - 1);
    i32 shift = max((bits >> 23) - 129, 0), rank = ((bits - (shift << 23)) >> 2) * 3 >> 21;
    return {u32(max(rank - 358, 1)), u32(shift)};
}

// Gives the lanes that want one the next places in a list, in their order, and moves its end on.
DEVICE u32 take_places(bool wants, u32 &end) {
    u32 lanes = __ballot_sync(ALL_LANES, wants), place = end + __popc(lanes & lanes_below());
    end += __popc(lanes);
    return place;
}

// Likewise for a list that grows backwards from the end of its room. What does not fit is left out.
template <class T>
DEVICE void prepend(bool wants, T item, T *list, u32 room, u32 &count) {
    u32 before = count, rank = take_places(wants, count) - before;
    if (wants && count <= room) list[room - count + rank] = item;
}

// A lane's two states, which take turns, and how far the warp has come in both lists.
struct Coder {
    u32 state, other, words, escapes;

    DEVICE void pass_turn() {
        u32 used = state;
        state = other;
        other = used;
    }

    // Starts a step of the encoder, which takes the turns backwards.
    DEVICE void make_room(const Piece &task, u32 ceiling) {
        pass_turn();
        bool is_full = state >= ceiling;
        prepend(is_full, u16(state), task.words, task.word_room, words);
        if (is_full) state >>= WORD_BITS;
    }

    // Ends a step of the decoder.
    DEVICE void refill(const Piece &task) {
        bool is_low = state < LOWEST;
        u32 place = take_places(is_low, words);
        if (is_low) state = state << WORD_BITS | (place < task.word_room ? task.words[place] : 0);
        pass_turn();
    }

    DEVICE void write(const Piece &task, Distribution distribution, i32 code) {
        u32 shift = distribution.shift;
        i32 centred = code + i32(distribution.centre()), token = centred >> shift;
        if (__ballot_sync(ALL_LANES, shift > 0)) {
            make_room(task, 1u << (STATE_BITS - shift));
            state = state << shift | (centred & ((1u << shift) - 1));
        }
        i32 column = min(max(token, -i32(REACH)), i32(REACH)) + i32(REACH);
        i32 entry = BY_TOKEN[(distribution.context << TOKEN_BITS) + column];
        prepend(entry >> 2 * FIELD_BITS == ESCAPE, token, task.escapes, task.escape_room, escapes);
        u32 frequency = entry & FIELD, start = entry >> FIELD_BITS & FIELD;
        make_room(task, frequency << (STATE_BITS - PROBABILITY_BITS));
        state = (state / frequency << PROBABILITY_BITS) + start + state % frequency;
    }

    DEVICE i32 read(const Piece &task, Distribution distribution) {
        i32 entry = BY_SLOT[distribution.context << PROBABILITY_BITS | state % TOTAL];
        state = (entry & FIELD) * (state >> PROBABILITY_BITS) + (entry >> FIELD_BITS & FIELD);
        refill(task);
        i32 token = entry >> 2 * FIELD_BITS;
        u32 place = take_places(token == ESCAPE, escapes), shift = distribution.shift;
        if (token == ESCAPE && place < task.escape_room) token = task.escapes[place];
        if (__ballot_sync(ALL_LANES, shift > 0)) {
            token = (u32(token) << shift) + (state & ((1u << shift) - 1)) - distribution.centre();
            state >>= shift;
            refill(task);
        }
        return min(max(token, -i32(MAX_TOKEN)), i32(MAX_TOKEN));
    }
};

// Has the first warp call `code_rows`, once the group is staged and before any thread goes on.
template <class CodeRows>
DEVICE void code_group(const Piece &task, const Group &group, Stage &stage, CodeRows code_rows) {
    stage_priors(task, group, stage);
    __syncthreads();
    if (warp() == 0) code_rows();
    __syncthreads();
}

// All codes are known, so the groups and their rows can simply be taken from the last to the first.
KERNEL(write_piece, Piece) {
    __shared__ Stage stage;
    Coder coder = {LOWEST, LOWEST, 0, 0};
    for (u32 number = task.group_count; number-- > 0;) {
        const Group &group = task.groups[number];
        u32 own = group.blocks[slot()];
        for (u32 row = 0; row < BAND / GROUP; row++)
            stage.codes[place_in(row)][slot()] =
                own == NO_BLOCK ? 0 : tile_codes(task, own, group.band)[place_in(row)];
        code_group(task, group, stage, [&] {
            for (u32 row = BAND; row-- > 0;) {
                u32 visit = task.visits[row];
                i32 code = lane() < GROUP ? stage.codes[visit & 0xff][lane()] : 0;
                coder.write(task, distribution_at(stage, visit), code);
            }
        });
    }
    if (threadIdx.x >= GROUP) return;
    task.ends->states[lane()] = coder.state;
    task.ends->states[GROUP + lane()] = coder.other;
    if (lane() > 0) return;
    task.ends->words = coder.words;
    task.ends->escapes = coder.escapes;
}

KERNEL(read_piece, Piece) {
    __shared__ Stage stage;
    Coder coder = {LOWEST, LOWEST, 0, 0};
    if (threadIdx.x < GROUP)
        coder = {task.ends->states[lane()], task.ends->states[GROUP + lane()], 0, 0};
    for (u32 number = 0; number < task.group_count; number++) {
        const Group &group = task.groups[number];
        code_group(task, group, stage, [&] {
            for (u32 row = 0; row < BAND; row++) {
                u32 visit = task.visits[row];
                i32 code = coder.read(task, distribution_at(stage, visit));
                if (lane() < GROUP) stage.codes[visit & 0xff][lane()] = code;
            }
        });
        u32 own = group.blocks[slot()];
        for (u32 row = 0; row < BAND / GROUP && own != NO_BLOCK; row++)
            tile_codes(task, own, group.band)[place_in(row)] = stage.codes[place_in(row)][slot()];
        // The next band's priors read these codes, in other threads.
        __syncthreads();
    }
    bool is_spent = coder.state == LOWEST && coder.other == LOWEST && coder.words == task.word_room &&
                    coder.escapes == task.escape_room;
    if (threadIdx.x < GROUP && !is_spent) atomicOr(task.fault, 1u);
}

KERNEL(collect, Collection) {
    u32 i = block * THREADS + threadIdx.x;
    if (i < task.count) task.to[i] = task.from[i];
}
