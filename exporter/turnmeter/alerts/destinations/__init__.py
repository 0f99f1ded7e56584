"""One file for each kind of destination: its settings and its sender. `kinds` lists them."""
