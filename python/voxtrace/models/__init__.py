"""Learners that know nothing of voices. Only the estimators import scikit-learn."""
