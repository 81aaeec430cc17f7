# Forecasts of new species by preseqR and iNEXT, for forecasting.py.
# Usage: Rscript forecasting.R JOBS, where JOBS has a line for each: package, table, m, and 1 to bootstrap an interval.
# Prints a line for each: the estimate, the two ends and the CPU seconds. NA is a failure, or was not asked for.

preseq <- function(histogram, n, m, bootstrap) {
  estimate <- preseqR::ds.rSAC(histogram)(1 + m / n)
  if (!bootstrap) return(c(estimate, NA, NA, NA))
  start <- proc.time()
  ends <- tryCatch({
    curves <- preseqR::ds.rSAC.bootstrap(histogram)
    c(curves$lb(1 + m / n), curves$ub(1 + m / n), sum((proc.time() - start)[1:2]))
  }, error = function(error) c(NA, NA, NA))
  c(estimate, ends)
}

inext <- function(histogram, n, m, bootstrap) {
  start <- proc.time()
  abundances <- rep(histogram[, 1], histogram[, 2])
  found <- iNEXT::estimateD(abundances, q = 0, level = n + m, nboot = if (bootstrap) 50 else 0)
  c(found$qD, found$qD.LCL, found$qD.UCL, if (bootstrap) sum((proc.time() - start)[1:2]) else NA)
}

set.seed(1)
jobs <- read.csv(commandArgs(trailingOnly = TRUE)[1], header = FALSE, col.names = c("package", "table", "m", "bootstrap"))
for (i in seq_len(nrow(jobs))) {
  histogram <- as.matrix(read.csv(jobs$table[i], colClasses = "numeric"))
  peer <- if (jobs$package[i] == "preseqR") preseq else inext
  found <- tryCatch(
    suppressWarnings(peer(histogram, sum(histogram[, 1] * histogram[, 2]), jobs$m[i], jobs$bootstrap[i] == 1)),
    error = function(error) rep(NA, 4)
  )
  # Both give all species, seen or new.
  cat(sprintf("%.17g", found - c(1, 1, 1, 0) * sum(histogram[, 2])), "\n")
}
