"""From a fitted model to the table `scores`, with the reasons for each score."""
