# Axes and titles in base graphics.

axis_parameters <- c(
  "cex.axis", "col.axis", "font.axis", "family", "fg", "las", "mgp", "tck",
  "tcl"
)
title_parameters <- c("adj", "cex.main", "col.main", "font.main", "family")

# The arguments with these names. Others, such as `panel.first`, stay lazy.
select_parameters <- function(.names, ...) {
  indices <- which(...names() %in% .names)
  values <- lapply(indices, function(index) ...elt(index))
  stats::setNames(values, ...names()[indices])
}

# R's ticks, but only the powers of ten where a logarithmic axis has three.
list_ticks <- function(side) {
  at <- graphics::axTicks(side)
  if (!graphics::par(c("xlog", "ylog")[[side]])) {
    return(at)
  }
  is_power <- abs(log10(at) - round(log10(at))) < 1e-9
  if (sum(is_power) >= 3) at[is_power] else at
}

# An axis whose labels read 100,000 rather than 1e+05.
draw_axis <- function(side, at, values = at, style = list()) {
  magnitude <- max(abs(values), 0)
  labels <- if (graphics::par(c("xlog", "ylog")[[side]])) {
    format_values(values)
  } else if (magnitude < 1e-6 || magnitude >= 1e13) {
    TRUE
  } else {
    # Years have no thousands separator.
    format(
      values,
      digits = 4 + count_shared_digits(values), scientific = FALSE, trim = TRUE,
      big.mark = if (magnitude >= 1e4) get_big_mark() else ""
    )
  }
  do.call(graphics::axis, c(list(side, at, labels), style))
}

# A compact axis that fits in the default right margin.
draw_right_axis <- function(at, labels, title) {
  graphics::axis(
    4, at, labels,
    tcl = -0.2, mgp = c(0, 0.05, 0), cex.axis = 0.75, las = 0
  )
  if (graphics::par("mar")[[4]] >= 2) {
    size <- 0.8 * graphics::par("cex")
    graphics::mtext(title, 4, line = 0.9, cex = size, las = 0)
  }
}

# Both titles shrink to the width of the figure, and a long title wraps. The
# subtitle is omitted if the top margin has no line for it.
draw_titles <- function(title, subtitle, style = list()) {
  margin <- graphics::par("mar")[[3]]
  has_subtitle <- margin >= 2
  line <- if (has_subtitle) max(1.1, margin / 2 - 0.4) else NA
  if (is.null(style$cex.main) && is_string(title)) {
    size <- graphics::par("cex.main")
    if (margin >= 3.5 && fit_text_size(title, size, font = 2) < 0.8 * size) {
      title <- paste(strwrap(title, 0.6 * nchar(title)), collapse = "\n")
      line <- 1.3
    }
    style$cex.main <- fit_text_size(title, size, font = 2)
  }
  do.call(graphics::title, c(list(title, line = line), style), quote = TRUE)
  if (has_subtitle) {
    size <- fit_text_size(subtitle, 0.8) * graphics::par("cex")
    graphics::mtext(subtitle, line = 0.15, cex = size)
  }
}

fit_text_size <- function(text, size, font = 1) {
  width <- graphics::strwidth(text, "inches", cex = size, font = font)
  margins <- graphics::par("mai")[c(2, 4)]
  available <- graphics::par("pin")[[1]] + 2 * min(margins)
  size * max(0.5, min(1, 0.95 * available / max(width, 1e-9)))
}
