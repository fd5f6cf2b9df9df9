"""Times Silt beside its peers. Run it with `./dev bench`."""
