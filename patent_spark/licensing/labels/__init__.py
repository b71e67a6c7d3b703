"""From conveyances to survival times: the join, the split and the point-in-time cut."""
