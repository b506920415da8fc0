compute_normal_roughness <- function(sd) 3 / (8 * sqrt(pi) * sd^5)

compute_reference_target <- function(roughness,
                                     n, m, kernel_ratio = 1 / sqrt(4 * pi)) {
  (kernel_ratio / roughness / choose(n, m))^(1 / 5)
}

# A population that records its samples of size `size`.
record_samples <- function(size, sampler, density = NULL) {
  samples <- list()
  list(
    population = list(density = density, sampler = function(n) {
      x <- sampler(n)
      if (n == size) samples[[length(samples) + 1]] <<- x
      x
    }),
    get_samples = function() samples
  )
}

run_small_study <- function(population, g = sum, m = 2, methods = "plugin",
                            ...) {
  set.seed(1)
  hsel_study(population, 25, g, m, methods, reps = 2, ...)
}

test_that("a study summarises each method on the same samples", {
  set.seed(1)
  truth <- function(t) dnorm(t, sd = sqrt(2))
  recorder <- record_samples(15, rnorm, truth)
  methods <- c("plugin", "lscv")
  study <- hsel_study(recorder$population, 15, sum, 2, methods, reps = 6)
  samples <- recorder$get_samples()
  expect_length(samples, 6)
  target <- compute_reference_target(compute_normal_roughness(sqrt(2)), 15, 2)
  compute_exact_ise <- function(x, b) {
    sums <- compute_pair_sums(x)
    compute_pair_mean(sums, sqrt(2) * b) -
      2 * mean(dnorm(sums, sd = sqrt(2 + b^2))) + dnorm(0, sd = 2)
  }
  for (j in 1:2) {
    bw <- vapply(samples, hsel, 0, sum, 2, study$method[[j]])
    ise <- mapply(compute_exact_ise, samples, bw)
    expect_equal(study$mean[[j]], mean(bw))
    expect_equal(study$variance[[j]], var(bw))
    expect_near(study$bias[[j]], mean(bw) - target, 1e-4)
    expect_near(study$mse[[j]], mean((bw - target)^2), 1e-4)
    expect_near(study$ise[[j]], mean(ise), 1e-3)
    expect_near(study$ise_se[[j]], sd(ise) / sqrt(6), 1e-3)
  }
})

test_that("the ISE is accurate for heavy tails", {
  set.seed(2)
  recorder <- record_samples(20, rcauchy, function(t) dcauchy(t, scale = 2))
  study <- hsel_study(recorder$population, 20, sum, 2, "plugin", reps = 3)
  exact <- vapply(recorder$get_samples(), function(x) {
    b <- as.double(hsel(x, sum, 2))
    sums <- compute_pair_sums(x)
    integrand <- function(z) {
      dnorm(z) * vapply(b * z, function(e) mean(dcauchy(sums + e, 0, 2)), 0)
    }
    compute_pair_mean(sums, sqrt(2) * b) -
      2 * integrate(integrand, -8, 8)$value + dcauchy(0, scale = 4)
  }, 0)
  expect_near(study$ise, mean(exact), 2e-3)
})

test_that("a study includes the adaptive estimator", {
  set.seed(1)
  truth <- function(t) dgamma(t, 2)
  recorder <- record_samples(30, rexp, truth)
  methods <- c("plugin", default = "adaptive")
  study <- hsel_study(recorder$population, 30, sum, 2, methods, "biweight", 4)
  fits <- lapply(recorder$get_samples(), ukde, sum, 2, "adaptive")
  ise <- vapply(fits, function(fit) {
    integrate(function(t) (dukde(t, fit) - truth(t))^2, 0, 50)$value
  }, 0)
  expect_equal(study$method, c("plugin", "default"))
  expect_near(study$ise[[2]], mean(ise), 1e-2)
  expect_equal(study$mean[[2]], mean(vapply(fits, `[[`, 0, "bw")))
  expect_equal(is.na(study$target), c(FALSE, TRUE))
  expect_gt(run_small_study(rexp, methods = "adaptive")$variance, 0)
  expect_ukde_error(
    hsel_study(methods = methods, kernel = list(default = "cosine")),
    "that have a kernel"
  )
})

test_that("there is a row for each size and method", {
  set.seed(1)
  methods <- c("SJ", a = "nrd")
  study <- hsel_study("Normal", c(20, 10), methods = methods, reps = 2)
  expect_s3_class(study, "data.frame")
  expect_equal(study$n, c(10, 10, 20, 20))
  expect_equal(study$method, c("sj", "a", "sj", "a"))
  expect_near(study$target, (4 / 3 / study$n)^(1 / 5), 1e-5)
})

test_that("the target is (1.3) for each population and kernel", {
  expect_target <- function(study, roughness, ..., tolerance = 1e-5) {
    expect_near(
      study$target, compute_reference_target(roughness, 25, 2, ...), tolerance
    )
  }
  roughness <- compute_normal_roughness(sqrt(2))
  expect_target(run_small_study("normal"), roughness)
  expect_target(
    run_small_study("normal", mean), compute_normal_roughness(sqrt(0.5))
  )
  expect_target(run_small_study("cauchy"), 3 / (4 * pi * 2^5))
  # The integrals of ((t - 2) exp(-t))^2 and (8 exp(-2 t))^2 from zero.
  expect_target(run_small_study("exponential"), 5 / 4, tolerance = 1e-3)
  expect_target(run_small_study("exponential", min), 16, tolerance = 1e-3)
  # The second derivative of the gamma(3) density is largest at its edge.
  expect_near(
    run_small_study("exponential", m = 3)$target,
    compute_reference_target(3 / 16, 25, 3), 2e-3
  )

  methods <- c("lscv", compact = "lscv", "contrast")
  study <- run_small_study(
    "normal", sum, 2, methods, list(compact = "epanechnikov")
  )
  mix <- mean(dnorm(0, sd = sqrt(c(2, 5, 5, 8)))) / 2.5^2
  expect_target(study, roughness, c(1 / sqrt(4 * pi), 3 / sqrt(125), mix))
})

test_that("a study is equivariant under location and scale", {
  run_scaled <- function(centre, unit) {
    sampler <- function(n) rnorm(n, centre, unit)
    run_small_study(list(sampler, function(t) dnorm(t, centre, unit)), m = 1)
  }
  standard <- run_scaled(0, 1)
  expect_near(run_scaled(0, 1e200)$ise * 1e200, standard$ise, 1e-4)
  expect_near(run_scaled(0, 1e200)$target / 1e200, standard$target, 1e-4)
  expect_near(run_scaled(1e9, 1)$target, standard$target, 1e-4)
})

test_that("named populations have the densities of order statistics", {
  expect_density <- function(g, m, density) {
    population <- list(rnorm, density)
    expect_equal(
      run_small_study("normal", g, m), run_small_study(population, g, m),
      ignore_attr = "metadata", tolerance = 1e-6
    )
  }
  expect_density(max, 3, function(t) 3 * pnorm(t)^2 * dnorm(t))
  expect_density(min, 3, function(t) 3 * pnorm(-t)^2 * dnorm(t))
  expect_density(median, 3, function(t) 6 * pnorm(t) * pnorm(-t) * dnorm(t))
})

test_that("the printout explains NA columns", {
  for (study in list(run_small_study(rnorm), run_small_study("normal", prod))) {
    expect_true(all(is.na(study[c("target", "bias", "mse", "ise", "ise_se")])))
    expect_gt(study$variance, 0)
    expect_output(print(study), "true density is not known")
  }
  uniform <- list(runif, dunif)
  laplace <- list(function(n) rexp(n) - rexp(n), function(t) dexp(abs(t)) / 2)
  for (population in list(uniform, laplace)) {
    study <- run_small_study(population, m = 1)
    expect_true(is.na(study$bias))
    expect_gt(study$ise, 0)
    expect_output(print(study), "zero or infinite")
  }
  expect_warning(
    run_small_study(list(rnorm, function(t) 2 * dnorm(t))), "mass 2",
    class = "ukde_warning"
  )
})

test_that("samples with no minimum are counted and omitted", {
  set.seed(3)
  recorder <- record_samples(20, rnorm)
  study <- hsel_study(recorder$population, 20, methods = "bcv", reps = 30)
  bw <- vapply(recorder$get_samples(), function(x) {
    tryCatch(hsel(x, method = "bcv"), ukde_no_minimum = function(e) NA)
  }, 0)
  expect_gt(study$no_minimum, 0)
  expect_equal(study$no_minimum, sum(is.na(bw)))
  expect_equal(study$mean, mean(bw, na.rm = TRUE))
})

test_that("set.seed() reproduces a study, independently of other methods", {
  both <- run_small_study("normal", methods = c("lscv", "plugin"))
  expect_identical(both$ise[[2]], run_small_study("normal")$ise)
  reseeded <- hsel_study("normal", 25, sum, 2, "plugin", reps = 2)
  expect_false(reseeded$ise == both$ise[[2]])

  kinds <- RNGkind("L'Ecuyer-CMRG")
  on.exit(RNGkind(kinds[[1]]))
  run_small_study("normal")
  expect_equal(RNGkind()[[1]], "L'Ecuyer-CMRG")
})

test_that("a cluster gives the same numbers, with the user's globals", {
  skip_on_cran()
  skip_if_not_installed("future.apply")
  user <- globalenv()
  on.exit(rm(list = c("study_rate", "study_power", "study_draw"), envir = user))
  evalq(envir = user, {
    study_rate <- 3
    study_power <- 1
    study_draw <- function(n) rexp(n, study_power + 2)
  })
  population <- evalq(envir = user, list(
    function(n) study_draw(n), function(t) dgamma(t, 2, study_rate)
  ))
  g <- evalq(function(a, b) (a + b)^study_power, user)
  run_study <- function() {
    set.seed(4)
    study <- hsel_study(population, c(10, 15), g, reps = 4)
    list(study, runif(1))
  }
  expected <- run_study()
  old_plan <- future::plan(future::multisession, workers = 2)
  on.exit(future::plan(old_plan), add = TRUE)
  expect_identical(run_study(), expected)

  parent_pid <- Sys.getpid()
  sampler <- function(n) {
    if (Sys.getpid() == parent_pid) rnorm(n) else stop("on worker")
  }
  # Newer versions of future.apply warn that they cancel the remaining tasks.
  suppressWarnings(
    expect_ukde_error(hsel_study(sampler, reps = 2), "on worker")
  )
})

test_that("an invalid design raises an error that names the argument", {
  expect_ukde_error(hsel_study("gamma"), "`population` must be one of")
  for (population in list(1, NULL, list(), list(rnorm, 1), list(f = rnorm))) {
    expect_ukde_error(hsel_study(population), "`population` must be a name")
  }
  for (n in list("9", NULL, NA_real_, 1, 2.5, 1e8, 2:200)) {
    expect_ukde_error(hsel_study(n = n), "`n` must be")
  }
  expect_ukde_error(hsel_study(n = 5, m = 5), "above `m`")
  expect_ukde_error(hsel_study(g = max), "`m` is required")
  expect_ukde_error(hsel_study("normal", 25, 50), "`g` must be a function")
  expect_ukde_error(hsel_study(reps = 1), "`reps` must be")
  expect_ukde_error(hsel_study(reps = 1e6), "at most 1,000,000", "ukde_limit")
  expect_ukde_error(hsel_study(methods = "best"), "`methods` must be one of")
  expect_ukde_error(hsel_study(methods = c("sj", "SJ")), "twice")
  expect_ukde_error(hsel_study(m = 2, methods = "sj"), "needs `m = 1`")
  expect_ukde_error(hsel_study(kernel = "gaussian"), "kernel_mix")
  expect_ukde_error(
    hsel_study(kernel = list(sj = "cosine")), "named by `methods`"
  )
  expect_ukde_error(hsel_study(kernel = list("cosine")), "named by `methods`")
  expect_ukde_error(hsel_study(repz = 5), "Did you mean `reps`")
})

test_that("an invalid sampler or density raises an error", {
  expect_ukde_error(hsel_study(function(n) 1:3), "must return 25 numbers")
  expect_ukde_error(hsel_study(function(n) rep(NA_real_, n)), "finite numbers")
  expect_ukde_error(hsel_study(function(n) stop("100% off")), "100% off")
  expect_ukde_error(
    hsel_study(function(n) rep(1, n)), "sample `x` of 25 values"
  )
  expect_ukde_error(hsel_study(list(rnorm, sin)), "non-negative")
  expect_ukde_error(hsel_study(list(rnorm, function(t) 1)), "The density of")
})

test_that("a study and its subsets print and plot", {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  set.seed(1)
  study <- hsel_study("normal", c(10, 200), sum, 2, reps = 3)
  expect_output(print(study), "sum of 2 observations.*normal.*3 samples")
  for (what in c("ise", "mean", "bias", "variance", "mse", "no_minimum")) {
    plot(study, what, log = "")
    ylim <- graphics::par("usr")[3:4]
    expect_true(all(findInterval(study[[what]], ylim) == 1))
  }
  expect_invisible(plot(study[study$n == 10, c("n", "method", "mean")]))
  expect_ukde_error(
    plot(run_small_study(rnorm), "ise"), "true density is not known"
  )
  expect_ukde_error(plot(study["n"]), "no column \"method\"")
})
