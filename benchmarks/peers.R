# Times R expressions for peers.py.
# Usage: Rscript peers.R TABLE PACKAGE EXPRESSION [PACKAGE EXPRESSION ...]
# Prints a line for each: "missing", or the package's version, the seconds of one call and its values.

arguments <- commandArgs(trailingOnly = TRUE)
histogram <- as.matrix(read.csv(arguments[1], colClasses = "numeric"))
n <- sum(histogram[, 1] * histogram[, 2])
# One entry for each species is too much memory for some tables, so build it only on demand.
delayedAssign("abundances", as.integer(rep(histogram[, 1], histogram[, 2])))

batch_seconds <- function(call, repeats) {
  start <- Sys.time()
  for (i in seq_len(repeats)) call()
  as.numeric(Sys.time() - start, units = "secs")
}

# The same rule as per_call in peers.py: the best mean of three batches of at least 20 ms.
per_call <- function(call) {
  repeats <- 1
  while ((first <- batch_seconds(call, repeats)) < 0.02) repeats <- 2 * repeats
  min(first, replicate(2, batch_seconds(call, repeats))) / repeats
}

jobs <- matrix(arguments[-1], nrow = 2)
for (job in seq_len(ncol(jobs))) {
  package <- jobs[1, job]
  if (!requireNamespace(package, quietly = TRUE)) {
    cat("missing\n")
    next
  }
  call <- as.function(list(str2lang(jobs[2, job])), envir = globalenv())
  values <- as.numeric(unlist(call()))
  cat(format(packageVersion(package)), sprintf("%.17g", c(per_call(call), values)), "\n")
}
