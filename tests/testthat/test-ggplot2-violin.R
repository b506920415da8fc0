skip_if_not_installed("ggplot2")
aes <- ggplot2::aes
ggplot <- ggplot2::ggplot

test_that("each violin is the estimate of its group, in either orientation", {
  samples <- split(chickwts$weight, chickwts$feed)
  upright <- expect_drawn(
    ggplot(chickwts, aes(feed, weight)) + geom_ukde_violin()
  )
  sideways <- expect_drawn(
    ggplot(chickwts, aes(weight, feed)) + geom_ukde_violin(g = max, m = 3)
  )
  for (index in seq_along(samples)) {
    violin <- upright[upright$x == index, ]
    expect_curve(violin, ukde(samples[[index]]), "y")
    expect_equal(range(violin$y), range(samples[[index]]))
    expect_curve(
      sideways[sideways$y == index, ], ukde(samples[[index]], max, 3)
    )
  }
})

test_that("positions and widths are those of geom_violin()", {
  cars <- ggplot2::mpg
  cases <- list(
    list(aes(drv, hwy, fill = factor(year))),
    list(aes(hwy, drv, fill = factor(year))),
    list(aes(drv, hwy), width = 0.5), list(aes(1, hwy)), list(aes("all", hwy)),
    list(aes(displ, hwy, group = ggplot2::cut_width(displ, 2))),
    list(aes(drv, hwy, fill = factor(year)), position = "identity")
  )
  for (case in cases) {
    get_outline <- function(layer) {
      rows <- expect_drawn(ggplot(cars) + do.call(layer, case))
      rows <- ggplot2::flip_data(rows, rows$flipped_aes[[1]])
      lapply(
        split(rows[c("x", "xmin", "xmax", "y")], rows$group), sapply, range
      )
    }
    expect_equal(
      get_outline(geom_ukde_violin), get_outline(ggplot2::geom_violin)
    )
  }
})

test_that("`scale` equalises areas, counts or widths", {
  measure <- function(scale, f) {
    rows <- expect_drawn(
      ggplot(ggplot2::mpg, aes(drv, hwy)) +
        geom_ukde_violin(scale = scale, trim = FALSE)
    )
    vapply(
      split(data.frame(x = rows$y, y = rows$violinwidth), rows$group), f, 0
    )
  }
  areas <- measure("area", integrate_grid)
  expect_near(areas, mean(areas), 0.01)
  areas <- measure("count", integrate_grid) / table(ggplot2::mpg$drv)
  expect_near(areas, mean(areas), 0.01)
  expect_near(measure("width", \(violin) max(violin$y)), 1, 1e-12)
})

test_that("quantile lines are those of the estimate", {
  base <- ggplot(data.frame(x = "a", y = rivers), aes(x, y))
  layers <- list(
    geom_ukde_violin(quantiles = 1:3 / 4),
    geom_ukde_violin(draw_quantiles = 1:3 / 4),
    geom_ukde_violin(quantile.linetype = 2)
  )
  for (layer in layers) {
    rows <- expect_drawn(base + layer)
    expect_equal(rows$y[!is.na(rows$quantile)], qukde(1:3 / 4, ukde(rivers)))
    expect_length(get_layer_grob(base + layer, "segments")$x0, 3)
  }
})

test_that("point masses, constant groups and single values have a violin", {
  data <- data.frame(
    y = c(precip, rep(0, 70), precip, 5, 5, 9),
    x = rep(c("plain", "zeros", "constant", "single"), c(70, 140, 2, 1))
  )
  base <- ggplot(data, aes(x, y))
  rows <- expect_drawn(base + geom_ukde_violin(drop = FALSE))
  expect_equal(rows$violinwidth[rows$x %in% c(1, 3)], c(1, 1))
  zeros <- rows[rows$x == 4 & rows$y < 6, ]
  expect_near(integrate_grid(list(x = zeros$y, y = zeros$density)), 0.5, 0.03)
  expect_warning(ggplot2::layer_data(base + geom_ukde_violin()), "single: ")
})

test_that("violins take weights, scales and facets", {
  plot <- ggplot(mtcars, aes(factor(am), hp, weight = wt)) + geom_ukde_violin()
  rows <- expect_drawn(plot + ggplot2::scale_y_log10())
  cars <- mtcars[mtcars$am == 0, ]
  expect_curve(
    rows[rows$x == 1, ], ukde(log10(cars$hp), weights = cars$wt), "y"
  )
  expect_drawn(
    plot + ggplot2::facet_wrap(~vs, scales = "free") + ggplot2::coord_flip()
  )
  expect_drawn(plot + coord_transform(y = "log10"))
})

test_that("bad violin settings are refused at once", {
  expect_ukde_error(geom_ukde_violin(scale = "height"), "`scale`")
  expect_ukde_error(geom_ukde_violin(quantiles = 50), "`quantiles`")
  expect_ukde_error(geom_ukde_violin(drop = NA), "`drop`")
})
