# Regenerates man/ and NAMESPACE. roxygen2 needs only the R code and the data,
# so nothing is compiled.

load_uncompiled <- function(path) {
  env <- roxygen2::load_source(path)
  for (file in list.files(file.path(path, "data"), full.names = TRUE)) {
    load(file, env)
  }
  env
}

roxygen2::roxygenise(load_code = load_uncompiled)
