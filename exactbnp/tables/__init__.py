"""Reference tables for the test suites of other packages, and grades for their values."""
