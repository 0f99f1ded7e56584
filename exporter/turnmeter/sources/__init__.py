"""Where usage comes from: one file or package for each source. `kinds` lists them."""
