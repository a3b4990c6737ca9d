"""Her ears and her voice: voice notes and calls."""
