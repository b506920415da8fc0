test_that("parameters are matched by name or in order", {
  binomial <- define_count("binomial", 10, 0.25)
  expect_identical(define_count("binom", prob = 0.25, 10L), binomial)
  expect_equal(c(binomial$mean, binomial$variance), c(2.5, 1.875))
  expect_identical(define_count("Poisson", 3)$variance, 3)
  expect_identical(
    format(define_count("negbin", variance = 2e5, mean = 1e5)),
    "negative binomial(mean = 100,000, variance = 200,000)"
  )
})

test_that("observed counts are fitted by their mean and variance", {
  danish <- c(166, 170, 181, 153, 163, 207, 238, 226, 210, 235, 218)
  fitted <- define_count(danish)
  expect_equal(
    unclass(fitted),
    list(family = "negbin", mean = 197, variance = 971.4, period_count = 11)
  )
  expect_identical(define_count(table(rep(1980:1990, danish))), fitted)
  expect_identical(define_count(data.frame(n = danish)), fitted)
  expect_output(print(fitted), "Variance: +971.4\n.*11 observed counts")
  expect_identical(format(define_count(c(4, 5, 6))), "Poisson(mean = 5)")
  expect_identical(format(define_count(7)), "Poisson(mean = 7)")
})

test_that("a bad count is refused with the argument's name", {
  expect_ukde_error(define_count(), "`x`")
  expect_ukde_error(define_count("gamma", 1), "`x` must be one of")
  expect_ukde_error(define_count("poisson"), "exactly `mean`")
  expect_ukde_error(define_count("poisson", 1, 2), "exactly `mean`")
  expect_ukde_error(define_count("poisson", lambda = 1), "not `lambda`")
  for (mean in list(-1, NA, Inf, 2e7, "3", 1:2, quote(x))) {
    expect_ukde_error(define_count("poisson", mean), "`mean`")
  }
  expect_ukde_error(define_count("negbin", 5, 4), "`variance`.* from 5 ")
  expect_ukde_error(define_count("binomial", 2.5, 0.5), "`size`")
  expect_ukde_error(define_count("binomial", 1e9, 0.5), "`size`")
  expect_ukde_error(define_count("binomial", 2, 1.5), "`prob`")
  for (observed in list(c(1, -1), c(1, NA), c(1, 2.5), c(1, Inf))) {
    expect_ukde_error(define_count(observed), "element 2")
  }
  for (observed in list(NULL, double(), factor(1:3), list(1))) {
    expect_ukde_error(define_count(observed), "`x`")
  }
  expect_ukde_error(define_count(1:3, mean = 2), "no other arguments")
})
