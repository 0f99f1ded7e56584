"""Wire formats in, facts out. The only package that knows Parlant or a provider."""
