"""What updates travel in. No release may change these layouts, since boards of any two must agree on them."""
