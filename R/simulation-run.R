# Runs the trials of a study, sequentially or on the user's future plan. Each
# trial has its own seed, so the results do not depend on the plan.

# A matrix for each trial, with rows `bw` and `ise` and a column per selector.
run_trials <- function(sizes, seeds, population, g, m, selectors, truth) {
  tasks <- Map(c, n = sizes, seed = seeds)
  is_parallel <- has_parallel_plan()
  # Progress is reported between batches, and each parallel batch adds latency.
  batch_count <- if (!is_parallel) 100 else if (interactive()) 10 else 1
  batch <- ceiling(seq_along(tasks) * batch_count / length(tasks))
  report_progress <- new_progress("simulating", length(tasks))
  on.exit(report_progress(NA))
  trials <- vector("list", length(tasks))
  for (indices in split(seq_along(tasks), batch)) {
    trials[indices] <- (if (is_parallel) lapply_with_future else lapply)(
      tasks[indices], run_trial,
      sampler = population$sampler, density = population$density, g = g, m = m,
      selectors = selectors, truth = truth
    )
    report_progress(max(indices))
  }
  trials
}

has_parallel_plan <- function() {
  requireNamespace("future.apply", quietly = TRUE) &&
    !inherits(future::plan(), "sequential")
}

# future does not search closures passed as arguments for their globals and
# packages.
lapply_with_future <- function(tasks, f, ...) {
  closures <- Filter(function(value) typeof(value) == "closure", list(...))
  dependencies <- lapply(unname(closures), function(closure) {
    future::getGlobalsAndPackages(closure, environment(closure))
  })
  # Local variables are serialised with their closure.
  used <- unlist(lapply(dependencies, function(entry) names(entry$globals)))
  globals <- mget(intersect(names(globalenv()), as.character(used)), .GlobalEnv)
  preserve_seed(future.apply::future_lapply(
    tasks, f, ...,
    future.globals = globals, future.seed = NULL,
    future.packages = unique(unlist(lapply(dependencies, `[[`, "packages")))
  ))
}

run_trial <- function(task, sampler, density, g, m, selectors, truth) {
  trial <- with_seed(task[["seed"]], {
    list(x = draw_sample(sampler, task[["n"]]), seed = draw_seeds(1))
  })
  evaluate_selector <- function(method, kernel) {
    fit <- if (method == "adaptive") {
      ukde(trial$x, g, m, method)
    } else if (is.null(truth)) {
      list(bw = hsel(trial$x, g, m, method, kernel = kernel))
    } else {
      ukde(trial$x, g, m, method, kernel = kernel)
    }
    c(fit$bw, if (is.null(truth)) NA else compute_ise(fit, truth, density))
  }
  vapply(selectors, function(selector) {
    tryCatch(
      # Every method gets the same sampled subsets.
      with_seed(
        trial$seed, evaluate_selector(selector$method, selector$kernel)
      ),
      ukde_error = function(e) {
        if (inherits(e, "ukde_no_minimum")) {
          return(c(NA_real_, NA_real_))
        }
        e$message <- paste0(
          "The method ", quote_strings(selector$method),
          " failed on a sample `x` of ",
          format_count(task[["n"]], "value"), " from `population`. ", e$message
        )
        stop(e)
      }
    )
  }, c(bw = 0, ise = 0))
}

draw_seeds <- function(count) {
  sample.int(.Machine$integer.max, count)
}

# The generator is named because a worker's `RNGkind()` may differ.
with_seed <- function(seed, code) {
  force(seed)
  preserve_seed({
    set.seed(seed, "Mersenne-Twister", "Inversion", "Rejection")
    code
  })
}

preserve_seed <- function(code) {
  global <- globalenv()
  if (is.null(global$.Random.seed)) set.seed(NULL)
  saved <- global$.Random.seed
  on.exit(global[[".Random.seed"]] <- saved)
  code
}
