"""One file for each kind of finding: how it is detected, and its words. `kinds` lists them."""
