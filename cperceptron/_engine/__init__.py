"""The name under which pickles of release 0.1.0 look for their weights."""
