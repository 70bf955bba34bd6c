//! The table of codecs: their stored numbers and their names.

macro_rules! codecs {
    ($(#[$doc:meta] $codec:ident = $number:literal, $name:literal;)*) => {
        /// How a chunk's values are coded. The numbers are stored, so they never change.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        #[repr(u8)]
        pub enum Codec {
            $(#[$doc] $codec = $number,)*
        }

        impl Codec {
            /// Its name in reports and, where it has a preset, on the command line.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$codec => $name,)*
                }
            }

            pub(crate) fn from_number(number: u8) -> Option<Self> {
                [$(Self::$codec),*].into_iter().find(|&codec| codec as u8 == number)
            }
        }
    };
}

codecs! {
    /// The values as they are.
    Raw = 0, "raw";
    /// One value, which every cell has.
    Constant = 1, "constant";
    /// Lorenzo on the floats' order-preserving integers.
    Lossless = 2, "lossless";
    /// Integer Lorenzo on the error lattice, with Huffman coding.
    Fast = 3, "fast";
    /// Lorenzo or regression per small block.
    SzLr = 4, "sz-lr";
    /// Spline interpolation over clustered unit blocks.
    SzInterp = 5, "sz-interp";
    /// Spline interpolation across neighbouring boxes, with context-modelled ANS.
    Balanced = 6, "balanced";
    /// Multilevel decomposition with an L2 projection.
    Mgard = 7, "mgard";
    /// ZFP's block transform, at a fixed rate.
    Zfp = 8, "zfp";
    /// The residuals of `fast` through zstd, for fields that repeat themselves.
    Repeats = 9, "repeats";
    /// `lossless` for the values that no earlier cell has.
    Copies = 10, "copies";
    /// `balanced` on a lattice that the bound alone fixes.
    BalancedFixed = 11, "balanced";
}
