skip_if_not_installed("ggplot2")
aes <- ggplot2::aes
ggplot <- ggplot2::ggplot
after_stat <- ggplot2::after_stat

test_that("each group and panel gets the estimate of ukde()", {
  cars <- ggplot2::ggplot(mtcars, aes(mpg, colour = factor(am))) +
    geom_ukde(g = sum, m = 2) +
    ggplot2::facet_wrap(~vs)
  drawn <- ggplot2::layer_data(cars)
  curves <- split(drawn, drawn[c("group", "PANEL")])
  samples <- split(mtcars$mpg, mtcars[c("am", "vs")])
  expect_length(curves, 4)
  for (i in 1:4) {
    expect_curve(curves[[i]], ukde(samples[[i]], sum, 2))
    expect_near(integrate_grid(curves[[i]]), 1, 1e-3)
  }
})

test_that("the settings of ukde() reach the fit", {
  each <- list(
    list(bw = "lscv", adjust = 2, kernel = "biweight"),
    list(g = function(a, b) abs(a - b), bounds = c(0, Inf)),
    list(g = "max", m = 20, replace = TRUE, bw = 0.5, atoms = FALSE),
    list(bw = hsel(insurance, sum, 2, "contrast"))
  )
  for (settings in each) {
    arguments <- c(list(insurance), settings)
    expect_curve(do.call(get_curve, arguments), do.call(ukde, arguments))
  }
  expect_equal(min(get_curve(insurance, bounds = c(0, Inf))$x), 0)
  expect_equal(nrow(get_curve(insurance, n = 20)), 20)
})

test_that("weights, counts and the computed variables agree", {
  k <- rep(1:2, 7)
  weighted <- get_curve(insurance, mapping = aes(x, weight = k))
  expect_curve(weighted, ukde(insurance, weights = k))
  expect_equal(weighted$wdensity, 21 * weighted$density)
  expect_equal(weighted$count, 14 * weighted$density)

  counted <- get_curve(insurance, m = 2, mapping = aes(x, counts = k))
  expect_curve(counted, ukde(rep(insurance, k), sum, 2))
  expect_equal(counted$count, 21 * counted$density)

  scaled <- aes(x, ggplot2::after_stat(scaled))
  expect_equal(max(get_curve(insurance, mapping = scaled)$y), 1)
})

test_that("only aesthetics that are constant in a group are kept", {
  plot <- ggplot(mtcars, aes(mpg, group = am))
  expect_length(unique(expect_drawn(plot + geom_ukde(aes(fill = am)))$fill), 2)
  expect_warning(ggplot2::layer_data(plot + geom_ukde(aes(fill = vs))), "fill")
})

test_that("groups stack, and y can hold the data", {
  stacked <- ggplot2::ggplot(iris, aes(Sepal.Length, fill = Species)) +
    geom_ukde(position = "stack")
  drawn <- ggplot2::layer_data(stacked)
  expect_equal(
    tapply(drawn$ymax, drawn$x, max), tapply(drawn$density, drawn$x, sum)
  )
  sideways <- get_curve(precip, mapping = aes(y = x))
  expect_near(sideways$x, dukde(sideways$y, ukde(precip)), 1e-6)
})

test_that("the grid follows long tails, and keeps to limits", {
  set.seed(1)
  expect_near(integrate_grid(get_curve(rlnorm(2000, 8, 2.5))), 1, 0.02)
  limited <- build_plot(precip) + ggplot2::xlim(0, 100)
  expect_no_warning(drawn <- ggplot2::layer_data(limited))
  expect_equal(range(drawn$x), c(0, 100))
})

test_that("on a transformed scale, g still sees the data's own units", {
  on_scale <- function(scale, ...) {
    ggplot2::layer_data(build_plot(insurance, bw = 0.1, ...) + scale)
  }
  expect_values <- function(curve, values) {
    expect_near(
      curve$density, compute_reference_density(curve$x, values, 0.1), 1e-6
    )
  }
  logs <- ggplot2::scale_x_log10()
  sums <- compute_pair_sums(insurance)
  maxima <- enumerate_values(insurance, max, 2)
  expect_values(on_scale(logs, bounds = c(0, Inf)), log10(insurance))
  expect_values(on_scale(logs, m = 2), log10(sums))
  expect_values(on_scale(logs, g = max, m = 2, atoms = FALSE), log10(maxima))
  reversed <- ggplot2::scale_x_reverse()
  expect_values(on_scale(reversed, m = 2), -sums)
  expect_values(on_scale(reversed, g = max, m = 2, atoms = FALSE), -maxima)
  expect_equal(max(on_scale(reversed, bounds = c(0.5, Inf))$x), -0.5)
  expect_equal(min(on_scale(logs, bounds = c(0.5, Inf))$x), log10(0.5))
  roots <- on_scale(ggplot2::scale_x_sqrt(), bounds = c(0, Inf), adjust = 10)
  expect_equal(min(roots$x), 0)
})

test_that("dates and times work, and their sums do not", {
  days <- as.Date("2020-01-01") + precip
  week <- as.difftime(1, units = "weeks")
  expect_curve(get_curve(days, g = max, m = 2), ukde(days, max, 2))
  expect_curve(get_curve(days, bw = week), ukde(days, bw = 7))
  times <- as.POSIXct("2020-01-01", tz = "UTC") + 3600 * precip
  expect_curve(get_curve(times), ukde(times))
  expect_warning(get_curve(days, m = 2), "no meaning", class = "ukde_warning")
  expect_error(get_curve(days, g = sd, m = 2), "do not fit on this axis")
})

test_that("point masses are drawn as stems", {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  claims <- c(rep(0, 210), precip)
  curve <- get_curve(claims)
  expect_equal(curve$x[curve$mass > 0], 0)
  expect_equal(sum(curve$mass), 0.75)
  for (mapping in list(aes(x), aes(y = x))) {
    grob <- ggplot2::layer_grob(build_plot(claims, mapping = mapping))[[1]]
    expect_equal(grid::getGrob(grob, "text", grep = TRUE)$label, "75%")
  }
})

test_that("a discrete variable is drawn as its probabilities", {
  cars <- expect_drawn(
    ggplot(mtcars, aes(carb, colour = factor(am))) + geom_ukde()
  )
  proportions <- t(proportions(table(mtcars$am, mtcars$carb), 1))
  expect_equal(cars$y, proportions[proportions > 0])
  counted <- get_curve(mtcars$cyl, mapping = aes(x, after_stat(count)))
  expect_equal(counted$y, c(11, 7, 14))
})

test_that("a group is not discrete merely for having few values", {
  flowers <- ggplot(iris, aes(Petal.Width)) + geom_ukde(aes(colour = Species))
  for (plot in list(flowers, flowers + ggplot2::facet_wrap(~Species))) {
    curves <- expect_drawn(plot)
    areas <- vapply(split(curves, curves$group), integrate_grid, 0)
    expect_near(areas, 1, 0.01)
  }
})

test_that("stacked groups keep their proportions at a point mass", {
  get_fraction <- function(data, value, ...) {
    plot <- ggplot(data, aes(x, after_stat(count), fill = kind)) +
      geom_ukde(position = "fill", ...)
    rows <- expect_drawn(plot)
    rows <- rows[rows$group == 2, ]
    with(rows[which.min(abs(rows$x - value)), ], ymax - ymin)
  }
  towns <- with(MASS::Boston, data.frame(x = tax, kind = rad > 5))
  expect_gt(get_fraction(towns, 666), 0.95)
  expect_gt(get_fraction(towns, 666, bw = "plugin"), 0.95)

  set.seed(1)
  claims <- data.frame(
    x = c(rep(0, 100), rlnorm(200, 2, 0.3), rep(0, 300), rlnorm(100, 2, 0.3)),
    kind = rep(c("a", "b"), c(300, 400))
  )
  expect_near(get_fraction(claims, 0), 0.75, 0.01)
  ratings <- data.frame(x = mtcars$gear, kind = mtcars$am == 1)
  expect_near(get_fraction(ratings, 4), 8 / 12, 0.02)

  stacked <- get_curve(claims$x, position = "stack")
  expect_near(integrate_grid(stacked), 1, 0.01)
})

test_that("a function in `limits` sees the range of g", {
  for (bw in c("adaptive", "plugin")) {
    curve <- expect_drawn(
      build_plot(precip, g = sum, m = 5, bw = bw) +
        ggplot2::scale_x_continuous(limits = \(range) c(0, range[[2]]))
    )
    expect_equal(min(curve$x), 0)
    expect_near(integrate_grid(curve), 1, 2e-3)
  }
  open <- build_plot(precip, g = sum, m = 5) + ggplot2::xlim(0, NA)
  expect_near(integrate_grid(expect_drawn(open)), 1, 2e-3)
})

test_that("curves stay in the domain of a scale or coordinate system", {
  for (settings in list(list(), list(bw = "plugin"), list(m = 3))) {
    plot <- do.call(build_plot, c(list(insurance), settings))
    for (name in c("log10", "sqrt")) {
      expect_gt(min(expect_drawn(plot + coord_transform(x = name))$x), 0)
    }
    roots <- expect_drawn(plot + ggplot2::scale_x_sqrt())
    expect_gte(min(roots$x), 0)
    expect_near(integrate_grid(roots), 1, 0.02)
  }
  sideways <- build_plot(rivers, mapping = aes(y = x))
  expect_gt(min(expect_drawn(sideways + coord_transform(y = "log10"))$y), 0)
})

test_that("the adaptive estimate of g changes variables on a scale", {
  logs <- ggplot2::scale_x_log10()
  expect_curve(expect_drawn(build_plot(rivers) + logs), ukde(log10(rivers)))
  sums <- expect_drawn(build_plot(rivers, m = 5) + logs)
  expected <- dukde(10^sums$x, ukde(rivers, sum, 5)) * 10^sums$x * log(10)
  expect_near(sums$y, expected, 1e-5)
  reversed <- expect_drawn(build_plot(rivers) + ggplot2::scale_x_reverse())
  expect_near(reversed$y, dukde(-reversed$x, ukde(rivers)), 1e-5)
})

test_that("a constant group is a point mass", {
  data <- data.frame(x = c(precip, 0, 0, 0), kind = rep(1:2, c(70, 3)))
  for (bw in c("adaptive", "plugin")) {
    plot <- ggplot(data, aes(x, colour = factor(kind))) + geom_ukde(bw = bw)
    stems <- subset(expect_drawn(plot), mass > 0)
    expect_equal(
      unlist(stems[c("x", "mass", "group")]), c(x = 0, mass = 1, group = 2)
    )
  }
  expect_equal(expect_drawn(build_plot(c(7, 7)))$y, 1)
  expect_gt(max(expect_drawn(build_plot(c(7, 7), layer = stat_ukde))$y), 0)
})

test_that("a group that cannot be fitted is dropped with its name and cause", {
  get_curves <- function(extra, ...) {
    kind <- rep(c("auto", "home"), c(14, length(extra)))
    get_curve(c(insurance, extra), ..., mapping = aes(x, colour = kind))
  }
  expect_warning(
    curve <- get_curves(1), "home: .*fewer than two", class = "ukde_warning"
  )
  expect_curve(curve, ukde(insurance))
  expect_warning(get_curves(1:2, m = 3, bw = "plugin"), "only 2 observations")
  expect_warning(expect_equal(nrow(get_curve(1)), 0), "fewer than two")
  cars <- build_plot(mtcars$mpg) +
    ggplot2::facet_wrap(~ paste("carb", mtcars$carb))
  expect_warning(ggplot2::layer_data(cars), "carb 6: .*carb 8: ")
})

test_that("missing values are removed as in geom_density()", {
  expect_warning(get_curve(c(NA, precip)), "Removed 1 row")
  expect_no_warning(get_curve(c(NA, precip), na.rm = TRUE))
  w <- c(NA, 2:70)
  for (mapping in list(aes(x, weight = w), aes(x, counts = w))) {
    expect_warning(get_curve(precip, mapping = mapping), "Removed 1 row")
  }
  weighted <- build_plot(precip, mapping = aes(x, weight = w), na.rm = TRUE)
  expect_curve(expect_drawn(weighted), ukde(precip[-1], weights = w[-1]))
  for (layer in list(geom_ukde, stat_ukde)) {
    for (x in list(double(), c(NA_real_, NA), c(Inf, Inf))) {
      empty <- build_plot(x, na.rm = TRUE, layer = layer)
      expect_equal(nrow(expect_drawn(empty)), 0)
    }
  }
})

test_that("an hms axis takes bounds", {
  skip_if_not_installed("hms")
  times <- hms::hms(minutes = 10 * precip)
  for (bounds in list(c(0, 86400), hms::hms(hours = c(0, 24)))) {
    for (bw in c("adaptive", "plugin")) {
      curve <- expect_drawn(build_plot(times, bounds = bounds, bw = bw))
      expect_curve(curve, ukde(600 * precip, bounds = c(0, 86400), bw = bw))
    }
  }
})

test_that("categories on the density axis are refused", {
  for (mapping in list(aes(drv, hwy), aes(hwy, drv))) {
    for (layer in list(geom_ukde(), stat_ukde())) {
      plot <- ggplot(ggplot2::mpg, mapping) + layer
      expect_error(ggplot2::ggplot_build(plot), "geom_ukde_violin")
    }
  }
})

test_that("discrete and binned scales give probabilities", {
  grades <- build_plot(factor(mtcars$cyl), mapping = aes(x, group = 1))
  expect_equal(expect_drawn(grades)$y, c(11, 7, 14) / 32)
  binned <- build_plot(precip) + ggplot2::scale_x_binned(breaks = c(20, 40))
  counts <- table(cut(precip, c(0, 20, 40, Inf)))
  expect_equal(expect_drawn(binned)$y, as.vector(counts) / 70)
})

test_that("rows outside `bounds` are removed as in geom_density()", {
  expect_warning(curve <- get_curve(precip, bounds = c(10, 60)), "5 rows")
  inside <- precip[precip > 10 & precip < 60]
  expect_curve(curve, ukde(inside, bounds = c(10, 60)))
})

test_that("`trim` ends each curve at its data", {
  plot <- ggplot(iris, aes(Sepal.Length, colour = Species)) +
    geom_ukde(trim = TRUE)
  curves <- expect_drawn(plot)
  expect_equal(
    unname(lapply(split(curves$x, curves$group), range)),
    unname(lapply(split(iris$Sepal.Length, iris$Species), range))
  )
})

test_that("a band follows the mapping and the scale of its curve", {
  plot <- build_plot(precip, interval = "confidence", level = 0.8)
  curve <- expect_drawn(plot)
  band <- predict(ukde(precip), curve$x, "confidence", 0.8)
  expect_equal(
    curve[c("lwr", "upr")], band[c("lwr", "upr")], ignore_attr = TRUE
  )
  expect_equal(curve$ymin_final, band$lwr)
  expect_equal(ggplot2::layer_scales(plot)$y$get_limits(), c(0, max(band$upr)))
  counted <- plot + aes(y = after_stat(count)) + ggplot2::scale_y_sqrt()
  expect_equal(expect_drawn(counted)$ymax_final, sqrt(70 * band$upr))
  sideways <- build_plot(precip, mapping = aes(y = x), interval = "confidence")
  expect_equal(with(expect_drawn(sideways), xmax_final - upr), double(512))
})

test_that("a pole does not set the scale", {
  set.seed(1)
  curve <- expect_drawn(build_plot(rgamma(2000, 0.4)))
  expect_lt(max(curve$y), 20)
})

test_that("the stat works in other geoms", {
  base <- ggplot(data.frame(x = precip), aes(x))
  layers <- list(
    stat_ukde(g = max, m = 2), stat_ukde(geom = "point", g = max, m = 2),
    ggplot2::geom_line(mapping = NULL, stat = "ukde", g = max, m = 2),
    ggplot2::geom_density(mapping = NULL, stat = "ukde", g = max, m = 2),
    ggplot2::geom_ribbon(
      mapping = aes(ymin = after_stat(lwr), ymax = after_stat(upr)),
      stat = "ukde", g = max, m = 2, interval = "confidence"
    )
  )
  for (layer in layers) {
    expect_curve(expect_drawn(base + layer), ukde(precip, max, 2))
  }
  strips <- ggplot(
    ggplot2::diamonds, aes(price, cut, fill = after_stat(density))
  ) +
    stat_ukde(geom = "raster", position = "identity")
  expect_equal(nrow(expect_drawn(strips)), 5 * 512)
})

test_that("ridgelines work", {
  skip_if_not_installed("ggridges")
  plot <- ggplot(chickwts, aes(weight, feed, height = after_stat(density))) +
    ggridges::geom_density_ridges(stat = "ukde")
  ridges <- expect_drawn(plot)
  fit <- ukde(chickwts$weight[chickwts$feed == "linseed"])
  expect_curve(ridges[ridges$y == 3, ], fit)
})

test_that("bad settings are refused at once", {
  bad <- list(
    g = "nothing", m = 2.5, bw = -1, bw = "best", adjust = -1, kernel = "round",
    replace = NA, bounds = 1, atoms = "all", subsets = 1, n = 1e9, na.rm = 1,
    trim = NA, interval = "prediction", level = 95
  )
  for (i in seq_along(bad)) {
    name <- paste0("`", names(bad)[[i]], "`")
    expect_ukde_error(do.call(geom_ukde, bad[i]), name)
    expect_ukde_error(do.call(stat_ukde, bad[i]), name)
  }
  expect_ukde_error(geom_ukde(g = max), "`m` is required")
  expect_ukde_error(geom_ukde(bw = hsel(precip), m = 2), "was selected")
  expect_ukde_error(
    geom_ukde(position = "fill", interval = "confidence"), "stacked"
  )
})
