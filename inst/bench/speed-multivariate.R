# Two variables against KernSmooth and ks. Errors are fractions of the peak,
# against the literal sum.

source(system.file("bench", "helpers.R", package = "ukde"))

compute_reference_density <- function(x, bw, points) {
  apply(points, 1, function(at) {
    mean(dnorm(at[[1]], x[, 1], bw[[1]]) * dnorm(at[[2]], x[, 2], bw[[2]]))
  })
}

draw_bivariate <- function(n) {
  first <- rnorm(n)
  cbind(first, 0.5 * first + rnorm(n), deparse.level = 0)
}

# The largest error at some nodes near the middle of a grid.
compute_grid_error <- function(grid, x, bw) {
  nodes <- cbind(seq(50, 100, by = 2), seq(90, 65))
  truth <- compute_reference_density(
    x, bw, cbind(grid[[1]][nodes[, 1]], grid[[2]][nodes[, 2]])
  )
  max(abs(grid[[3]][nodes] - truth)) / max(grid[[3]])
}

set.seed(1)
sizes <- c("272" = 272, "1e4" = 1e4, "1e6" = 1e6)
print_speed_header("Two variables, product kernel")
for (size in names(sizes)) {
  x <- draw_bivariate(sizes[[size]])
  bw <- rep(nrow(x)^(-1 / 6), 2)
  ours <- function() ukde(x, bw = bw, n = 151)
  peer <- function() KernSmooth::bkde2D(x, bw, gridsize = c(151, 151))
  errors <- c(
    compute_grid_error(ours()[c("x", "y", "z")], x, bw),
    compute_grid_error(peer(), x, bw)
  )
  job <- paste("Fixed bandwidths, 151 by 151, n =", size)
  compare_timings(job, ours, list(bkde2D = peer), errors)
}

for (size in names(sizes)) {
  x <- draw_bivariate(sizes[[size]])
  compare_timings(
    paste("Choosing bandwidths, n =", size), function() hsel(x),
    list(Hpi.diag = function() ks::Hpi.diag(x))
  )
}

points <- draw_bivariate(5000)
for (size in names(sizes)[1:2]) {
  x <- draw_bivariate(sizes[[size]])
  bw <- rep(nrow(x)^(-1 / 6), 2)
  ours <- function() dukde(points, ukde(x, bw = bw, n = 2))
  peer <- function(at = points) {
    ks::kde(x, diag(bw^2), eval.points = at, binned = FALSE)$estimate
  }
  truth <- compute_reference_density(x, bw, points[1:200, ])
  error <- function(values) max(abs(values - truth)) / max(truth)
  errors <- c(error(ours()[1:200]), error(peer(points[1:200, ])))
  job <- paste("Fit and 5000 points, n =", size)
  compare_timings(job, ours, list("unbinned kde" = peer), errors)
}
