"""The formula book: results about Gibbs partitions, each of which the tests prove."""
