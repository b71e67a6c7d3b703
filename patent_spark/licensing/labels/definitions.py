"""Which rows of the `events` table each value of `label.event` means."""

# The paper counts any conveyance whose text mentions "license", whatever its kind.
EVENT_KINDS = {
    "commercial_license": ("commercial_license",),
    "government_license": ("government_license",),
    "any_license": ("commercial_license", "government_license"),
    "paper_license": None,
    "sale": ("sale",),
    "security_interest": ("security_interest",),
    "lapse": (),  # which is in `legal_status`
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
    "lapse": "lapse",
}
