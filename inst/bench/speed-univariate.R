# Speed from R for the kernel estimator of one variable, against the fastest
# peer at each job.

source("inst/bench/helpers.R")
set.seed(1)

# The error of a curve at some of its points, relative to the peak.
compute_curve_error <- function(curve, values, bw = curve$bw) {
  indices <- round(seq(1, length(curve$x), length.out = 25))
  indices <- c(indices, which.max(curve$y))
  exact <- vapply(curve$x[indices], function(t) mean(dnorm(t, values, bw)), 0)
  max(abs(curve$y[indices] - exact)) / max(exact)
}

compute_pair_sums <- function(x) {
  sums <- outer(x, x, `+`)
  sums[upper.tri(sums)]
}

# A fit against `density(bw = "SJ")` on the values that `values` makes.
compare_with_enumeration <- function(job, ours, values) {
  enumerated <- values()
  peer <- function() density(values(), bw = "SJ")
  errors <- sapply(list(ours(), peer()), compute_curve_error, enumerated)
  peers <- list("enumeration, `density`" = peer)
  compare_timings(job, ours, peers, errors = errors)
}

print_speed_header("Sums, with `bw = \"plugin\"`")
x <- rnorm(100)
compare_with_enumeration(
  "m = 2, n = 100", \() fit_kde(x, sum, 2), \() compute_pair_sums(x)
)
compare_with_enumeration(
  "m = 3, n = 100", \() fit_kde(x, sum, 3), \() combn(x, 3, sum)
)
x <- rnorm(1000)
compare_with_enumeration(
  "m = 2, n = 1000", \() fit_kde(x, sum, 2), \() compute_pair_sums(x)
)
compare_timings(
  "`\"lscv\"`, m = 2, n = 1000", \() hsel(x, sum, 2, "lscv"),
  list("enumeration, `bw.ucv`" = \() bw.ucv(compute_pair_sums(x)))
)
x <- rnorm(1e6)
plain <- list("plain `density(x)`" = \() density(x))
compare_timings("m = 2, n = 1e6", \() fit_kde(x, sum, 2), plain)
compare_timings("m = 50, n = 1e6", \() fit_kde(x, sum, 50), plain)

print_speed_header("Other g, at n = 100 and m = 3")
x <- rlnorm(100, 0, 0.5)
spread <- function(v) max(v) - min(v)
layer <- function(a, b, c) pmin(a + b + c, 20)
functions <- list(
  list("`max`", max), list("`median`", median),
  list("`mean`", mean), list("`prod`", prod), list("`sd`", sd),
  list("vectorised", layer, \(v) min(sum(v), 20)),
  list("any R function", spread)
)
for (case in functions) {
  g <- case[[2]]
  peer_g <- if (length(case) > 2) case[[3]] else g
  enumerated <- \() combn(x, 3, peer_g)
  compare_with_enumeration(case[[1]], \() fit_kde(x, g, 3), enumerated)
}

print_speed_header("The kernel estimate of one observation")
dpik <- KernSmooth::dpik
bkde <- function(x, bw) KernSmooth::bkde(x, bandwidth = bw, gridsize = 512L)
for (size in 1:3) {
  x <- list(faithful$eruptions, rgamma(1e4, 4), rgamma(1e6, 4))[[size]]
  label <- function(job) paste0(job, ", n = ", c("272", "1e4", "1e6")[[size]])
  bw <- dpik(x)
  peers <- list(
    "`density(bw = \"SJ\")`" = \() density(x, bw = "SJ"),
    "`bkde`, `dpik`" = \() bkde(x, dpik(x))
  )
  errors <- c(
    compute_curve_error(fit_kde(x), x), compute_curve_error(peers[[1]](), x),
    compute_curve_error(peers[[2]](), x, bw)
  )
  compare_timings(label("`\"plugin\"`"), \() fit_kde(x), peers, errors = errors)
  peers <- list(
    "`density`" = \() density(x, bw = bw), "`bkde`" = \() bkde(x, bw)
  )
  jobs <- c(\() ukde(x, bw = bw, n = 512), peers)
  errors <- vapply(jobs, function(job) compute_curve_error(job(), x, bw), 0)
  compare_timings(label("Fixed bandwidth"), jobs[[1]], peers, errors = errors)
  peers <- list(
    sj = list("`bw.SJ`" = \() bw.SJ(x), "`dpik`" = \() dpik(x)),
    lscv = list("`bw.ucv`" = \() bw.ucv(x)),
    bcv = list("`bw.bcv`" = \() bw.bcv(x))
  )
  for (method in names(peers)) {
    ours <- \() hsel(x, method = method)
    compare_timings(label(paste0("`\"", method, "\"`")), ours, peers[[method]])
  }
}
x <- rnorm(1e4)
points <- rnorm(5000)
compare_timings(
  "5000 arbitrary points, n = 1e4", \() dukde(points, ukde(x, bw = 0.15)),
  list("unbinned `ks::kde`" = \() {
    ks::kde(x, h = 0.15, eval.points = points, binned = FALSE)
  })
)

print_speed_header("Kernel estimates of skewed or clustered data, n = 5e5")
n <- 5e5
shapes <- list(
  "lognormal(5, 2)" = rlnorm(n, 5, 2), "gamma(0.1)" = rgamma(n, 0.1),
  Cauchy = rcauchy(n), clusters = rnorm(n) + 1e6 * rbinom(n, 2, 0.4),
  integers = round(rgamma(n, 3, 0.1))
)
for (shape in names(shapes)) {
  x <- shapes[[shape]]
  compare_timings(
    paste("`hsel(x, sum, 2)`,", shape), \() hsel(x, sum, 2),
    list("plain `density(x)`" = \() density(x))
  )
  bw <- as.double(hsel(x))
  jobs <- list(
    \() ukde(x, bw = bw, kernel = "epanechnikov", n = 512),
    "`density`" = \() density(x, bw, kernel = "epanechnikov")
  )
  compare_timings(paste("Epanechnikov kernel,", shape), jobs[[1]], jobs[-1])
  compare_timings(
    paste("`\"lscv\"`,", shape), \() try(hsel(x, method = "lscv"), TRUE),
    list("`bw.ucv`" = \() bw.ucv(x))
  )
}
