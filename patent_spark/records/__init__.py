"""Patents and conveyances as facts: their numbers, dates, kinds and table layouts."""
