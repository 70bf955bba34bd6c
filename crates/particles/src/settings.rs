//! What a caller chooses for one chunk.

/// How far a restored real may lie from the original, already resolved to numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    /// Every bit is kept.
    Exact,
    /// At most this far. 0 means the same as `Exact`.
    Abs(f64),
    /// At most this fraction of the value. Zeros and signs are exact.
    PwRel(f64),
    /// Within both.
    Both {
        /// A distance.
        abs: f64,
        /// A fraction of the value.
        pwrel: f64,
    },
    /// Within whichever is more.
    Floored {
        /// A fraction of the value.
        pwrel: f64,
        /// A distance.
        floor: f64,
    },
}

/// What becomes of the order of the particles within each run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// They come back in their places.
    Keep,
    /// They come back in [`Layout::sorted_order`](crate::Layout::sorted_order).
    Drop,
}

/// The mesh whose cells particles must stay in. Axes that the particles lack are ignored.
#[derive(Clone, Debug, PartialEq)]
pub struct Geometry {
    /// The domain's low corner.
    pub lo: [f64; 3],
    /// The domain's high corner.
    pub hi: [f64; 3],
    /// The sides of a cell on each level, from the coarsest to the finest.
    pub cell_sizes: Vec<[f64; 3]>,
}

/// Everything that decides a chunk's bytes, apart from its particles.
#[derive(Clone, Copy, Debug)]
pub struct Settings<'a> {
    /// One for each real column. Integers are always exact.
    pub bounds: &'a [Bound],
    /// With it, no particle changes its cell, whatever the bounds on positions.
    pub geometry: Option<&'a Geometry>,
    /// Whether to store the order.
    pub order: Order,
}

/// Arguments that no chunk can be made from. The text says what is wrong with them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub &'static str);
