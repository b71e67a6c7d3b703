"""`report.html`: the study in words, tables and plots, in one file."""
