// One level of the decomposition along one axis. A thread takes a line through a pencil, and does
// what `lifting.rs` in the kernels' crate explains.

struct Line {
    const u32 *blocks;
    u32 pairs, dims;
    // The line's first cell in each block, and the binary logarithm of the distance to its next.
    u32 first, stride_bits;

    DEVICE Spot spot(u32 at) const {
        u32 bits = side_bits(dims);
        return {blocks[at >> bits], first + ((at & ((1u << bits) - 1)) << stride_bits)};
    }

    DEVICE u64 even(u32 pair) const { return spot(2 * pair).offset(dims); }
    DEVICE u64 odd(u32 pair) const { return even(pair) + (1u << stride_bits); }

    // The even cell of a pair that may lie beyond the end.
    DEVICE f32 even_in(const f32 *values, u32 pair) const {
        return pair < pairs ? values[even(pair)] : missing();
    }
};

// A thread beyond the last line gets one of no pairs.
DEVICE Line line_of(const Pass &task, u32 block) {
    u32 bits = side_bits(task.dims), across_bits = block_bits(task.dims) - bits;
    u32 number = block * THREADS + threadIdx.x, pencil = number >> across_bits;
    if (pencil >= task.pencil_count) return {};
    u32 across = number - (pencil << across_bits), stride_bits = task.axis * bits;
    u32 slower = across >> stride_bits, faster = across - (slower << stride_bits);
    u32 start = task.starts[pencil], pairs = (task.starts[pencil + 1] - start) << (bits - 1);
    return {task.pencils + start, pairs, task.dims, faster | slower << (stride_bits + bits),
            stride_bits};
}

DEVICE void interpolate(const Line &line, f32 sign, f32 *values) {
    f32 before = line.even_in(values, 0);
    for (u32 i = 0; i < line.pairs; i++) {
        f32 after = line.even_in(values, i + 1);
        f32 sum = or_else(or_else(before, after) + or_else(after, before), 0);
        values[line.odd(i)] += sum * (0.5f * sign);
        before = after;
    }
}

// Thomas's algorithm. Each eliminated equation waits in `spare`, at the places of its pair.
DEVICE void project(const Line &line, f32 sign, f32 *values, f32 *spare) {
    f32 diagonal = 0, coupling = 0, load = 0, ratio = 0, partial = 0;
    f32 before = line.even_in(values, 0);
    for (u32 i = 0; i < line.pairs; i++) {
        f32 detail = values[line.odd(i)], after = line.even_in(values, i + 1);
        bool has_before = is_number(detail) && is_number(before);
        bool has_after = is_number(detail) && is_number(after);
        f32 weight = has_before && has_after ? 0.5f : 1.0f;
        f32 square = weight * weight, share = weight * detail;

        f32 per_pivot = 1.0f / (((has_before ? square : 0.0f) + diagonal + 1.0f) - coupling * ratio);
        partial = (((has_before ? share : 0.0f) + load + FLOOR) - coupling * partial) * per_pivot;
        coupling = has_before && has_after ? square : 0.0f;
        ratio = coupling * per_pivot;
        spare[line.even(i)] = partial;
        spare[line.odd(i)] = ratio;
        diagonal = has_after ? square : 0.0f;
        load = has_after ? share : 0.0f;
        before = after;
    }
    f32 solution = 0;
    for (u32 i = line.pairs; i-- > 0;) {
        solution = spare[line.even(i)] - spare[line.odd(i)] * solution;
        values[line.even(i)] += solution * sign;
    }
}

DEVICE void bend(const Line &line, f32 sign, f32 *values) {
    f32 before = line.even_in(values, 0), after = line.even_in(values, 1), rise_before = 0;
    for (u32 i = 0; i < line.pairs; i++) {
        f32 beyond = line.even_in(values, i + 2);
        f32 from_before = rise_before * (sign * (is_number(after) ? BEND : SLOPE));
        f32 from_after = or_else(beyond - after, 0) * (sign * (is_number(before) ? BEND : SLOPE));
        values[line.odd(i)] += from_before - from_after;
        rise_before = or_else(after - before, 0);
        before = after;
        after = beyond;
    }
}

// Calls `visit(cell, its place on the next level)` for the line's coarse cells. They are final
// after the pass along the first axis, on the lines whose other coordinates are even.
template <class Visit>
DEVICE void each_coarse(const Pass &task, const Line &line, Visit visit) {
    u32 bits = side_bits(task.dims), odd_bits = 1u << bits | 1u << 2 * bits;
    if (task.axis > 0 || line.first & odd_bits) return;
    for (u32 i = 0; i < line.pairs; i++) {
        Spot spot = line.spot(2 * i);
        const Block &own = task.blocks[spot.block];
        if (own.parent == NO_BLOCK) return;
        // All its coordinates are even, so halving its number halves each of them.
        Spot coarse = {own.parent, own.corner + spot.cell / 2};
        visit(task.values[spot.offset(task.dims)], task.values[coarse.offset(task.dims)]);
    }
}

KERNEL(decompose, Pass) {
    Line line = line_of(task, block);
    interpolate(line, -1, task.values);
    project(line, 1, task.values, task.spare);
    bend(line, -1, task.values);
    each_coarse(task, line, [](f32 &cell, f32 &coarse) { coarse = cell; });
}

KERNEL(recompose, Pass) {
    Line line = line_of(task, block);
    each_coarse(task, line, [](f32 &cell, f32 &coarse) { cell = coarse; });
    bend(line, 1, task.values);
    project(line, -1, task.values, task.spare);
    interpolate(line, 1, task.values);
}
