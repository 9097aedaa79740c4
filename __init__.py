"""The Hermes plugin's entry point."""

from .hosts.hermes.plugin import register

__all__ = ["register"]
