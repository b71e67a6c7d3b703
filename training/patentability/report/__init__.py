"""The patentability report: one page that loads nothing."""
