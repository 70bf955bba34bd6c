// From coefficients to codes and back, and the corrections. A warp takes a block, tile by tile, and
// each lane has two places of a tile.

// The natural number of the cell at a place of a band's tile.
DEVICE u32 natural_cell(u32 dims, u32 band, u32 place) {
    u32 bits = side_bits(dims), cell = 0;
    for (u32 k = 0; k < dims; k++) {
        u32 coordinate = place >> k * (bits - 1) & ((1u << (bits - 1)) - 1);
        cell |= (2 * coordinate + (band >> k & 1)) << k * bits;
    }
    return cell;
}

DEVICE u32 size_of(i32 code) { return code < 0 ? -code : code; }

// Stores a lane's two codes of a tile of so many `cells`, and the class of all the warp's.
DEVICE void store_tile(const Multilevel &task, u32 own, u32 band, u32 cells, i32 first, i32 second) {
    i32 *codes = task.codes + Spot{own, band * BAND + lane()}.offset(task.dims);
    u64 sum = warp_sum(size_of(first) + size_of(second));
    if (sum > 0) {
        codes[0] = first;
        codes[WARP] = second;
    }
    if (lane() > 0) return;
    task.classes[own * MAX_BANDS + band] = (65 - __clzll(sum > 0 ? sum * BAND / cells : 0)) / 2;
}

KERNEL(quantize, Multilevel) {
    u32 own = tile_of(block);
    if (own >= task.block_count) return;
    for (u32 band = 0; band < 1u << task.dims; band++) {
        u32 cells = count_of(task.blocks[own].coded[band]);
        if (cells == 0) continue;
        f32 per_step = 1.0f / task.steps[own * MAX_BANDS + band];
        auto load = [&](u32 place) {
            return task.coefficients[Spot{own, natural_cell(task.dims, band, place)}.offset(task.dims)];
        };
        auto count_significant = [&](f32 value) {
            return __popc(__ballot_sync(ALL_LANES, magnitude(value) * per_step > SIGNIFICANT));
        };
        f32 first = load(lane()), second = load(lane() + WARP);
        u32 significant = count_significant(first);
        significant += count_significant(second);
        f32 dead_zone = DEAD_ZONE + WIDENING * f32(31 - __clz(cells / max(significant, 1u)));
        auto code_of = [&](f32 value) {
            f32 size = magnitude(value) * per_step;
            if (significant == 0 || !(size > dead_zone)) return 0;
            i32 rounded = i32(min(size + (1.0f - DEAD_ZONE), f32(MAX_TOKEN)));
            return value > 0 ? rounded : -rounded;
        };
        store_tile(task, own, band, cells, code_of(first), code_of(second));
    }
}

KERNEL(dequantize, Multilevel) {
    u32 own = tile_of(block);
    if (own >= task.block_count) return;
    for (u32 at = lane(); at < 1u << block_bits(task.dims); at += WARP) {
        u32 band = at / BAND, tile = own * MAX_BANDS + band;
        f32 value = 0;
        if (!has(task.blocks[own].coded, at)) value = missing();
        else if (task.classes[tile])
            value = f32(task.codes[Spot{own, at}.offset(task.dims)]) * task.steps[tile];
        task.recomposed[Spot{own, natural_cell(task.dims, band, at % BAND)}.offset(task.dims)] = value;
    }
}

// Turns the waiting points into the codes that take the recomposed ones to within the bound.
KERNEL(correct, Multilevel) {
    u32 own = tile_of(block);
    if (own >= task.finest_count) return;
    f32 per_step = 1.0f / task.correction_step;
    auto code_at = [&](u32 cell) {
        Spot spot = {own, cell};
        f32 point = __uint_as_float(task.codes[correction_of(task, spot).offset(task.dims)]);
        return i32(or_else(whole((point - nearest_point(task, spot)) * per_step), 0));
    };
    for (u32 band = 0; band < 1u << task.dims; band++) {
        u32 cells = count_of(task.blocks[own].cells[band]), first = band * BAND + lane();
        store_tile(task, task.block_count + own, band, cells, code_at(first), code_at(first + WARP));
    }
}
