kernel_names <- c(
  "gaussian", "epanechnikov", "rectangular", "triangular", "biweight",
  "cosine", "optcosine", "triweight"
)

#' A mixture of kernels
#'
#' Describes the q kernels of Mugdadi and Ahmad's contrast method. A mixture is
#' a kernel like any other: the estimate with it is the weighted mean of the q
#' estimates.
#'
#' Kernel j has standard deviation `scale[j] * bw`, so `bw` is not the standard
#' deviation of the mixture; printouts give both. Mugdadi and Ahmad put the
#' Epanechnikov and biweight kernels on `[-bw, bw]`, which is
#' `scale = 1 / sqrt(c(5, 7))`.
#'
#' @param kernel Character: one kernel name, or q. The names are those of
#'   [stats::density()], and `"triweight"`.
#' @param scale Numeric: q positive multiples of the bandwidth, within a factor
#'   of 100 of each other. q is at most 16.
#' @param share Numeric: q positive weights, scaled to sum to one (the
#'   paper's c). `NULL` makes them equal.
#' @param contrast Numeric: q coefficients that sum to zero (the paper's p),
#'   used by `hsel(method = "contrast")`. `NULL` means 1, -1, 1, -1, ..., so an
#'   odd q must give them.
#' @param x A `kernel_mix`.
#' @param ... Not used.
#' @return A list of class `kernel_mix` with those four fields.
#' @examples
#' kernel_mix(scale = 1:4)
#'
#' pair <- kernel_mix(c("epanechnikov", "biweight"), scale = 1 / sqrt(c(5, 7)))
#' hsel(insurance, sum, 2, method = "contrast", kernel = pair)
#' @export
kernel_mix <- function(kernel = "gaussian", scale = 1:2, share = NULL,
                       contrast = NULL) {
  if (!is.numeric(scale) || !length(scale) %in% 2:16) {
    abort("`scale` must be 2 to 16 numbers, not ", describe_value(scale), ".")
  }
  q <- length(scale)
  scale <- check_positive(scale, "scale", q)
  if (max(scale) > 100 * min(scale) || any(abs(log10(scale)) > 6)) {
    abort(
      "`scale` must lie between 1e-6 and 1e6, and within a factor of 100.",
      kind = "limit"
    )
  }
  if (!is.character(kernel) || !length(kernel) %in% c(1, q)) {
    abort(
      "`kernel` must be 1 or ", q, " names, to match `scale`, not ",
      describe_value(kernel), "."
    )
  }
  kernel <- vapply(kernel, check_choice, "", "kernel", kernel_names)
  share <- if (is.null(share)) rep(1, q) else check_positive(share, "share", q)
  share <- share / max(share)
  new_kernel(
    rep_len(unname(kernel), q), scale, share / sum(share),
    check_contrast(contrast, q)
  )
}

check_contrast <- function(contrast, q) {
  if (is.null(contrast)) {
    if (q %% 2 == 1) abort("An odd number of kernels needs `contrast`.")
    return(rep_len(c(1, -1), q))
  }
  size <- if (is.numeric(contrast) && length(contrast) == q) max(abs(contrast))
  if (!isTRUE(abs(log10(size + 0)) < 100) || abs(sum(contrast)) > 1e-8 * size) {
    abort("`contrast` must be ", q, " numbers that sum to zero, not all 0.")
  }
  as.double(contrast)
}

new_kernel <- function(kernel, scale = 1, share = 1, contrast = NULL) {
  mix <- list(
    kernel = kernel, scale = scale, share = share, contrast = contrast
  )
  class(mix) <- "kernel_mix"
  mix
}

# A name or a mix, as a mix.
check_kernel <- function(kernel) {
  if (identical(kernel, "gaussian")) {
    new_kernel(kernel)
  } else if (!inherits(kernel, "kernel_mix") || !is.list(kernel)) {
    new_kernel(check_choice(kernel, "kernel", kernel_names))
  } else if (length(kernel$scale) == 1) {
    check_kernel(kernel$kernel)
  } else {
    kernel_mix(kernel$kernel, kernel$scale, kernel$share, kernel$contrast)
  }
}

compute_kernel_sd <- function(kernel) {
  sqrt(sum(kernel$share * kernel$scale^2))
}

# "gaussian", or "mix of gaussian (1, 2)".
format_kernel <- function(kernel) {
  if (length(kernel$scale) == 1) {
    return(kernel$kernel)
  }
  paste0(
    "mix of ", paste(unique(kernel$kernel), collapse = " and "), " at scales ",
    toString(signif(kernel$scale, 3))
  )
}

#' @rdname kernel_mix
#' @export
print.kernel_mix <- function(x, ...) {
  cat(
    "A mix of ", format_count(length(x$scale), "kernel"),
    ", with standard deviation ", format(compute_kernel_sd(x), digits = 4),
    " times the bandwidth\n",
    sep = ""
  )
  print(as.data.frame(Filter(length, unclass(x))), digits = 4)
  invisible(x)
}
