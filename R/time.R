# Dates and times are computed on as numbers. A "unit" is the list of
# attributes that turns such numbers back, or NULL for plain numbers.

get_time_unit <- function(value) {
  if (!is.object(value)) {
    NULL
  } else if (inherits(value, "Date")) {
    list(class = "Date")
  } else if (inherits(value, "POSIXt")) {
    list(class = c("POSIXct", "POSIXt"), tzone = attr(value, "tzone")[1])
  } else if (inherits(value, "difftime")) {
    list(class = "difftime", units = units(value))
  } else if (inherits(value, c("Duration", "Period", "Interval"))) {
    # These are from lubridate, and `as.double()` gives their seconds.
    list(class = "difftime", units = "secs")
  }
}

set_unit <- function(value, unit) {
  if (!is.null(unit)) attributes(value) <- c(attributes(value), unit)
  value
}

# The unit of a difference between two values, such as a bandwidth.
get_duration_unit <- function(unit) {
  if (is.null(unit) || identical(unit$class, "difftime")) {
    return(unit)
  }
  list(
    class = "difftime",
    units = if (identical(unit$class, "Date")) "days" else "secs"
  )
}

# A time or duration that a user gave, as numbers in `unit`. Plain numbers are
# taken to be in that unit already.
convert_to_unit <- function(value, unit, name) {
  if (is_bare_double(value)) {
    return(value)
  }
  given <- get_time_unit(value)
  if (!is.null(given) && !identical(given$class, unit$class)) {
    expected <- if (is.null(unit)) "plain numbers" else unit$class[[1]]
    abort("`", name, "` must be ", expected, ", not ", class(value)[[1]], ".")
  }
  if (!is.null(given$units)) {
    return(as.double(set_unit(as.double(value), given), units = unit$units))
  }
  only_missing <- is.logical(value) && all(is.na(value))
  if (only_missing) value <- as.double(value)
  convert_to_double(value, paste0("`", name, "`"))
}
