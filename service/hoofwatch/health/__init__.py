"""Each cow's state and cases, and the lists and reports made from them."""
