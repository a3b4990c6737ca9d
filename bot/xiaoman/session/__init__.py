"""The way of a message: intake, worker, turn, delivery."""
