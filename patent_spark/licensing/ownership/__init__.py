"""Whose each patent is, and whether it is alive: the tables `events`, `parties`, `legal_status`."""
