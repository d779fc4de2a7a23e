"""What was done to a voice: its features, the posterior, the model and its training."""
