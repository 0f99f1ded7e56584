"""Month end: the gap to a provider's bill, and a statement for finance."""
