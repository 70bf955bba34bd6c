//! `mgard` behind the trait of a codec.

use super::decode::{self, Parsed};
use super::encode;
use super::program::MGARD;
use crate::codec::contract::{Decoding, DeviceCodec, Resident};
use crate::error::Result;
use crate::kernels::program::Program;
use crate::pipeline::batch::Batch;
use crate::pipeline::schedule::Room;
use amric_backend::{Chunk, EncodeJob};
use amric_core::wire::Reader;
use amric_kernels::{Codec, Header};

pub(crate) struct Mgard;

impl DeviceCodec for Mgard {
    const CODEC: Codec = Codec::Mgard;
    const PROGRAM: &'static Program = &MGARD;
    type Body<'a> = Parsed<'a>;

    fn encode_cost(job: &EncodeJob<'_>) -> Room {
        encode::cost(job)
    }

    fn encode(batch: &mut Batch<'_>, chunks: &[Resident<'_>]) -> Result<Vec<Option<Chunk>>> {
        encode::encode(batch, chunks)
    }

    fn parse<'a>(header: &Header, input: &mut Reader<'a>) -> Option<Parsed<'a>> {
        Parsed::read(header, input)
    }

    fn decode_cost(_: &Header, body: &Parsed<'_>) -> Room {
        decode::cost(body)
    }

    fn decode(batch: &mut Batch<'_>, chunks: &[Decoding<'_, Parsed<'_>>]) -> Result<()> {
        decode::decode(batch, chunks)
    }
}
