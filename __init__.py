"""The Hermes plugin's entry point."""
