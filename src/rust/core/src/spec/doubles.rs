//! Borrowed numeric input.

use std::ops::Deref;

use serde::{Deserialize, Deserializer, de};

/// A vector that is deserialised without copying. serde can lend only bytes and strings, so the
/// format must offer the vector's memory as bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Doubles<'a>(pub &'a [f64]);

impl Deref for Doubles<'_> {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        self.0
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Doubles<'a> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let bytes = <&[u8]>::deserialize(input)?;
        bytemuck::try_cast_slice(bytes)
            .map(Self)
            .map_err(de::Error::custom)
    }
}
