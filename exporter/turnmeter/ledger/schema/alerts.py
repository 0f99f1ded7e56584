"""Tables of alerts and their deliveries."""
