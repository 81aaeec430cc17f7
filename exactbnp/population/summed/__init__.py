"""The finite Gibbs models, whose posteriors are summed over N, exactly or in balls."""
