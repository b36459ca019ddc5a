"""The browser editor. It keeps each edit in its tab, and asks the public API for pictures."""
