"""What every interface shares. It needs NumPy alone, and decides what the core loops over."""
