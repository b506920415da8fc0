skip_if_not_installed("ggplot2")
autoplot <- ggplot2::autoplot
layer_data <- ggplot2::layer_data

test_that("a bandwidth shows its criterion and its choice", {
  h <- hsel(insurance, sum, 2, method = "lscv")
  choice <- layer_data(autoplot(h), 3)
  expect_near(10^choice$x, 0.630992, 1e-4)
  expect_near(choice$y, -0.1233705, 1e-4)
  expect_true(all(layer_data(autoplot(h))$y %in% summary(h)$curve$criterion))
})

test_that("a one-column fit shows its density, band and point masses", {
  fit <- ukde(c(rep(0, 210), precip), bounds = c(0, Inf))
  plot <- autoplot(fit, interval = "confidence", level = 0.8)
  band <- layer_data(plot, 1)
  expect_equal(band$ymax, predict(fit, band$x, "confidence", 0.8)$upr)
  rows <- split(layer_data(plot, 2), ~ mass > 0)
  # The curve drops to zero at the ends of the support.
  curve <- subset(rows$`FALSE`, x > 0 & y > 0)
  expect_equal(curve$y, dukde(curve$x, fit))
  expect_equal(unlist(rows$`TRUE`[c("x", "mass")]), c(x = 0, mass = 0.75))
  expect_near(range(layer_data(autoplot(fit, xlim = 2:3))$x), c(2, 3), 1e-3)
  expect_s3_class(autoplot(ukde(as.Date("2020-01-01") + precip))$data$x, "Date")
})

test_that("contours enclose their probability", {
  fit <- ukde(faithful)
  contour <- layer_data(autoplot(fit, mass = 0.5, points = FALSE))
  heights <- dukde(cbind(contour$x, contour$y), fit)
  expect_near(heights, mean(heights), 0.01)
  set.seed(1)
  expect_near(mean(dukde(rukde(1e4, fit), fit) > mean(heights)), 0.5, 0.04)

  regions <- expect_drawn(autoplot(fit, type = "filled", mass = 0.5))
  expect_near(dukde(cbind(regions$x, regions$y), fit), mean(heights), 0.01)

  image <- autoplot(fit, type = "image")$data
  expect_near(image$density, dukde(cbind(image$x, image$y), fit), 1e-6)
})

test_that("aggregated fits plot, and boosting has a panel for each step", {
  set.seed(1)
  for (fit in list(bag_kde(precip, 5), stack_kde(precip))) {
    curve <- layer_data(autoplot(fit))
    expect_equal(curve$y, dukde(curve$x, fit))
  }
  boosted <- boost_kde(precip, steps = 2, bw = "multiplier", base = 3)
  drawn <- layer_data(autoplot(boosted))
  steps <- split(drawn, drawn$PANEL)
  expect_length(steps, 3)
  expect_near(
    steps[[1]]$y, compute_reference_density(steps[[1]]$x, precip, 3), 1e-6
  )
  expect_equal(steps[[3]]$y, dukde(steps[[3]]$x, boosted))
  maps <- layer_data(autoplot(boost_kde(craters), points = FALSE))
  expect_equal(nlevels(maps$PANEL), 2)
})

test_that("a study shows the column asked for", {
  set.seed(1)
  study <- hsel_study("normal", c(10, 20), methods = c("sj", "nrd"), reps = 3)
  expect_equal(sort(layer_data(autoplot(study, "bias"))$y), sort(study$bias))
  bars <- layer_data(autoplot(study), 2)
  expect_equal(bars$ymax, study$ise + 2 * study$ise_se)
})

test_that("bad settings are refused", {
  fit <- ukde(precip)
  expect_ukde_error(autoplot(fit, intervals = "confidence"), "`interval`")
  expect_ukde_error(autoplot(fit, xlim = 1), "`xlim`")
  expect_ukde_error(autoplot(ukde(faithful), type = "persp"), "`type`")
  expect_ukde_error(autoplot(ukde(faithful), mass = 50), "`mass`")
  expect_ukde_error(autoplot(ukde(trees)), "1 or 2 variables")
  expect_ukde_error(autoplot(boost_kde(precip), steps = 2), "`steps`")
})

test_that("autoplot() has the types and axes of plot()", {
  fit <- ukde(islands)
  logs <- expect_drawn(autoplot(fit))
  expect_equal(logs$y, 10^logs$x * dukde(10^logs$x, fit))
  cdf <- expect_drawn(autoplot(fit, type = "cdf", log = ""))
  expect_equal(cdf$y, pukde(cdf$x, fit))
  survival <- expect_drawn(autoplot(fit, type = "survival", log = "y"))
  expect_equal(10^survival$y, pukde(survival$x, fit, lower.tail = FALSE))
  expect_equal(expect_drawn(autoplot(ukde(mtcars$cyl)))$y, c(11, 7, 14) / 32)
  zeros <- expect_drawn(autoplot(ukde(c(rep(0, 48), islands))))
  expect_equal(sum(zeros$mass), 0.5)
})

test_that("groups have a colour each", {
  fits <- ukde(weight ~ feed, data = chickwts)
  curves <- expect_drawn(autoplot(fits))
  expect_length(unique(curves$colour), 6)
  linseed <- curves[curves$group == 3, ]
  expect_equal(linseed$y, dukde(linseed$x, fits$linseed))
  expect_drawn(autoplot(fits[1:2], interval = "confidence"))
  pairs <- ukde(cbind(Sepal.Length, Sepal.Width) ~ Species, data = iris)
  expect_length(unique(expect_drawn(autoplot(pairs))$colour), 3)
})
