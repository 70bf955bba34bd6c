// The range of a chunk's finite values, and whether all its values are alike or could be counts.
// Any kernel that reads every value can find these on its way.

DEVICE double infinity() { return __longlong_as_double(0x7ffull << 52); }

// A key that orders as the values do, and is never 0: a positive value's sign bit is set, and all
// bits of a negative one are flipped.
DEVICE u64 key_of(double value) {
    i64 bits = __double_as_longlong(value);
    return bits ^ (bits >> 63 | 1ull << 63);
}

DEVICE double value_of_key(u64 key) {
    return __longlong_as_double(key >> 63 ? key ^ 1ull << 63 : ~key);
}

// The ends of a finished survey's range. The arithmetic turns -0 into +0.
DEVICE double least_of(const Survey &survey) { return 0.0 - value_of_key(survey.negated_least); }
DEVICE double greatest_of(const Survey &survey) { return value_of_key(survey.greatest) + 0.0; }

// What one thread has seen. Seeing a value twice changes nothing.
struct Surveyor {
    u64 first;
    double low, high;
    bool varied, fractional;

    DEVICE void see(u64 bits, double value) {
        bool is_finite = fabs(value) < infinity();
        varied |= bits != first;
        low = is_finite && value < low ? value : low;
        high = is_finite && value > high ? value : high;
        fractional |= is_finite && rint(value) != value;
    }

    // Adds what the whole warp has seen.
    DEVICE void report(Survey *survey) const {
        auto larger = [](u64 a, u64 b) { return max(a, b); };
        u64 least = across_warp(key_of(-low), larger), greatest = across_warp(key_of(high), larger);
        bool any_varied = __ballot_sync(ALL_LANES, varied);
        bool any_fractional = __ballot_sync(ALL_LANES, fractional);
        if (lane() > 0) return;
        atomicMax(&survey->negated_least, least);
        atomicMax(&survey->greatest, greatest);
        if (any_varied) atomicOr(&survey->varied, 1u);
        else atomicMax(&survey->first, first);
        if (any_fractional) atomicOr(&survey->fractional, 1u);
    }
};

DEVICE Surveyor start_survey(const Cells &cells) {
    return {load_offset(cells, cells.boxes[0], 0), infinity(), -infinity(), false, false};
}
