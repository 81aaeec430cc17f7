"""Reading samples from files. `read` holds the public readers, and takes a file through these steps.

1. Bytes become cells: `source`, `workbook`, `objects`, `grid`.
2. The header and the rows of data are found: `table`, `shapes`.
3. Each column gets its part in a `plan`: from the `options`, known `formats`, or `defaults`, which raise `doubts`.
4. The rows are counted: `blocks`, `rows`, `tally`.
"""
