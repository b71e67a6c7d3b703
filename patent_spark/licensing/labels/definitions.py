"""Which rows of the `events` table each value of `label.event` means."""

# Conditions that both Spark and `deltalake` evaluate.
EVENT_CONDITIONS = {
    "commercial_license": "kind = 'commercial_license'",
    "government_license": "kind = 'government_license'",
    "any_license": "kind IN ('commercial_license', 'government_license')",
    "paper_license": "mentions_license",
    "sale": "kind = 'sale'",
    "security_interest": "kind = 'security_interest'",
}

# A sale or a pledge can happen again and again, so the event is the next one after the origin.
# A licence is the first ever: a patent that already has one is not at risk.
RECURRING = frozenset({"sale", "security_interest"})

EVENT_WORDS = {
    "commercial_license": "commercial licence",
    "government_license": "government licence",
    "any_license": "licence",
    "paper_license": 'conveyance that mentions "license"',
    "sale": "sale",
    "security_interest": "security interest",
}
