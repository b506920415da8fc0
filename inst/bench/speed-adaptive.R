# Speed from R of the default fit, against the fastest peer at each job.

source("inst/bench/helpers.R")
set.seed(1)

print_speed_header("The default fit")
samples <- list(
  "272" = faithful$eruptions, "1e4" = rnorm(1e4), "1e6" = rnorm(1e6)
)
for (size in names(samples)) {
  x <- samples[[size]]
  compare_timings(paste("n =", size), \() ukde(x), list(
    "`density(bw = \"SJ\")`" = \() density(x, bw = "SJ"),
    "`bkde`, `dpik`" = \() KernSmooth::bkde(x, bandwidth = KernSmooth::dpik(x))
  ))
}
x <- rnorm(1e7)
compare_timings("n = 1e7", \() ukde(x), list("`sum(x)`" = \() sum(x)))

plain <- list("plain `density(x)`" = \() density(x))
x <- rlnorm(1e5, 0, 2)
compare_timings(
  "Band for sums of 2, lognormal(0, 2), n = 1e5",
  \() predict(ukde(x, sum, 2), 1:50, interval = "confidence"), plain
)

print_table_header(
  "Shapes at n = 5e5: time of plain `density(x)` over ukde's",
  "Data", "`ukde(x)`", "`ukde(x, sum, 4)`", "`hsel(x, sum, 2)`"
)
shapes <- alist(
  rnorm(n), rlnorm(n, 5, 2), rgamma(n, 0.1), rcauchy(n), rweibull(n, 0.5),
  sort(runif(n)), rpois(n, 30), round(rlnorm(n, 7, 1), 2),
  rnorm(n, 1e3 * rbinom(n, 2, 0.5)), pmax(rnorm(n), 0)
)
for (shape in shapes) {
  x <- as.double(eval(shape, list(n = 5e5)))
  seconds <- measure_seconds(list(
    \() density(x), \() ukde(x), \() ukde(x, sum, 4), \() hsel(x, sum, 2)
  ))
  print_table_row(
    paste0("`", deparse(shape), "`"),
    paste0(signif(seconds[[1]] / seconds[-1], 2), "x")
  )
}
