"""What the conda package adds to Paddle. The recipe's patches call it."""
