skip_if_not_installed("ggplot2")
aes <- ggplot2::aes
geyser <- ggplot2::ggplot(faithful, aes(eruptions, waiting))

test_that("contours are closed, and enclose their probability", {
  fit <- ukde(faithful)
  rows <- expect_drawn(geyser + geom_ukde_2d(mass = c(0.5, 0.9)))
  expect_near(dukde(cbind(rows$x, rows$y), fit) / rows$level, 1, 0.05)
  set.seed(1)
  heights <- dukde(rukde(2e4, fit), fit)
  enclosed <- vapply(
    tapply(rows$level, rows$mass, max), \(z) mean(heights > z), 0
  )
  expect_equal(enclosed, c("50%" = 0.5, "90%" = 0.9), tolerance = 0.02)
  for (piece in split(rows[c("x", "y")], rows$group)) {
    expect_equal(piece[1, ], piece[nrow(piece), ], ignore_attr = TRUE)
  }
})

test_that("filled bands lie between the same thresholds", {
  fit <- ukde(faithful)
  rows <- expect_drawn(geyser + geom_ukde_2d(filled = TRUE, mass = c(0.5, 0.9)))
  expect_equal(levels(rows$level), c("90%", "50%"))
  expect_length(unique(rows$fill), 2)
  outer <- rows[rows$level == "90%", ]
  expect_near(
    range(dukde(cbind(outer$x, outer$y), fit)),
    find_hdr(fit, c(0.9, 0.5))$density, 0.03
  )
})

test_that("each group has its own fit, with weights and scales", {
  plot <- ggplot2::ggplot(
    mtcars, aes(hp, mpg, colour = factor(am), weight = wt)
  ) +
    geom_ukde_2d(mass = 0.5) +
    ggplot2::scale_x_log10()
  expected <- vapply(split(mtcars, mtcars$am), function(cars) {
    find_hdr(
      ukde(cbind(log10(cars$hp), cars$mpg), weights = cars$wt), 0.5
    )$density
  }, 0)
  expect_equal(unique(expect_drawn(plot)$level), unname(expected))
  expect_drawn(plot + ggplot2::facet_wrap(~am, scales = "free"))
})

test_that("the levels of geom_density_2d() are available", {
  get_levels <- function(...) {
    unique(expect_drawn(geyser + geom_ukde_2d(...))$level)
  }
  expect_equal(get_levels(breaks = c(0.01, 0.02)), c(0.01, 0.02))
  expect_equal(get_levels(binwidth = 0.01)[1:2], c(0.01, 0.02))
  expect_length(get_levels(bins = 5), 4)
  expect_length(get_levels(bins = 5, filled = TRUE), 5)
  expect_equal(get_levels(contour_var = "ndensity"), 1:9 / 10, tolerance = 1e-3)
  expect_equal(get_levels(contour_var = "count", breaks = 3), 3)
})

test_that("contours respect limits, bounds and domains", {
  for (filled in c(FALSE, TRUE)) {
    layer <- geom_ukde_2d(filled = filled)
    rows <- expect_drawn(geyser + layer + ggplot2::xlim(1.6, 5.1))
    expect_true(all(rows$x >= 1.6 & rows$x <= 5.1))
    air <- ggplot2::ggplot(na.omit(airquality), aes(Ozone, Solar.R))
    kernel <- geom_ukde_2d(filled = filled, bw = "plugin")
    expect_gte(min(expect_drawn(air + kernel + ggplot2::scale_x_sqrt())$x), 0)
    expect_gt(
      min(expect_drawn(air + kernel + coord_transform(x = "log10"))$x), 0
    )
  }
  bounded <- geom_ukde_2d(bounds = list(c(1.6, Inf), c(-Inf, 96)))
  expect_gte(min(expect_drawn(geyser + bounded)$x), 1.6)
  dates <- ggplot2::ggplot(ggplot2::economics, aes(date, psavert)) +
    geom_ukde_2d()
  expect_gt(nrow(expect_drawn(dates)), 0)
})

test_that("tiny groups, missing values and bad settings are reported", {
  cars <- ggplot2::ggplot(mtcars, aes(wt, mpg, colour = carb == 8)) +
    geom_ukde_2d()
  expect_warning(ggplot2::layer_data(cars), "TRUE: ", class = "ukde_warning")
  air <- ggplot2::ggplot(airquality, aes(Ozone, Wind))
  expect_warning(ggplot2::layer_data(air + geom_ukde_2d()), "Removed 37 rows")
  bad <- list(
    mass = 95, filled = 1, bins = 0, binwidth = -1, bounds = 0:1, n = 1
  )
  for (name in names(bad)) {
    expect_ukde_error(do.call(geom_ukde_2d, bad[name]), paste0("`", name, "`"))
  }
})
