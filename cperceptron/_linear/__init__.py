"""The linear classifier behind every interface: its options, training state, fitted model and history."""
