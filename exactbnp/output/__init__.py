"""Writing results: reports in each format, and files that appear whole or not at all."""
