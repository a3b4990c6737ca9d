"""Real models for tests. Each is fetched on first use, into the user's caches."""

SMALLEST_CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"  # the default; 384 wide
ENGLISH_EMBEDDER = "Xenova/all-MiniLM-L6-v2"  # a 23 MB download; 384 wide
WIDE_EMBEDDER = "sentence-transformers/all-mpnet-base-v2"  # English; 768 wide

FIRST_USE_SECONDS = 900
"""A test's timeout, when it may be the one that downloads."""
