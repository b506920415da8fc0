# Lazy tables, on SQLite or on the engines that UKDE_TEST_ENGINES names.

skip_if_not_installed("dbplyr", "2.3.0")

connect_to <- list(
  sqlite = function() {
    skip_if_not_installed("RSQLite")
    DBI::dbConnect(RSQLite::SQLite())
  },
  duckdb = function() DBI::dbConnect(getExportedValue("duckdb", "duckdb")()),
  spark = function() {
    getExportedValue("sparklyr", "spark_connect")(
      "local[2]",
      config = list(
        sparklyr.gateway.address = "127.0.0.1", spark.ui.enabled = "false",
        spark.driver.host = "127.0.0.1", spark.sql.shuffle.partitions = 2,
        spark.sql.catalogImplementation = "in-memory",
        spark.sql.warehouse.dir = tempfile(), sparklyr.connect.timeout = 300,
        sparklyr.connect.enablehivesupport = FALSE
      )
    )
  }
)

# Counts the calls of `collect_rows()` in `code`, and the rows that they return.
record_queries <- function(code) {
  record <- new.env()
  record$row_counts <- integer()
  tracer <- bquote(assign(
    "row_counts", c(.(record)$row_counts, nrow(returnValue())), .(record)
  ))
  namespace <- asNamespace("ukde")
  suppressMessages(trace(
    "collect_rows",
    exit = tracer, print = FALSE, where = namespace
  ))
  on.exit(suppressMessages(untrace("collect_rows", where = namespace)))
  force(code)
  record$row_counts
}

expect_same_fit <- function(actual, expected, label = NULL) {
  points <- qukde(ppoints(200), expected)
  error <- max(abs(pukde(points, actual) - pukde(points, expected)))
  testthat::expect_lt(error, 1e-4, label = label)
  testthat::expect_equal(actual$atoms, expected$atoms, label = label)
  testthat::expect_equal(actual$spec$data$n, expected$spec$data$n)
}

engines <- strsplit(Sys.getenv("UKDE_TEST_ENGINES", "sqlite"), " ")[[1]]
for (engine in engines) {
  connection <- connect_to[[engine]]()
  disconnect <- function() {
    if (engine == "spark") {
      getExportedValue("sparklyr", "spark_disconnect")(connection)
    } else {
      DBI::dbDisconnect(connection)
    }
  }
  upload <- function(frame) {
    dplyr::copy_to(connection, frame, basename(tempfile("rows")))
  }
  describe <- function(text) paste0(text, ": ", engine)
  compare_fits <- function(formula, frame, table, ...) {
    call <- match.call(expand.dots = FALSE)$...
    fit <- function(data) {
      do.call(ukde, c(list(formula, data = data, bw = "adaptive"), call))
    }
    expected <- fit(frame)
    actual <- fit(table)
    if (inherits(expected, "ukde")) {
      return(expect_same_fit(actual, expected))
    }
    testthat::expect_named(actual, names(expected))
    Map(expect_same_fit, actual, expected, names(expected))
  }

  set.seed(1)
  claims <- data.frame(
    amount = pmin(rlnorm(12000, 7, 1.5), 5e4) * rbinom(12000, 1, 0.8),
    line = sample(c("fire", "it's; --", "motor"), 12000, TRUE, c(10, 1, 10)),
    exposure = runif(12000), repeats = rpois(12000, 2)
  )
  lazy_claims <- upload(claims)

  test_that(describe("every shape gives the in-memory fit"), {
    generators <- c(shape_generators, list(
      pole = function(n) rgamma(n, 0.1),
      offset = function(n) 1e9 + rt(n, 2),
      far_outliers = function(n) c(100 + rnorm(n - 2), -1e12, 1e12),
      tiny = function(n) 1e-200 * rlnorm(n),
      interior_atom = function(n) ifelse(runif(n) < 0.3, 0.7, rnorm(n)),
      discrete = function(n) rbinom(n, 6, 0.3),
      constant = function(n) rep(3, n)
    ))
    set.seed(2)
    frame <- data.frame(
      x = unlist(lapply(generators, function(f) f(3000)), use.names = FALSE),
      shape = rep(names(generators), each = 3000)
    )
    compare_fits(x ~ shape, frame, upload(frame))
  })

  test_that(describe("groups, weights, counts, g and m are honoured"), {
    compare_fits(amount ~ line, claims, lazy_claims, g = sum, m = 5)
    compare_fits(
      ~amount, claims, lazy_claims,
      g = max, m = 3, weights = exposure, counts = repeats
    )
    compare_fits(~ sqrt(amount), claims, lazy_claims, atoms = 0, adjust = 2)
  })

  test_that(describe("few queries return few rows"), {
    row_counts <- record_queries(
      fit <- ukde(~amount, data = lazy_claims, bw = "adaptive")
    )
    expect_length(row_counts, 2)
    expect_lt(sum(row_counts), 3000)
    expect_equal(fit$atoms$value, c(0, 5e4))
  })

  test_that(describe("missing and invalid values give classed errors"), {
    table <- upload(data.frame(
      x = c(1:20 / 7, NA), key = c(NA, rep("a", 20)), text = "a", signed = -1
    ))
    fit <- function(formula, data = table, ...) {
      ukde(formula, data = data, bw = "adaptive", ...)
    }
    expect_error(fit(~x), "`x` has missing", class = "ukde_bad_input")
    expect_error(fit(signed ~ key), "`key` has missing", class = "ukde_error")
    expect_same_fit(fit(x ~ key, na.rm = TRUE)$a, fit(~x, list(x = 2:20 / 7)))
    expect_error(fit(~text), class = "ukde_error")
    expect_error(fit(~absent), class = "ukde_database")
    expect_error(fit(~x, head(table, 0)), "no rows", class = "ukde_bad_input")
    expect_error(fit(~ x + signed), "1 response", class = "ukde_bad_input")
    expect_error(
      ukde(~signed, data = table, weights = signed, bw = "adaptive"),
      "`weights` has negative",
      class = "ukde_bad_input"
    )
    expect_error(ukde(~x, data = table, bw = "sj"), class = "ukde_bad_input")
  })

  test_that(describe("column names stay text"), {
    table <- dplyr::select(lazy_claims, `a"b; --` = amount, x = exposure)
    expect_same_fit(
      ukde(~`a"b; --`, data = table, weights = x, bw = "adaptive"),
      ukde(claims$amount, weights = claims$exposure, bw = "adaptive")
    )
  })

  disconnect()
  test_that(describe("a lost connection gives a classed error"), {
    expect_error(
      ukde(~amount, data = lazy_claims, bw = "adaptive"),
      class = "ukde_database"
    )
  })
}
