"""Her body on the desktop: a client of the local API, in a process of its own."""
