"""The `xiaoman` command."""
