"""From a sum alone to its recurrence, its closed form and the steps between."""
