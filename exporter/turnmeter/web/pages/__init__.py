"""The pages, with a module for each. Their templates are in ../templates."""
