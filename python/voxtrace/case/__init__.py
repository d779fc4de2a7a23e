"""Whole jobs, from files to findings, with their report and plots."""
