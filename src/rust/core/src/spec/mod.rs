//! What a caller asks for, as plain data that any serde format can supply. Names become enums here,
//! once, so an unknown name is a decoding error.

mod doubles;
mod kernel_estimator;

pub use doubles::Doubles;
pub use kernel_estimator::KernelEstimator;

use serde::{Deserialize, Deserializer, de};

use crate::data::Sample;
use crate::density::Bounds;
use crate::kernel::{Component, Kernel, Shape};
use crate::{Error, Result};

/// Observations. Several variables are stored one after another.
#[derive(Clone, Copy, Deserialize)]
pub struct DataSpec<'a> {
    #[serde(borrow)]
    pub x: Doubles<'a>,
    pub weights: Option<Doubles<'a>>,
    pub counts: Option<Doubles<'a>>,
}

impl<'a> DataSpec<'a> {
    pub fn get_weights(&self) -> Option<&'a [f64]> {
        self.weights.map(|weights| weights.0)
    }

    pub fn get_counts(&self) -> Option<&'a [f64]> {
        self.counts.map(|counts| counts.0)
    }

    /// `values` with the weights and counts of the data.
    pub fn build_sample(
        &self,
        values: impl Into<std::borrow::Cow<'a, [f64]>>,
    ) -> Result<Sample<'a>> {
        let sample = Sample::new(
            values,
            self.get_weights().map(Into::into),
            self.get_counts(),
        );
        if sample.mean.is_nan()
            || sample.low.abs().max(sample.high.abs()) > crate::limits::MAX_MAGNITUDE
        {
            return Err(Error::Limit(
                "The values from `x` must be under 1e300 in magnitude. Rescale `x`.".into(),
            ));
        }
        Ok(sample)
    }
}

/// The function g.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FunctionName {
    Sum,
    Mean,
    Min,
    Max,
    Median,
    Prod,
    Var,
    Sd,
    /// The caller evaluates it.
    Function,
}

/// A kernel or a mixture of kernels, with an entry for each component.
#[derive(Clone, Deserialize)]
pub struct KernelSpec<'a> {
    #[serde(deserialize_with = "deserialize_shapes")]
    kernel: Vec<Shape>,
    #[serde(borrow)]
    scale: Doubles<'a>,
    share: Doubles<'a>,
    contrast: Option<Doubles<'a>>,
}

impl KernelSpec<'_> {
    pub fn build_kernel(&self) -> Kernel {
        self.combine(self.share)
    }

    /// The same components, weighted by the contrast coefficients.
    fn build_contrast(&self) -> Kernel {
        self.combine(self.contrast.unwrap_or_default())
    }

    fn combine(&self, weights: Doubles) -> Kernel {
        let components = self.kernel.iter().zip(self.scale.0).zip(weights.0);
        let build = |((&shape, &scale), &weight)| Component {
            shape,
            scale,
            weight,
        };
        Kernel(components.map(build).collect())
    }
}

fn deserialize_shapes<'a, D: Deserializer<'a>>(
    input: D,
) -> std::result::Result<Vec<Shape>, D::Error> {
    let parse = |name| Shape::from_name(name).ok_or_else(|| de::Error::unknown_variant(name, &[]));
    Vec::<&str>::deserialize(input)?
        .into_iter()
        .map(parse)
        .collect()
}

/// Reads `[low, high]`, for `#[serde(deserialize_with)]`.
pub fn deserialize_bounds<'a, D: Deserializer<'a>>(
    input: D,
) -> std::result::Result<Bounds, D::Error> {
    let [low, high] = Deserialize::deserialize(input)?;
    match low < high {
        true => Ok(Bounds { low, high }),
        false => Err(de::Error::custom("`bounds` must be increasing")),
    }
}
