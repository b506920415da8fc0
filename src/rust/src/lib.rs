//! The R interface: it decodes a request, calls `ukde_core`, and encodes the result or the error.

use extendr_api::prelude::*;

mod decode;
mod density;
mod encode;
mod entry_points;
mod multivariate;
mod runtime;

extendr_module! {
    mod ukde;
    use entry_points;
}
