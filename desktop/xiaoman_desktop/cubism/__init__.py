"""Live2D models: reading, importing, trying and drawing them."""
