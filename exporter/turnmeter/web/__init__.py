"""The HTTP routes and pages."""
