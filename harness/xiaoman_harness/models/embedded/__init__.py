"""A chat model on this machine, with no key and no setting."""

from xiaoman_harness.models.embedded.model import EmbeddedModel

__all__ = ["EmbeddedModel"]
