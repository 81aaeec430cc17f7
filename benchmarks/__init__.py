"""Speed and memory, measured side by side with baselines. Run a module with `python -m benchmarks.NAME`."""
