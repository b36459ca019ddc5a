"""The browser editor."""
