"""Plumbing that knows nothing of models: argument checks, threads, random streams, files and progress."""
