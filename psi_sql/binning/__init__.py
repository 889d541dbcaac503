"""Fitting bins from a profile, in pure Python."""
