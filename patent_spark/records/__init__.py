"""Patents and conveyances: their numbers, dates, kinds and table layouts."""
