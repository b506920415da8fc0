build_plot <- function(x, ..., mapping = ggplot2::aes(x), layer = geom_ukde) {
  ggplot2::ggplot(data.frame(x = x), mapping) + layer(...)
}

get_curve <- function(...) ggplot2::layer_data(build_plot(...))

expect_curve <- function(curve, fit, axis = "x") {
  testthat::expect_equal(
    curve$density, dukde(curve[[axis]], fit),
    tolerance = 1e-6
  )
}

# Draws `plot`, and returns the data of its first layer.
expect_drawn <- function(plot) {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  testthat::expect_no_warning(built <- ggplot2::ggplot_build(plot))
  testthat::expect_no_warning(grid::grid.draw(ggplot2::ggplot_gtable(built)))
  built$data[[1]]
}

get_layer_grob <- function(plot, name) {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  grid::getGrob(ggplot2::layer_grob(plot)[[1]], name, grep = TRUE)
}

# ggplot2 4 renamed this function.
coord_transform <- function(...) {
  is_current <- utils::packageVersion("ggplot2") >= "4.0.0"
  name <- if (is_current) "coord_transform" else "coord_trans"
  getExportedValue("ggplot2", name)(...)
}
