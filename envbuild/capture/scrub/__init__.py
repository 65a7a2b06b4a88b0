"""Write captures again, each in its own format, without their credentials."""

from envbuild.capture.scrub.scrub import Scrubbed, scrub

__all__ = ["Scrubbed", "scrub"]
