# Resolves the arguments that `ukde()`, `hsel()` and the ggplot2 layers share,
# as far as that is possible without the data.

max_m <- 1e7

bw_choices <- c("adaptive", names(method_titles))

# The settings that an `hsel` records, and passes on as defaults.
inherited_settings <- c(
  "g", "m", "replace", "kernel", "bounds", "atoms", "subsets"
)

settings_call <- as.call(c(quote(list), sapply(inherited_settings, as.name)))

supplied_call <- quote(!c(
  g = missing(g), m = missing(m), replace = missing(replace),
  kernel = missing(kernel), bounds = missing(bounds), atoms = missing(atoms),
  subsets = missing(subsets)
))

# `frame` is the frame of the function `caller`, which has every argument in
# `inherited_settings`, and `env` is the frame that called it. `bw` is the value
# of its argument `bw_name`, or NULL for the default estimator.
#
# Returns those arguments and
# * `estimator`: "adaptive", "kernel", or "exact" for `bw = 0`;
# * `method`: the selector to run, or NULL;
# * `bw`: the given bandwidth, or NULL;
# * `selected_by`: the selector behind a given bandwidth, or NULL;
# * `label`, `g_name`: g's name in printouts, and in Rust.
resolve_spec <- function(frame, env, caller, bw, bw_name = "bw") {
  supplied <- eval(supplied_call, frame)
  settings <- eval(settings_call, frame)
  if (is.null(settings$replace)) supplied[["replace"]] <- FALSE
  if (supplied[["g"]]) {
    settings$label <- get_g_label(substitute(g, frame))
    settings$g <- check_g(settings$g, env, caller, bw_name)
  }
  selection <- if (is.object(bw)) get_selection(bw)
  settings <- c(settings, resolve_estimator(bw, bw_name, settings, supplied))
  if (!is.null(selection)) {
    return(check_settings(inherit_settings(settings, supplied, selection)))
  }
  if (supplied[["g"]] && !supplied[["m"]]) settings$m <- infer_m(settings$g)
  if (!supplied[["replace"]]) settings$replace <- settings$estimator != "kernel"
  if (!supplied[["kernel"]]) {
    settings$kernel <- get_default_kernel(settings$method)
  }
  if (any(supplied)) {
    return(check_settings(settings))
  }
  c(settings, g_name = "sum", label = "sum")
}

resolve_estimator <- function(bw, bw_name, settings, supplied) {
  result <- list(
    estimator = "kernel", method = NULL, bw = NULL, selected_by = NULL
  )
  needs_kernel <- supplied[["kernel"]] ||
    supplied[["replace"]] && isFALSE(settings$replace)
  if (is.null(bw)) bw <- if (needs_kernel) "plugin" else "adaptive"
  if (is.character(bw)) {
    bw <- check_choice(bw, bw_name, bw_choices)
    if (bw == "adaptive") result$estimator <- bw else result$method <- bw
  } else if (is_number(bw) && identical(as.double(bw), 0)) {
    result$estimator <- "exact"
  } else {
    result$bw <- strip_hsel(bw)
  }
  if (needs_kernel && result$estimator != "kernel") {
    abort(
      if (supplied[["kernel"]]) "`kernel`" else "`replace = FALSE`",
      " applies only to the kernel estimator, not to `bw = ",
      describe_value(bw), "`. Omit it, or use `bw = \"plugin\"`."
    )
  }
  result
}

# Takes the settings that were not `supplied` from those of an `hsel`.
inherit_settings <- function(settings, supplied, selection) {
  recorded <- selection$given
  absent <- c(inherited_settings[!supplied], if (!supplied[["g"]]) "label")
  settings[absent] <- recorded[absent]
  for (name in c("m", "replace")) {
    if (!isTRUE(all.equal(settings[[name]], recorded[[name]]))) {
      abort(
        "`", name, "` is ", describe_value(settings[[name]]), ", but `bw` was ",
        "selected for `", name, " = ", recorded[[name]], "`. Select it again, ",
        "or pass `as.numeric(bw)`."
      )
    }
  }
  compared <- c("g", "kernel", "bounds", "atoms")
  if (identical(settings[compared], recorded[compared])) {
    settings["selected_by"] <- list(selection$metadata$method)
  }
  settings
}

check_settings <- function(settings) {
  if (!inherits(settings$m, "ukde_count")) {
    settings$m <- check_integer(settings$m, "m", high = max_m)
  } else if (settings$estimator == "kernel") {
    abort(
      "`m` is a random count, but the kernel estimator needs a fixed `m`. ",
      "Use `ukde()` with the default `bw`, or with `bw = 0`."
    )
  }
  settings$replace <- check_flag(settings$replace, "replace")
  settings$subsets <- check_integer(
    settings$subsets, "subsets", 100, max_subsets
  )
  settings$g_name <- identify_builtin(settings$g, settings$m)
  if (settings$g_name != "function") settings$label <- settings$g_name
  settings
}
