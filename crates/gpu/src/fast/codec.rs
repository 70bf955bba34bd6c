//! `fast` behind the trait of a codec.

use super::decode::{self, Parsed};
use super::program::FAST;
use super::{pack, predict};
use crate::codec::contract::{Decoding, DeviceCodec, Resident};
use crate::error::Result;
use crate::kernels::program::Program;
use crate::pipeline::batch::Batch;
use crate::pipeline::schedule::Room;
use amric_backend::{Chunk, EncodeJob};
use amric_core::wire::Reader;
use amric_kernels::{Codec, Header};

pub(crate) struct Fast;

impl DeviceCodec for Fast {
    const CODEC: Codec = Codec::Fast;
    const PROGRAM: &'static Program = &FAST;
    type Body<'a> = Parsed<'a>;

    fn encode_cost(job: &EncodeJob<'_>) -> Room {
        let Room { mirrored, scratch } = predict::cost(job.layout);
        Room { mirrored: mirrored + pack::size(job.layout.values()), scratch }
    }

    fn encode(batch: &mut Batch<'_>, chunks: &[Resident<'_>]) -> Result<Vec<Option<Chunk>>> {
        let predicted = predict::predict(batch, chunks)?;
        pack::pack(batch, chunks, &predicted)
    }

    fn parse<'a>(header: &Header, input: &mut Reader<'a>) -> Option<Parsed<'a>> {
        Parsed::read(header, input)
    }

    fn decode_cost(header: &Header, body: &Parsed<'_>) -> Room {
        decode::cost(&header.layout, body)
    }

    fn decode(batch: &mut Batch<'_>, chunks: &[Decoding<'_, Parsed<'_>>]) -> Result<()> {
        decode::decode(batch, chunks)
    }
}
