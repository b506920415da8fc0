#' The adaptive estimator
#'
#' One bandwidth cannot suit both the peak and the tail of skewed data, and a
#' kernel puts mass past the limits of a variable. The default estimator of
#' [ukde()] has neither fault. It is a penalised log-density, which acts as a
#' kernel whose bandwidth grows where data are sparse, averaged over a few
#' transformations of the data.
#'
#' @section One fit:
#' For a transformation \eqn{z(x)}, a cubic spline \eqn{\theta} maximises
#' \deqn{\sum_i \theta(z_i) - \int e^{\theta(z)} dz -
#'   \frac{1}{2} \int \lambda(z) \theta'''(z)^2 dz,}{
#'   sum theta(z_i) - int exp(theta) - (1/2) int lambda (theta''')^2,}
#' and the density is \eqn{f(x) = e^{\theta(z(x))} z'(x) / n}{f(x) =
#' exp(theta(z(x))) z'(x) / n}. The transformations are the identity, two
#' inverse hyperbolic sines, shifted logarithms, and the logarithm or logit of
#' the distance from a limit.
#'
#' A quadratic \eqn{\theta} has no penalty. So on normal, lognormal,
#' exponential and uniform data, the error is nearly that of a parametric fit.
#' The penalty \eqn{\lambda} is larger in the tails, and where the data show
#' enough structure it is estimated locally.
#'
#' The fit has the variance of a Gaussian kernel estimate of \eqn{z} with the
#' bandwidth \eqn{(\lambda e^{-\theta})^{1/6}}{(lambda exp(-theta))^(1/6)}
#' (Silverman 1984), and much less bias. `$bw` is that bandwidth at the median,
#' in the units of `x`. It is wider than a kernel estimate should use. `adjust`
#' multiplies \eqn{\lambda} by its sixth power, so a large value approaches the
#' unpenalised fit rather than a flat curve.
#'
#' @section The average:
#' Every transformation, support and penalty gets the score
#' \deqn{s = \log p + \ell + 0.4 \log \Omega - 0.8 d,}{
#'   s = log(p) + l + 0.4 log(Omega) - 0.8 d,}
#' where \eqn{p} is its prior probability, \eqn{\ell}{l} its log-likelihood,
#' \eqn{\Omega} its marginal likelihood over its likelihood, and \eqn{d} its
#' effective degrees of freedom. The estimate averages the fits with weights
#' \eqn{e^{0.6 s}}{exp(0.6 s)}, and is then tilted exponentially so that its
#' mean is the sample's. Clusters and outliers that lie far apart are fitted
#' separately, and fewer than four values get a normal density.
#'
#' @section The support:
#' Data of one sign give no mass on the other side of zero. Where the data stop
#' abruptly, as claims do at a threshold, the estimate stops there too. So it
#' does at 1 or 100 for proportions or percentages that come close to them.
#' `bounds` replaces this inference.
#'
#' Elsewhere the fitted tail continues some way past the data, and then decays
#' exponentially, so every moment is finite. For quantiles far beyond the
#' largest claim, give `pareto_threshold`.
#'
#' @section Functions of several observations:
#' The estimator smooths the observations first, and then computes the
#' distribution of `g` of independent draws from that fit; see [ukde-g].
#' Confidence bands and intervals repeat the computation for draws from the
#' posterior distribution of the fit.
#'
#' @section When to prefer a fixed bandwidth:
#' * To teach or reproduce kernel estimation, or to report a bandwidth that
#'   others can use: give `bw = "plugin"`, or the result of [hsel()].
#' * To compare groups with exactly the same smoothing.
#' * For `g` of subsets of a finite population, with `replace = FALSE`.
#' * To look for shallow modes in about 50 observations. The default shows a
#'   mode only on evidence, and on such data a kernel estimate can have up to a
#'   quarter less squared error.
#'
#' @references Silverman, B. W. (1984). Spline smoothing: the equivalent
#'   variable kernel method. *Annals of Statistics* 12(3), 898-916.
#' @examples
#' set.seed(1)
#' claims <- rlnorm(300)
#' plot(ukde(claims), xlim = c(-1, 8))
#' lines(ukde(claims, bw = "plugin"), col = 2)
#' curve(dlnorm(x), add = TRUE, lty = 2, n = 400)
#'
#' # The kernel estimate gives negative claims a probability.
#' pukde(0, ukde(claims))
#' pukde(0, ukde(claims, bw = "plugin"))
#' @name ukde-adaptive
NULL
