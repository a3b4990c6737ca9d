"""Daily life: weather, exchange rates, sums and units, and music."""
