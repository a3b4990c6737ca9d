"""How she moves, and the figure that she has when no Live2D model is chosen."""
