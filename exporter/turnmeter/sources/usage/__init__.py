"""The one reader of the usage objects of providers and frameworks."""
