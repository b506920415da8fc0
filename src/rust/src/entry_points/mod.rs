//! The functions that R calls. Each takes the runtime options and one request, a named list.

use extendr_api::prelude::*;

mod density;
mod ensemble;
mod histogram;
mod kernel;
mod model;
mod multivariate;
mod scan;

extendr_module! {
    mod entry_points;
    use density;
    use ensemble;
    use histogram;
    use kernel;
    use model;
    use multivariate;
    use scan;
}
