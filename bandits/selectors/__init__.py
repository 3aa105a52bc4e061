"""One module per algorithm. `bandits.registry` lists them."""
