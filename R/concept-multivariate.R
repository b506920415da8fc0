#' Estimates of two to six variables
#'
#' Given a matrix or data frame, [ukde()] estimates the joint density of its
#' columns. `bw` chooses the estimator:
#' * `"adaptive"`, the default, follows correlation, skewness, limits and
#'   clusters.
#' * A matrix, such as `hsel(x, full = TRUE)` or `ks::Hpi()` gives, is the
#'   covariance of a Gaussian kernel.
#' * A number for each column, or a selector's name, gives the product kernel
#'   estimate of Siloko et al.
#'
#' @section The adaptive estimator:
#' Each variable is first fitted by itself. Mixtures of normal distributions, of
#' every size up to 64, are then fitted in two coordinate systems: the normal
#' scores under those fits, which absorb limits and skewness, and the original
#' values, in which clusters keep their shape. The estimate averages them with
#' weights from a penalised likelihood. Tied values are spread over the interval
#' that holds their probability. The fit uses no random numbers, and its `bw`
#' holds the equivalent bandwidth of each univariate fit.
#'
#' Each variable's limits are inferred. To set them, give `bounds` as a list
#' with a pair (or `NULL`) for each variable, by name or position; as a matrix
#' with a row for each; or as one pair for all. A constant or collinear variable
#' has no joint density with the others, and is refused. There are no point
#' masses. An `interval` comes from 40 fits to random halves of the rows.
#'
#' @section Bandwidths:
#' `hsel(x, full = TRUE)` gives the matrix with the least mean integrated
#' squared error for a normal mixture fitted to `x`. The error is weighted
#' towards sparse regions, so that one sharp peak does not make the rest noisy.
#' Otherwise [hsel()] gives a bandwidth for each variable:
#' * `"plugin"` minimises an estimate of the mean integrated squared error by
#'   smoothed cross-validation. It stays smooth on rounded and heaped data.
#' * `"lscv"` is the lowest local minimum of least-squares cross-validation that
#'   is found from multiples of the default.
#' * `"amise"` minimises equation (10) of Siloko et al., with the roughness of
#'   the density estimated.
#' * `"normal"` does so for independent normal variables.
#'
#' These are chosen for the Gaussian kernel, and rescaled to smooth as much with
#' any other. The curve of a criterion runs along common multiples of the
#' bandwidths, in the units of the first variable.
#'
#' @section Fits:
#' A bivariate fit has `x`, `y` and `z`, as from `MASS::kde2d()`. `n`, `from`
#' and `to` each take one value or two, and make the grid uniform, with at most
#' 4096 lines an axis. Without them an axis has 151 uniform lines if those
#' resolve the estimate, and otherwise more lines where the mass is. Fits of
#' more variables have no grid.
#'
#' [dukde()] and [predict()][predict.ukde] take a matrix or data frame of
#' points, or a vector for one point. Columns are matched by name if both sides
#' have names. [rukde()] gives a matrix, or a data frame if a variable holds
#' times. `summary()` gives each variable's mean, standard deviation and
#' quantiles, and the correlations.
#'
#' [find_hdr()] takes its thresholds from 40,000 fixed draws, so a region's
#' probability is within about 0.005 of `level`. [find_modes()] searches from
#' 4000 fixed draws, and can miss a mode that has under 0.5% of the mass.
#'
#' @section Time:
#' Fitting takes time in proportion to the rows. To that end, in three or more
#' variables, `"plugin"` and `"amise"` pair every row with 1000 evenly ranked
#' ones once there are 2000, and `"lscv"` with 4000 once there are 8000.
#' Evaluating a kernel estimate visits the pairs of a row and a point within the
#' kernel's support, except for Gaussian kernels in two variables.
#'
#' @seealso [plot.ukde_columns()], [get_marginal()], and [ukde-g] for a function
#'   of several rows.
#' @examples
#' fit <- ukde(quakes[c("long", "lat")])
#' plot(fit)
#' summary(fit)
#' find_modes(fit)
#'
#' # The same data with one kernel for all of them.
#' plot(ukde(quakes[2:1], bw = hsel(quakes[2:1], full = TRUE)))
#'
#' # The three least typical flowers.
#' flowers <- iris[1:4]
#' iris[order(predict(ukde(flowers), flowers))[1:3], ]
#' @name ukde-columns
NULL
