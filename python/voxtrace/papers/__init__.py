"""The two published methods: their presets, estimators and experiments."""
