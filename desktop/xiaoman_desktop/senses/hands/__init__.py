"""Reading and working other programs' windows through the system's accessibility tree."""
